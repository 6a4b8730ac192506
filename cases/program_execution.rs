//! `run`, `start` and `quit` while the program is stopped in device code.
//!
//! It leaves out no check of ROCgdb's test.

use std::time::Duration;

use gdbcases::{Case, Cx, Debugger, Exit, Need, Result, gpu_function};

use super::common::{self, WAVES, signal};

pub const CASE: Case = Case::new("program-execution", run)
    .summary("run, start and quit from device code, in three modes")
    .programs(common::many_waves)
    .independent_variants(3);

fn run(cx: &Cx) -> Result<()> {
    cx.in_both_stop_modes(|non_stop| {
        // In non-stop mode every wave reports its own hit.
        let hits = if non_stop { WAVES } else { 1 };
        let mut gdb = cx.launch(&cx.executable()?).non_stop(non_stop).debug()?;
        gdb.break_at(gpu_function("compute"))?;
        reach_kernel(cx, &mut gdb, "the first run", "run", hits)?;
        cx.check("waves are listed", !gdb.waves()?.is_empty());
        decline_restart(cx, &mut gdb)?;
        reach_kernel(cx, &mut gdb, "a second run", "run", hits)?;
        start(cx, &mut gdb)?;
        reach_kernel(cx, &mut gdb, "continue", "continue", hits)?;
        quit(cx, gdb)
    });
    cx.variant("scheduler-locking=on", || {
        cx.require(Need::WaveThreads)?;
        let mut gdb = cx.debug()?;
        gdb.break_at(gpu_function("compute"))?;
        reach_kernel(cx, &mut gdb, "the first run", "run", 1)?;
        gdb.quietly("set scheduler-locking on")?;
        new_waves_are_held(cx, &mut gdb, "run")?;
        start(cx, &mut gdb)?;
        new_waves_are_held(cx, &mut gdb, "continue")?;
        quit(cx, gdb)
    });
    Ok(())
}

fn reach_kernel(cx: &Cx, gdb: &mut Debugger, name: &str, command: &str, hits: usize) -> Result<()> {
    let mut stops = vec![gdb.resume(command)?];
    stops.extend(gdb.wait_for_stops(hits - 1)?);
    let mut functions = Vec::new();
    let mut lane_counts = Vec::new();
    for stop in &stops {
        functions.push(stop.function());
        lane_counts.push(stop.lanes.len());
    }
    cx.check_eq(
        format!("{name} reaches the kernel"),
        functions,
        vec!["compute"; hits],
    );
    cx.given(Need::Lanes).check_eq(
        format!("{name} stops whole waves"),
        lane_counts,
        vec![32; hits],
    );
    Ok(())
}

fn decline_restart(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    const NO: bool = false;
    let question = gdb.ask("run")?;
    cx.check_match(
        "run asks first",
        &question,
        r"has been started already\.\nStart it from the beginning\? \(y or n\) \z",
    );
    let reply = gdb.answer(NO)?;
    cx.check_match("no keeps the process", &reply, r"^Program not restarted\.$");
    cx.snapshot("run is declined", &format!("{question}n\n{reply}"));
    Ok(())
}

fn start(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    cx.check_stop("start stops in main", &gdb.resume("start")?, "main");
    Ok(())
}

fn new_waves_are_held(cx: &Cx, gdb: &mut Debugger, command: &str) -> Result<()> {
    let name = format!("{command} starts no wave");
    if cx.supports(Need::AmdRuntime, &name) {
        gdb.in_foreground(command)?;
        // As long as ROCgdb's own test waits: the runtime must have had time to launch the kernel.
        let stop = gdb.stop_within(Duration::from_secs(5))?;
        if cx.check_eq(&name, stop, None) {
            gdb.press_ctrl_c()?;
            cx.check_eq(
                format!("Ctrl-C ends {command}"),
                gdb.wait_for_stop()?.reason,
                signal("SIGINT"),
            );
        }
    }
    Ok(())
}

fn quit(cx: &Cx, gdb: Debugger) -> Result<()> {
    let (question, exit) = gdb.quit()?;
    cx.check_match(
        "quit asks first",
        &question,
        r"(?s)A debugging session is active.*Quit anyway\?",
    );
    cx.snapshot("quit", &question);
    cx.check_eq("the debugger ends well", exit, Exit::Code(0));
    Ok(())
}
