//! A spinning kernel can be interrupted.

use std::time::Duration;

use gdbcases::{Case, Cx, Debugger, Need, Result, marker};

use super::common::{self, signal};

pub const CASE: Case = Case::new("device-interrupt", run)
    .summary("Ctrl-C and interrupt on a spinning kernel")
    .programs(common::spin);

fn run(cx: &Cx) -> Result<()> {
    for by_key in [true, false] {
        let how = if by_key { "ctrl-c" } else { "interrupt" };
        cx.variant(format!("{how}: scheduler-locking=off"), || {
            with_the_host(cx, by_key)
        });
        cx.variant(format!("{how}: scheduler-locking=on"), || {
            wave_alone(cx, by_key)
        });
    }
    Ok(())
}

fn set_going(gdb: &mut Debugger, by_key: bool) -> Result<()> {
    if by_key {
        gdb.in_foreground("continue")
    } else {
        gdb.in_background("continue").map(drop)
    }
}

fn ask_to_stop(gdb: &mut Debugger, by_key: bool) -> Result<()> {
    if by_key {
        gdb.press_ctrl_c()
    } else {
        gdb.quietly("interrupt")
    }
}

fn with_the_host(cx: &Cx, by_key: bool) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("spin")?;
    set_going(&mut gdb, by_key)?;
    gdb.wait_for_program_line("the kernel is spinning")?;
    ask_to_stop(&mut gdb, by_key)?;
    cx.check_eq(
        "it stops with SIGINT",
        gdb.wait_for_stop()?.reason,
        signal("SIGINT"),
    );

    gdb.select_wave([0, 0, 0], 0)?;
    cx.check_eq(
        "the wave is stopped in its kernel",
        gdb.backtrace()?.last().map(|frame| frame.function.as_str()),
        Some("spin"),
    );
    gdb.run_to(marker("spinning"))?;
    gdb.print("flags->may_end = 1")?;
    gdb.continue_to_exit()
}

fn wave_alone(cx: &Cx, by_key: bool) -> Result<()> {
    cx.require(Need::WaveThreads)?;
    let mut gdb = cx.debug()?;
    gdb.run_to("spin")?;
    gdb.quietly("set scheduler-locking on")?;
    set_going(&mut gdb, by_key)?;
    cx.check_eq(
        "it spins in silence",
        gdb.stop_within(Duration::from_millis(200))?,
        None,
    );
    ask_to_stop(&mut gdb, by_key)?;
    let stop = gdb.stop_within(Duration::from_millis(500))?;
    let bug = "SIGINT needs a host thread to take it, and all are held";
    cx.kfail(&["*"], bug).check_eq(
        "it stops with SIGINT",
        stop.map(|stop| stop.reason),
        Some(signal("SIGINT")),
    );
    Ok(())
}
