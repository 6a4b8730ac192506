//! In non-stop mode each wave reports its own stop, and is resumed by itself.

use gdbcases::{Case, Cx, Debugger, Need, Result, StopReason, ThreadId, gpu_function, gpu_marker};

use super::common::{self, WAVES, check_session};

pub const CASE: Case = Case::new("nonstop-mode", run)
    .summary("One stop for each wave, continue -a, and back to all-stop")
    .programs(common::many_waves)
    .needs(&[Need::NonStop, Need::Unoptimized]);

fn run(cx: &Cx) -> Result<()> {
    // Device code then loads as the program starts. `program-execution` has it load at the launch.
    let launch = cx.launch(&cx.executable()?);
    let mut gdb = launch.env("HIP_ENABLE_DEFERRED_LOADING", "0").debug()?;
    gdb.quietly("set non-stop on")?;
    let point = gdb.break_at(gpu_function("compute"))?.number;
    cx.prefixed("first run", || one_wave_ahead(cx, &mut gdb, point))?;
    cx.prefixed("second run", || disabled(cx, &mut gdb, point))?;
    cx.prefixed("third run", || cleared(cx, &mut gdb, point))?;
    cx.prefixed("all-stop again", || all_stop(cx, &mut gdb))
}

fn one_wave_ahead(cx: &Cx, gdb: &mut Debugger, point: u32) -> Result<()> {
    let reported = run_to_all_stops(cx, gdb, point)?;
    let listed = list_threads(gdb)?;
    cx.check_eq(
        "those waves are listed as stopped",
        listed.stopped_waves,
        reported,
    );
    cx.check(
        "the host runs on",
        listed.running_on_host > 0 && listed.stopped_on_host == 0,
    );
    cx.check("a stop does not change the selection", !gdb.is_on_wave()?);

    let chosen = gdb.select_wave([2, 0, 0], 0)?.thread;
    check_session(cx, gdb, WAVES)?;
    let stop = gdb.run_to(gpu_marker("last line"))?;
    cx.check_eq("continue moves one wave", stop.thread, Some(chosen));
    gdb.given(Need::WaveNames)
        .snapshot("one wave ahead", ["info threads"])?;
    gdb.continue_to_exit()
}

fn disabled(cx: &Cx, gdb: &mut Debugger, point: u32) -> Result<()> {
    run_to_all_stops(cx, gdb, point)?;
    gdb.quietly(&format!("disable {point}"))?;
    gdb.continue_to_exit()?;
    check_new_run_passes(cx, gdb)?;
    gdb.quietly(&format!("enable {point}"))
}

fn cleared(cx: &Cx, gdb: &mut Debugger, point: u32) -> Result<()> {
    run_to_all_stops(cx, gdb, point)?;
    gdb.select_wave([0, 0, 0], 0)?;
    let deleted = format!("^Deleted breakpoint {point} ?$");
    gdb.check("clear deletes the breakpoint", "clear compute", &deleted)?;
    gdb.continue_to_exit()?;
    cx.check_stop("start stops in main", &gdb.resume("start")?, "main");
    let end = gdb.resume("continue")?;
    cx.check_exit("no wave stops after start", &end, 0);
    Ok(())
}

fn all_stop(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.quietly("set non-stop off")?;
    let point = gdb.break_at(gpu_function("compute"))?.number;
    cx.check_hit("one wave stops", &gdb.resume("run")?, point, "compute");
    let listed = list_threads(gdb)?;
    cx.check(
        "the host stops too",
        listed.stopped_on_host > 0 && listed.running_on_host == 0,
    );
    let stop = gdb.resume("continue")?;
    cx.check_hit("the next wave stops", &stop, point, "compute");

    gdb.quietly(&format!("disable {point}"))?;
    let end = gdb.resume("continue")?;
    cx.check_exit("the rest pass the disabled breakpoint", &end, 0);
    check_new_run_passes(cx, gdb)?;
    gdb.quietly(&format!("enable {point}"))?;
    let stop = gdb.resume("run")?;
    cx.check_hit("it is hit once it is enabled", &stop, point, "compute");
    gdb.command_expecting("clear compute", "^Deleted breakpoint")?;
    gdb.continue_to_exit()
}

fn check_new_run_passes(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    cx.check_exit(
        "a new run passes the disabled breakpoint",
        &gdb.resume("run")?,
        0,
    );
    Ok(())
}

/// Returns the waves that reported a stop, in order.
fn run_to_all_stops(cx: &Cx, gdb: &mut Debugger, point: u32) -> Result<Vec<ThreadId>> {
    gdb.in_background("run")?;
    let mut reasons = Vec::new();
    let mut banners = Vec::new();
    let mut waves = Vec::new();
    for stop in gdb.wait_for_stops(WAVES)? {
        reasons.push(stop.reason.clone());
        banners.push((stop.lanes.len(), stop.switched_to));
        waves.push(stop.named_thread()?);
    }
    let hit = StopReason::Breakpoint(point);
    cx.check_eq("each stop is a hit", reasons, vec![hit; WAVES]);
    cx.given(Need::Lanes).check_eq(
        "each banner names 32 lanes, and no switch",
        banners,
        [(32, None); WAVES],
    );
    waves.sort();
    waves.dedup();
    cx.check_eq("each wave reports once", waves.len(), WAVES);
    Ok(waves)
}

/// What `info threads` shows.
#[derive(Default)]
struct ThreadList {
    stopped_waves: Vec<ThreadId>,
    stopped_on_host: usize,
    running_on_host: usize,
}

fn list_threads(gdb: &mut Debugger) -> Result<ThreadList> {
    let mut list = ThreadList::default();
    for thread in gdb.threads()? {
        let is_stopped = thread.frame.is_some();
        if thread.wave.is_some() {
            if is_stopped {
                list.stopped_waves.push(thread.id);
            }
        } else if is_stopped {
            list.stopped_on_host += 1;
        } else {
            list.running_on_host += 1;
        }
    }
    list.stopped_waves.sort();
    Ok(list)
}
