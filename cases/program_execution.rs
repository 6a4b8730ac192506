//! `run`, `start` and `quit` while the program is stopped in device code.

use std::time::Duration;

use gdbcases::{Case, Cx, Debugger, Exit, Need, Result};

use super::common::{self, WAVES, signal};

pub const CASE: Case = Case::new("program-execution", run)
    .summary("run, start and quit from device code, in three modes")
    .programs(common::many_waves);

fn run(cx: &Cx) -> Result<()> {
    cx.in_both_stop_modes(|non_stop| {
        let mut gdb = cx.launch(&cx.executable()?).non_stop(non_stop).debug()?;
        gdb.break_at("compute")?;
        reach_kernel(cx, &mut gdb, "the first run", "run", non_stop)?;
        let question = gdb.ask("run")?;
        cx.check_match(
            "run asks first",
            &question,
            r"has been started already\.\nStart it from the beginning\? \(y or n\) \z",
        );
        cx.check_match(
            "no keeps the process",
            &gdb.answer(false)?,
            r"^Program not restarted\.$",
        );
        reach_kernel(cx, &mut gdb, "a second run", "run", non_stop)?;
        cx.check_eq(
            "start stops in main",
            gdb.resume("start")?.function(),
            "main",
        );
        reach_kernel(cx, &mut gdb, "continue", "continue", non_stop)?;
        quit(cx, gdb)
    });
    cx.variant("scheduler-locking=on", || {
        cx.require(Need::WaveThreads)?;
        let mut gdb = cx.debug()?;
        gdb.break_at("compute")?;
        gdb.resume("run")?;
        gdb.quietly("set scheduler-locking on")?;
        new_waves_are_held(cx, &mut gdb, "run")?;
        cx.check_eq(
            "start stops in main",
            gdb.resume("start")?.function(),
            "main",
        );
        new_waves_are_held(cx, &mut gdb, "continue")?;
        quit(cx, gdb)
    });
    Ok(())
}

fn reach_kernel(
    cx: &Cx,
    gdb: &mut Debugger,
    name: &str,
    command: &str,
    non_stop: bool,
) -> Result<()> {
    let mut stops = vec![gdb.resume(command)?];
    stops.extend(gdb.wait_for_stops(if non_stop { WAVES - 1 } else { 0 })?);
    let places: Vec<_> = stops
        .iter()
        .map(|stop| (stop.function(), stop.lanes.len()))
        .collect();
    cx.check_eq(
        format!("{name} reaches the kernel"),
        places,
        vec![("compute", 32); stops.len()],
    );
    Ok(())
}

fn new_waves_are_held(cx: &Cx, gdb: &mut Debugger, command: &str) -> Result<()> {
    let name = format!("{command} starts no wave");
    cx.needing(Need::AmdRuntime, &name, || {
        gdb.in_foreground(command)?;
        if cx.check_eq(&name, gdb.stop_within(Duration::from_secs(5))?, None) {
            gdb.press_ctrl_c()?;
            cx.check_eq(
                format!("Ctrl-C ends {command}"),
                gdb.wait_for_stop()?.reason,
                signal("SIGINT"),
            );
        }
        Ok(())
    })
}

fn quit(cx: &Cx, gdb: Debugger) -> Result<()> {
    let (question, exit) = gdb.quit()?;
    cx.check_match(
        "quit asks first",
        &question,
        r"(?s)A debugging session is active.*Quit anyway\?",
    );
    cx.check_eq("the debugger ends well", exit, Exit::Code(0));
    Ok(())
}
