//! One pointer to private memory gives each lane its own value, whoever holds the pointer.
//!
//! The known failures of ROCgdb's test are in `expectations.toml`. The program follows its pointer
//! too, which is the control.
//!
//! It leaves out optimised builds, in which only ROCgdb could make these checks.

use gdbcases::{Case, Cx, Debugger, Need, Result, gpu_marker};

pub const CASE: Case = Case::new("deref-scoped-pointer", run)
    .summary("A pointer to a private variable means each lane's own")
    .needs(&[Need::GpuCode, Need::Lanes, Need::DeviceVariables]);

fn run(cx: &Cx) -> Result<()> {
    cx.require_that(
        !has_global_scratch(&cx.facts().architecture),
        "from gfx1250 on, a generic pointer to private memory names one lane's",
    )?;
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("published"))?;

    cx.prefixed("set by the program", || {
        check_space(cx, &mut gdb, "set_by_program", "generic")?;
        check_each_lane(&mut gdb, "set_by_program")
    })?;
    cx.prefixed("set by the debugger", || {
        check_space(cx, &mut gdb, "set_by_debugger = &own", "generic")?;
        check_each_lane(&mut gdb, "set_by_debugger")
    })?;
    cx.prefixed("a convenience variable", || {
        check_space(cx, &mut gdb, "$pointer = &own", "private_lane")?;
        check_each_lane(&mut gdb, "$pointer")
    })?;
    let second_lane = gdb.dialogue(|gdb| {
        gdb.check_int("the second lane has its own", "own", 71)?;
        gdb.transcript(&["print *$pointer"])
    })?;
    cx.snapshot_once_recorded("in the second lane", &second_lane);

    gdb.continue_to_exit()?;
    gdb.check_output(
        "the program finds each lane's own",
        "^the lanes found 70 and 71$",
    )?;
    gdb.check_output(
        "the debugger stored the same pointer",
        "^the pointers agree$",
    )
}

/// Whether private memory has global addresses, which differ from lane to lane.
fn has_global_scratch(architecture: &str) -> bool {
    let Some(number) = architecture.strip_prefix("gfx") else {
        return false;
    };
    // A variant such as `gfx1250-strict` is the same hardware.
    let number = number.split('-').next().unwrap_or(number);
    number.parse::<u32>().is_ok_and(|number| number >= 1250)
}

fn check_space(cx: &Cx, gdb: &mut Debugger, pointer: &str, space: &str) -> Result<()> {
    let value = gdb.print(pointer)?;
    cx.given(Need::AddressSpaces).check_match(
        "it is shown in its space",
        value.text(),
        &format!(r"\) {space}#0x[0-9a-f]+$"),
    );
    Ok(())
}

fn check_each_lane(gdb: &mut Debugger, pointer: &str) -> Result<()> {
    let target = format!("*{pointer}");
    gdb.select_lane(0)?;
    gdb.check_int("lane 0 finds its own", &target, 70)?;
    gdb.select_lane(1)?;
    gdb.check_int("lane 1 finds its own", &target, 71)
}
