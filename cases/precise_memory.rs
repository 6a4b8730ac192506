//! With `amdgpu precise-memory` on, a fault stops the wave at the access. With it off, the report
//! of a fault or a watchpoint warns that the wave may have gone on.
//!
//! Each warning has as its control the same stop with the setting on. That of the exact fault is a
//! good load before it.

use gdbcases::{Case, Cx, Debugger, Need, Program, Result, gpu_function};

pub const EXACT_FAULT: Case = Case::new("precise-memory", exact_fault)
    .summary("The precise-memory setting is shown, and makes a fault stop at its instruction")
    .needs(&[Need::AmdIsa]);

pub const FAULT_WARNING: Case = Case::new("precise-memory-warning-sigsegv", fault_warning)
    .summary("Without precise memory, a fault warns that its place may be wrong")
    .programs(count_up)
    .needs(&[Need::AmdRuntime]);

pub const WATCH_WARNING: Case = Case::new("precise-memory-warning-watchpoint", watch_warning)
    .summary("Without precise memory, a watchpoint warns that its place may be wrong")
    .programs(count_up)
    .needs(&[Need::AmdRuntime, Need::DeviceWatchpoints]);

const ANY_WARNING: &str = "Warning: precise memory";
const SHOW: &str = "show amdgpu precise-memory";
const SHOW_IN_MI: &str = r#"interpreter-exec mi "-gdb-show amdgpu precise-memory""#;

fn count_up() -> Vec<Program> {
    vec![Program::new("count-up.cpp")]
}

fn exact_fault(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    cx.prefixed("at first", || {
        check_setting(&mut gdb, "off", "disabled", "off")
    })?;

    if !cx.supports(Need::PreciseMemory, "the exact fault") {
        let refusal = "precise memory access reporting could not be enabled";
        gdb.check("the GPU refuses", "set amdgpu precise-memory on", refusal)?;
        return check_setting(&mut gdb, "on", "disabled", "off");
    }
    gdb.quietly("set amdgpu precise-memory on")?;
    cx.prefixed("turned on", || {
        check_setting(&mut gdb, "on", "enabled", "on")
    })?;

    // The setting must also reach a wave that started without it.
    gdb.quietly("set amdgpu precise-memory off")?;
    gdb.run_to(gpu_function("load_twice"))?;
    gdb.quietly("set amdgpu precise-memory on")?;
    let stop = gdb.resume("continue")?;
    cx.check_signal("the load faults", &stop, "SIGSEGV");

    // With XNACK, the load is to be tried again, so the pc stays on it.
    let has_xnack = gdb.wait_for_program_line("running on")?.contains("xnack+");
    let place = if has_xnack { "bad_load" } else { "after_load" };
    gdb.check_int("the pc is exact", &format!("$pc == &{place}"), 1)?;
    let dialogue = stop.without_place() + &gdb.transcript(&[SHOW])?;
    cx.snapshot_once_recorded("the report", &dialogue);
    Ok(())
}

fn check_setting(gdb: &mut Debugger, wish: &str, state: &str, effective: &str) -> Result<()> {
    let sentence = format!("AMDGPU precise memory access reporting is {wish} (currently {state}).");
    gdb.check_reply("the setting", SHOW, &sentence)?;
    gdb.check(
        "its value in MI",
        SHOW_IN_MI,
        &format!(r#"^\^done,value="{wish}""#),
    )?;
    let sentence = regex::escape(&sentence);
    let details = format!(r#",verbose="{sentence}\\n",effective-value="{effective}""#);
    gdb.given(Need::RocgdbWording)
        .check("its effect in MI", SHOW_IN_MI, &details)
}

fn fault_warning(cx: &Cx) -> Result<()> {
    cx.variant("setting off", || {
        let reply = continue_to_the_fault(cx, "off")?;
        check_warning(
            cx,
            &reply,
            "^Warning: precise memory violation signal reporting is not enabled",
        );
        Ok(())
    });
    cx.variant("setting on", || {
        cx.require(Need::PreciseMemory)?;
        let reply = continue_to_the_fault(cx, "on")?;
        cx.check_no_match("it does not warn", &reply, ANY_WARNING);
        Ok(())
    });
    Ok(())
}

fn continue_to_the_fault(cx: &Cx, setting: &str) -> Result<String> {
    let mut gdb = cx.launch_own()?.arg("null").debug()?;
    gdb.run_to("main")?;
    gdb.quietly(&format!("set amdgpu precise-memory {setting}"))?;
    let reply = gdb.command("continue")?;
    cx.check_match(
        "the store faults",
        &reply,
        "received signal SIGSEGV, Segmentation fault",
    );
    gdb.check_on_wave("a wave is selected")?;
    Ok(reply)
}

fn watch_warning(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_function("count_up"))?;
    let watch = "watch -location *'count-up.cpp'::counter";
    gdb.check(
        "the watchpoint is in hardware",
        watch,
        "^Hardware watchpoint ",
    )?;

    let hit = r"hit Hardware watchpoint \d+: ";
    let reply = gdb.command("continue")?;
    cx.check_match("a store is seen", &reply, hit);
    gdb.check_on_wave("a wave is selected")?;
    check_warning(
        cx,
        &reply,
        "^Warning: precise memory signal reporting is not enabled",
    );

    if cx.supports(Need::PreciseMemory, "with the setting on") {
        gdb.quietly("set amdgpu precise-memory on")?;
        let reply = gdb.command("continue")?;
        cx.check_match("with the setting on, a store is seen", &reply, hit);
        cx.check_no_match("and there is no warning", &reply, ANY_WARNING);
    }
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}

/// The snapshot takes the warning alone, since the rest of the reply names a place that varies.
#[track_caller]
fn check_warning(cx: &Cx, reply: &str, opening: &str) {
    let whole = format!(r#"(?s){opening}.*?precise-memory"\."#);
    if let Some(groups) = cx.check_match("it warns", reply, &whole) {
        cx.snapshot_once_recorded("the warning", &groups[0]);
    }
}
