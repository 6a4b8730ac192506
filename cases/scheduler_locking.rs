//! With the scheduler locked, one wave moves and the others stay where they are.
//!
//! It leaves out steps into functions in optimised builds, which have nothing left of them.

use std::time::Duration;

use gdbcases::{
    Breakpoint, Case, Cx, Debugger, Need, Required, Result, Rows, StopReason, Thread, ThreadId,
    gpu_function, gpu_marker,
};

use super::common::{self, check_session};

pub const CASE: Case = Case::new("scheduler-locking", run)
    .summary("next and step in one wave while the others are held")
    .programs(common::many_waves)
    .needs(&[Need::WaveThreads]);

fn run(cx: &Cx) -> Result<()> {
    // Device code loads at the launch in the first, and as the program starts in the second.
    cx.variant("scheduler-locking=on", || step_two_waves(cx, "on", true));
    cx.variant("scheduler-locking=step", || {
        step_two_waves(cx, "step", false)
    });
    cx.variant("one line", || one_line(cx));
    cx.variant("the host alone", || host_alone(cx));
    Ok(())
}

fn step_two_waves(cx: &Cx, mode: &str, is_deferred: bool) -> Result<()> {
    cx.require(Need::DeviceBacktraces)?;
    cx.require(Need::Unoptimized)?;
    let mut gdb = cx.launch_own()?.deferred_loading(is_deferred).debug()?;
    // It stays set: a wave that moved would report it.
    let point = gdb.break_at(gpu_function("compute"))?;
    gdb.resume("run")?;
    gdb.quietly(&format!("set scheduler-locking {mode}"))?;
    check_session(cx, &mut gdb, 1)?;
    step_first_wave(cx, &mut gdb)?;
    cx.prefixed("another wave", || step_another(cx, &mut gdb, mode, point))?;
    unlock(cx, &mut gdb, point)
}

fn step_first_wave(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let wave = gdb.focus()?.thread;
    let held = other_waves(gdb)?;
    step_to(cx, gdb, "next", "second line")?;
    step_to(cx, gdb, "next 2", "the call")?;
    step_to(cx, gdb, "step", "in the helper")?;
    check_only_it_moved(cx, gdb, wave, held)
}

#[track_caller]
fn step_to(cx: &Cx, gdb: &mut Debugger, command: &str, place: &str) -> Result<()> {
    let stop = gdb.resume(command)?;
    cx.check_eq(
        format!("{command} ends as a step"),
        &stop.reason,
        &StopReason::Stepped,
    );
    gdb.check_at(format!("{command} reaches its line"), &stop, place)?;
    let line = format!("^Line {} of ", gdb.line_of(place)?);
    gdb.check(
        format!("info line agrees after {command}"),
        "info line",
        &line,
    )?;
    Ok(())
}

fn step_another(cx: &Cx, gdb: &mut Debugger, mode: &str, point: Breakpoint) -> Result<()> {
    let wave = other_waves(gdb)?.pop().required("another wave")?.id;
    gdb.select_thread(wave)?;
    let held = other_waves(gdb)?;
    // It stands at the breakpoint, or is on its way there.
    let stop = gdb.resume("with scheduler-locking on -- continue")?;
    cx.check_hit("it reports its own hit", &stop, point, "compute");
    gdb.command_expecting("show scheduler-locking", &format!(r#""{mode}""#))?;

    let steps = gdb.transcript(&["next", "next"])?;
    cx.check_match(
        "two steps reach the third line",
        &steps,
        r"// third line\n\z",
    );
    cx.snapshot("next with the others held", &steps);
    // `sim` starts out with a `skip` for HIP's headers.
    gdb.command("skip disable")?;
    let stop = gdb.resume("step")?;
    cx.check_stop("step enters a function of HIP's headers", &stop, "__popc");
    check_only_it_moved(cx, gdb, wave, held)
}

fn unlock(cx: &Cx, gdb: &mut Debugger, point: Breakpoint) -> Result<()> {
    gdb.quietly("set scheduler-locking off")?;
    gdb.quietly(&format!("disable {point}"))?;
    gdb.continue_to_exit()?;
    cx.check_exit(
        "a new run passes the disabled breakpoint",
        &gdb.resume("run")?,
        0,
    );
    gdb.quietly(&format!("enable {point}"))?;
    cx.check_hit(
        "a new run hits the enabled breakpoint",
        &gdb.resume("run")?,
        point,
        "compute",
    );
    gdb.command_expecting("clear compute", "^Deleted breakpoint")?;
    let end = gdb.resume("continue")?;
    cx.check_exit("no wave stops once it is cleared", &end, 0);
    Ok(())
}

fn one_line(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("second line"))?;
    gdb.quietly("set scheduler-locking on")?;
    let wave = gdb.focus()?.thread;
    let held = other_waves(&mut gdb)?;
    let stop = gdb.resume("next")?;
    cx.check_eq("next ends as a step", &stop.reason, &StopReason::Stepped);
    // An optimiser mixes the instructions of neighbouring lines.
    gdb.given(Need::Unoptimized)
        .check_at("next reaches its line", &stop, "third line")?;
    check_only_it_moved(cx, &mut gdb, wave, held)?;
    gdb.quietly("set scheduler-locking off")?;
    gdb.continue_to_exit()
}

fn host_alone(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("second line"))?;
    gdb.break_at(gpu_marker("last line"))?;
    gdb.quietly("set scheduler-locking on")?;
    gdb.select_main_thread()?;
    gdb.in_foreground("continue")?;
    let stop = gdb.stop_within(Duration::from_millis(300))?;
    cx.check_eq("it waits for the held waves, in silence", stop, None);
    gdb.press_ctrl_c()?;
    let stop = gdb.wait_for_stop()?;
    cx.check_signal("Ctrl-C stops it", &stop, "SIGINT");
    gdb.quietly("set scheduler-locking off")?;
    let stop = gdb.resume("continue")?;
    gdb.check_at("the waves go on once they are released", &stop, "last line")
}

/// `info threads`, without the selected wave. Each row says where its wave stands.
fn other_waves(gdb: &mut Debugger) -> Result<Vec<Thread>> {
    Ok(gdb.waves()?.such_that(|wave| !wave.current))
}

fn check_only_it_moved(
    cx: &Cx,
    gdb: &mut Debugger,
    wave: ThreadId,
    held: Vec<Thread>,
) -> Result<()> {
    cx.check_eq("the same wave is selected", gdb.focus()?.thread, wave);
    cx.check_each("there are other waves, which are stopped", &held, |wave| {
        !wave.is_running()
    });
    cx.check_eq("the other waves have not moved", other_waves(gdb)?, held);
    Ok(())
}
