//! In non-stop mode each wave reports its own stop, and is resumed by itself.

use gdbcases::{
    Breakpoint, Case, Cx, Debugger, Need, Result, StopReason, Table, Thread, ThreadId,
    gpu_function, gpu_marker,
};

use super::common::{self, WAVES, check_session, threads_of};

pub const CASE: Case = Case::new("nonstop-mode", run)
    .summary("One stop for each wave, continue -a, and back to all-stop")
    .programs(common::many_waves)
    .needs(&[Need::NonStop]);

fn run(cx: &Cx) -> Result<()> {
    // Device code then loads as the program starts. `program-execution` has it load at the launch.
    let mut gdb = cx.launch_own()?.deferred_loading(false).debug()?;
    gdb.quietly("set non-stop on")?;
    let point = gdb.break_at(gpu_function("compute"))?;
    cx.prefixed("first run", || one_wave_ahead(cx, &mut gdb, point))?;
    cx.prefixed("second run", || disabled(cx, &mut gdb, point))?;
    cx.prefixed("third run", || cleared(cx, &mut gdb, point))?;
    cx.prefixed("a new breakpoint", || set_after_an_exit(cx, &mut gdb))?;
    cx.prefixed("all-stop again", || all_stop(cx, &mut gdb))
}

fn one_wave_ahead(cx: &Cx, gdb: &mut Debugger, point: Breakpoint) -> Result<()> {
    let reported = run_to_all_stops(cx, gdb, point)?;
    let waves = gdb.waves()?;
    cx.check_unordered("those waves are listed", waves.ids(), reported);
    cx.check_each("they are stopped", &waves, |wave| !wave.is_running());
    cx.check_each("the host runs on", &gdb.host_threads()?, Thread::is_running);
    gdb.check_on_host("a stop does not change the selection")?;

    let chosen = gdb.select_wave([2, 0, 0], 0)?.thread;
    check_session(cx, gdb, WAVES)?;
    let listed = format!(r"^\$_thread = {chosen}$");
    gdb.check("$_thread is listed", "show convenience", &listed)?;
    let stop = gdb.run_to(gpu_marker("last line"))?;
    cx.check_eq("continue moves one wave", stop.named_thread()?, chosen);
    gdb.given(Need::WaveNames)
        .and(Need::Unoptimized)
        .snapshot("one wave ahead", ["info threads"])?;
    gdb.continue_to_exit()
}

fn disabled(cx: &Cx, gdb: &mut Debugger, point: Breakpoint) -> Result<()> {
    run_to_all_stops(cx, gdb, point)?;
    gdb.quietly(&format!("disable {point}"))?;
    gdb.continue_to_exit()?;
    cx.check_exit(
        "a new run passes the disabled breakpoint",
        &gdb.resume("run")?,
        0,
    );
    gdb.quietly(&format!("enable {point}"))
}

fn cleared(cx: &Cx, gdb: &mut Debugger, point: Breakpoint) -> Result<()> {
    run_to_all_stops(cx, gdb, point)?;
    gdb.select_wave([0, 0, 0], 0)?;
    let deleted = format!("^Deleted breakpoint {point} ?$");
    gdb.check("clear deletes the breakpoint", "clear compute", &deleted)?;
    gdb.continue_to_exit()?;
    cx.check_stop("start stops in main", &gdb.resume("start")?, "main");
    cx.check_exit("no wave stops after start", &gdb.resume("continue")?, 0);
    Ok(())
}

fn set_after_an_exit(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let point = gdb.break_at(gpu_function("compute"))?;
    run_to_all_stops(cx, gdb, point)?;
    gdb.delete_breakpoints()?;
    gdb.select_wave([0, 0, 0], 0)?;
    gdb.continue_to_exit()
}

fn all_stop(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.quietly("set non-stop off")?;
    let point = gdb.break_at(gpu_function("compute"))?;
    cx.check_hit("one wave stops", &gdb.resume("run")?, point, "compute");
    cx.check_each("the host stops too", &gdb.host_threads()?, |thread| {
        !thread.is_running()
    });
    cx.check_hit(
        "the next wave stops",
        &gdb.resume("continue")?,
        point,
        "compute",
    );

    gdb.quietly(&format!("disable {point}"))?;
    cx.check_exit(
        "the rest pass the disabled breakpoint",
        &gdb.resume("continue")?,
        0,
    );
    cx.check_exit(
        "a new run passes the disabled breakpoint",
        &gdb.resume("run")?,
        0,
    );
    gdb.quietly(&format!("enable {point}"))?;
    cx.check_hit(
        "it is hit once it is enabled",
        &gdb.resume("run")?,
        point,
        "compute",
    );
    gdb.command_expecting("clear compute", "^Deleted breakpoint")?;
    gdb.continue_to_exit()
}

/// `run &`. Returns the waves that report a stop.
fn run_to_all_stops(cx: &Cx, gdb: &mut Debugger, point: Breakpoint) -> Result<Vec<ThreadId>> {
    gdb.in_background("run")?;
    let stops = gdb.wait_for_stops(WAVES)?;
    let hit = StopReason::Breakpoint(point.number);
    cx.check_each("each stop is a hit", &stops, |stop| stop.reason == hit);
    if cx.supports(Need::Lanes, "the banners' lanes") {
        cx.check_each("each banner names 32 lanes", &stops, |stop| {
            stop.lanes.len() == 32
        });
        cx.check_each("none announces a switch", &stops, |stop| {
            stop.switched_to.is_none()
        });
    }
    let waves = threads_of(&stops)?;
    cx.check_eq("each wave reports once", waves.len(), WAVES);
    Ok(waves)
}
