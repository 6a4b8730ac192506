//! `until` in one wave among several.

use gdbcases::{Case, Cx, Debugger, Need, Result, Rows, Stop, StopReason, gpu_marker};

use super::common::{self, WAVES};

pub const CASE: Case = Case::new("until-tests", run)
    .summary(
        "until with the scheduler locked, after a conditional breakpoint, and in non-stop mode",
    )
    .programs(common::many_waves)
    .needs(&[Need::WaveThreads]);

fn run(cx: &Cx) -> Result<()> {
    cx.variant("locked", || locked(cx));
    cx.variant("conditional", || conditional(cx));
    cx.variant("for one thread", || for_one_thread(cx));
    cx.variant("non-stop", || non_stop(cx));
    Ok(())
}

fn locked(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.break_at(gpu_marker("first line"))?;
    gdb.resume("run")?;
    gdb.quietly("set scheduler-locking on")?;
    let one_line = gdb.resume("until")?;
    cx.check_eq(
        "with no location it ends as a step",
        &one_line.reason,
        &StopReason::Stepped,
    );
    // An optimiser mixes the instructions of neighbouring lines.
    if cx.supports(Need::Unoptimized, "the line that it comes to") {
        gdb.check_at(
            "with no location it goes one line",
            &one_line,
            "second line",
        )?;
        cx.snapshot("with no location", &one_line.text);
    }
    let last_line = until_last_line(cx, &mut gdb)?;
    cx.given(Need::DeviceVariables)
        .snapshot("with a location", &last_line.text);
    gdb.quietly("set scheduler-locking off")?;
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}

fn conditional(cx: &Cx) -> Result<()> {
    cx.require(Need::DeviceVariables)?;
    let mut gdb = cx.debug()?;
    gdb.run_to_if(gpu_marker("second line"), "item == 96")?;
    until_last_line(cx, &mut gdb)?;
    gdb.check_int("the lines between have run", "result", 96 * 6 + 3)?;
    gdb.continue_to_exit()
}

fn for_one_thread(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let wave = gdb.run_to(gpu_marker("first line"))?.named_thread()?;
    let stop = gdb.run_to_if(gpu_marker("second line"), &format!("$_thread == {wave}"))?;
    cx.check_eq("that thread stops", stop.named_thread()?, wave);
    until_last_line(cx, &mut gdb)?;
    gdb.continue_to_exit()
}

fn non_stop(cx: &Cx) -> Result<()> {
    cx.require(Need::NonStop)?;
    let mut gdb = cx.debug_non_stop()?;
    gdb.break_at(gpu_marker("first line"))?;
    gdb.in_background("run")?;
    gdb.wait_for_stops(WAVES)?;
    gdb.select_wave([3, 0, 0], 0)?;
    until_last_line(cx, &mut gdb)?;

    let others = gdb.waves()?.such_that(|wave| !wave.current);
    cx.check_eq("the other waves are alive", others.len(), WAVES - 1);
    let first_line = gdb.line_of("first line")?;
    cx.check_each("they have not moved", &others, |wave| {
        wave.line() == Some(first_line)
    });
    gdb.continue_to_exit()
}

fn until_last_line(cx: &Cx, gdb: &mut Debugger) -> Result<Stop> {
    let wave = gdb.focus()?.thread;
    let stop = gdb.until(gpu_marker("last line"))?;
    gdb.check_at("it reaches the location", &stop, "last line")?;
    cx.check_stop("it stays in the kernel", &stop, "compute");
    cx.check_eq("it stays in the wave", gdb.focus()?.thread, wave);
    let line = gdb.line_of("last line")?;
    gdb.check(
        "info line agrees",
        "info line",
        &format!("^Line {line} of "),
    )?;
    Ok(stop)
}
