//! `run`, `start` and `quit` while the program is stopped in device code.
//!
//! ROCgdb's test restarts a program that launches a kernel while the scheduler is locked. Here the
//! restart and the launch are two variants, so that each Ctrl-C follows a line from the program.

use std::time::Duration;

use gdbcases::{Case, Cx, Debugger, Exit, Need, Program, Result, gpu_function, gpu_marker, marker};

use super::common::WAVES;

pub const CASE: Case = Case::new("program-execution", run)
    .summary("run, start and quit from device code, in three modes")
    .programs(|| vec![Program::new("many-waves.cpp"), idle_host(), second_launch()])
    .independent_variants(4);

fn idle_host() -> Program {
    Program::new("idle-host.cpp")
}

fn second_launch() -> Program {
    Program::new("second-launch.cpp")
}

fn run(cx: &Cx) -> Result<()> {
    cx.in_both_stop_modes(|non_stop| {
        // In non-stop mode every wave reports its own hit.
        let hits = if non_stop { WAVES } else { 1 };
        let mut gdb = cx.launch_own()?.non_stop(non_stop).debug()?;
        gdb.break_at(gpu_function("compute"))?;
        reach_kernel(cx, &mut gdb, "the first run", "run", hits)?;
        cx.check("waves are listed", !gdb.waves()?.is_empty());
        decline_restart(cx, &mut gdb)?;
        reach_kernel(cx, &mut gdb, "a second run", "run", hits)?;
        start(cx, &mut gdb)?;
        reach_kernel(cx, &mut gdb, "continue", "continue", hits)?;
        quit(cx, gdb)
    });
    cx.variant("scheduler-locking=on", || restart_locked(cx));
    cx.variant("a launch with the scheduler locked", || {
        new_wave_is_held(cx)
    });
    Ok(())
}

/// Sends `command`, and waits for this many hits.
fn reach_kernel(cx: &Cx, gdb: &mut Debugger, name: &str, command: &str, hits: usize) -> Result<()> {
    let mut stops = vec![gdb.resume(command)?];
    stops.extend(gdb.wait_for_stops(hits - 1)?);
    cx.check_each(format!("{name} reaches the kernel"), &stops, |stop| {
        stop.function() == "compute"
    });
    cx.given(Need::Lanes)
        .check_each(format!("{name} stops whole waves"), &stops, |stop| {
            stop.lanes.len() == 32
        });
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
    let stop = gdb.resume("start")?;
    if cx.has(Need::Unoptimized) {
        cx.check_stop("start stops in main", &stop, "main");
    } else {
        // Optimised, `main` begins with a function that is inlined into it.
        cx.check_eq("start stops in main", gdb.outermost_function()?, "main");
    }
    Ok(())
}

fn restart_locked(cx: &Cx) -> Result<()> {
    cx.require(Need::WaveThreads)?;
    let mut gdb = cx.launch(&cx.build(&idle_host())?).debug()?;
    let stop = gdb.run_to(gpu_function("sign"))?;
    cx.check_stop("the first run reaches the kernel", &stop, "sign");
    cx.check_lanes("the first run stops its one lane", &stop, [0]);

    gdb.quietly("set scheduler-locking on")?;
    // No wave may start now, so a launch could hang anywhere in the runtime, with no sign of it.
    gdb.quietly("set args idle")?;
    interrupt_the_host(cx, &mut gdb, "run")?;
    start(cx, &mut gdb)?;
    interrupt_the_host(cx, &mut gdb, "continue")?;
    quit(cx, gdb)
}

fn interrupt_the_host(cx: &Cx, gdb: &mut Debugger, command: &str) -> Result<()> {
    gdb.in_foreground(command)?;
    gdb.wait_for_program_line("the host is idle")?;
    gdb.press_ctrl_c()?;
    cx.check_signal(
        format!("Ctrl-C ends {command}"),
        &gdb.wait_for_stop()?,
        "SIGINT",
    );
    Ok(())
}

fn new_wave_is_held(cx: &Cx) -> Result<()> {
    cx.require(Need::AmdRuntime)?;
    let mut gdb = cx.launch(&cx.build(&second_launch())?).debug()?;
    gdb.run_to(marker("before the second launch"))?;
    gdb.break_at(gpu_marker("counting"))?;
    gdb.quietly("set scheduler-locking on")?;
    gdb.in_foreground("continue")?;
    gdb.wait_for_program_line("launch 2 is made")?;
    // As long as ROCgdb's own test waits.
    let stop = gdb.stop_within(Duration::from_secs(5))?;
    if !cx.check_eq("no wave starts", stop.map(|stop| stop.text), None) {
        return Ok(());
    }
    gdb.press_ctrl_c()?;
    cx.check_signal("Ctrl-C stops the host", &gdb.wait_for_stop()?, "SIGINT");
    gdb.check_int(
        "the kernel has run once",
        "'second-launch.cpp'::rounds_on_host->counted",
        1,
    )?;

    // The host launches nothing more, so this wave was waiting all along.
    gdb.quietly("set scheduler-locking off")?;
    let stop = gdb.resume("continue")?;
    gdb.check_at("the wave starts once it may", &stop, "counting")?;
    gdb.continue_to_exit()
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
