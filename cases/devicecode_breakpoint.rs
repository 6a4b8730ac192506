//! Every way to set, limit and remove a breakpoint in device code.

use gdbcases::{Breakpoint, Case, Cx, Debugger, Need, Result, gpu_function, gpu_marker};

use super::common::{self, WAVES, check_each_group_once};

pub const CASE: Case = Case::new("devicecode-breakpoint", run)
    .summary("Breakpoints by function and line: temporary, conditional, disabled, cleared, deleted")
    .programs(common::many_waves)
    .independent_variants(9);

fn run(cx: &Cx) -> Result<()> {
    cx.variant("by function", || by_function(cx));
    cx.variant("temporary", || temporary(cx));
    cx.variant("by line", || by_line(cx, cx.debug()?));
    cx.variant("by line, loaded at the start", || {
        cx.require(Need::AmdRuntime)?;
        let mut gdb = cx.launch_own()?.deferred_loading(false).debug()?;
        gdb.run_to("main")?;
        let point = gdb.break_at(gpu_marker("third line"))?;
        cx.check("it is placed at once", !point.pending);
        gdb.delete_breakpoints()?;
        by_line(cx, gdb)
    });
    cx.variant("for one wave", || for_one_wave(cx));
    cx.variant("for one $_wave_id", || for_one_wave_id(cx));
    cx.variant("for one thread", || for_one_thread(cx));
    cx.variant("disabled", || disabled(cx));
    cx.variant("removed", || removed(cx));
    Ok(())
}

fn by_function(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    let point = gdb.break_at(gpu_function("compute"))?;
    let stop = gdb.resume("continue")?;
    cx.check_hit("it is hit", &stop, point, "compute");
    // Upstream GDB does not skip the prologue of what AMD's compiler builds.
    gdb.given(Need::DeviceBacktraces)
        .and(Need::Unoptimized)
        .check_at("it is on the first line", &stop, "first line")?;

    let name = "each wave hits it once";
    if cx.supports(Need::WaveThreads, name) {
        let mut groups = vec![gdb.selected_group()?];
        for _ in 1..WAVES {
            gdb.resume("continue")?;
            groups.push(gdb.selected_group()?);
        }
        check_each_group_once(cx, name, groups, WAVES);
        gdb.continue_to_exit()?;
    }
    Ok(())
}

fn temporary(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let point = gdb.break_once(gpu_function("compute"))?;
    cx.check_hit("it is hit", &gdb.resume("run")?, point, "compute");
    gdb.check("it is gone", "info breakpoints", "^No breakpoints")?;
    gdb.continue_to_exit()
}

fn by_line(cx: &Cx, mut gdb: Debugger) -> Result<()> {
    let line = gdb.line_of("third line")?;
    let point = gdb.break_at(format!("{line}"))?;
    run_to_third_line(cx, &mut gdb, "LINE", point)?;
    let point = gdb.break_at(gpu_marker("third line"))?;
    run_to_third_line(cx, &mut gdb, "FILE:LINE", point)
}

fn run_to_third_line(cx: &Cx, gdb: &mut Debugger, form: &str, point: Breakpoint) -> Result<()> {
    let stop = gdb.resume("run")?;
    cx.check_hit(format!("{form} is hit"), &stop, point, "compute");
    gdb.check_at(format!("{form} stops on its line"), &stop, "third line")?;
    cx.check_lanes(
        format!("{form} stops the whole wave on its line"),
        &stop,
        0..32,
    );
    gdb.delete_breakpoints()
}

fn for_one_wave(cx: &Cx) -> Result<()> {
    cx.require(Need::DeviceVariables)?;
    cx.require(Need::Python)?;
    let mut gdb = cx.debug()?;
    gdb.break_if(gpu_marker("second line"), &gdb.wave_condition([4, 0, 0], 0))?;
    gdb.resume("run")?;
    cx.check_eq("that wave stops", gdb.selected_group()?, [4, 0, 0]);
    gdb.check_int("it has its own work-items", "item", 128)?;
    // cuda-gdb shows the size of the grid, which is not what this snapshot is about.
    cx.mask("<<<.*>>>", "")?;
    gdb.snapshot("the wave that stops", ["frame", "print item"])?;
    gdb.continue_to_exit()
}

fn for_one_wave_id(cx: &Cx) -> Result<()> {
    cx.require(Need::RocgdbWording)?;
    cx.require(Need::Python)?;
    let mut gdb = cx.debug()?;
    let condition = r#"$_streq($_wave_id, "(2,0,0)/0")"#;
    gdb.break_if(gpu_marker("second line"), condition)?;
    gdb.resume("run")?;
    cx.check_eq("that wave stops", gdb.selected_group()?, [2, 0, 0]);
    gdb.continue_to_exit()
}

fn for_one_thread(cx: &Cx) -> Result<()> {
    cx.require(Need::WaveThreads)?;
    let mut gdb = cx.debug()?;
    let first = gdb.run_to(gpu_function("compute"))?;
    let thread = first.named_thread()?;
    gdb.break_if(gpu_marker("last line"), &format!("$_thread == {thread}"))?;
    let stop = gdb.resume("continue")?;
    cx.check_eq("that thread stops", stop.thread, first.thread);
    gdb.continue_to_exit()
}

fn disabled(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let point = gdb.break_at(gpu_function("compute"))?;
    cx.check_hit("it is hit first", &gdb.resume("run")?, point, "compute");
    let dialogue = gdb.transcript(&[&format!("disable {point}"), "info breakpoints"])?;
    cx.given(Need::DeviceVariables)
        .snapshot("a disabled breakpoint", &dialogue);
    let end = gdb.resume("continue")?;
    cx.check_exit("the other waves pass it", &end, 0);
    cx.check_exit("a new run passes it", &gdb.resume("run")?, 0);

    gdb.quietly(&format!("enable {point}"))?;
    let stop = gdb.resume("run")?;
    cx.check_hit("it is hit once it is enabled", &stop, point, "compute");

    gdb.quietly(&format!("disable {point}"))?;
    gdb.resume("continue")?;
    gdb.delete_breakpoints()?;
    let end = gdb.resume("run")?;
    cx.check_exit("it can be deleted while disabled", &end, 0);
    Ok(())
}

fn removed(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let line = gdb.line_of("second line")?;
    cx.prefixed("clear", || {
        hit_a_new_breakpoint(cx, &mut gdb)?;
        remove_it(cx, &mut gdb, &format!("clear {line}"))
    })?;
    cx.prefixed("delete N", || {
        let point = hit_a_new_breakpoint(cx, &mut gdb)?;
        remove_it(cx, &mut gdb, &format!("delete {point}"))
    })?;
    cx.prefixed("delete", || {
        hit_a_new_breakpoint(cx, &mut gdb)?;
        remove_it(cx, &mut gdb, "delete")
    })
}

fn hit_a_new_breakpoint(cx: &Cx, gdb: &mut Debugger) -> Result<Breakpoint> {
    let point = gdb.break_at(gpu_marker("second line"))?;
    let mut stop = gdb.resume("run")?;
    if cx.has(Need::WaveThreads) {
        stop = gdb.resume("continue")?;
    }
    cx.check_hit("it is hit first", &stop, point, "compute");
    Ok(point)
}

fn remove_it(cx: &Cx, gdb: &mut Debugger, command: &str) -> Result<()> {
    gdb.command_agreeing(command)?;
    cx.check_exit("no wave stops afterwards", &gdb.resume("continue")?, 0);
    Ok(())
}
