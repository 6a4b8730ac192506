//! A spinning kernel can be interrupted.

use std::time::Duration;

use gdbcases::{Case, Cx, Debugger, Need, Result, Stop, gpu_function, gpu_marker};

use super::common;
use super::spinning::{IS_SPINNING, read_flags, release};

pub const CASE: Case = Case::new("device-interrupt", run)
    .summary("Ctrl-C and interrupt on a spinning kernel")
    .programs(common::spin);

#[derive(Clone, Copy)]
enum Way {
    CtrlC,
    InterruptCommand,
}

fn run(cx: &Cx) -> Result<()> {
    cx.variant("ctrl-c: scheduler-locking=off", || {
        with_the_host(cx, Way::CtrlC)
    });
    cx.variant("ctrl-c: scheduler-locking=on", || {
        wave_alone(cx, Way::CtrlC)
    });
    cx.variant("interrupt: scheduler-locking=off", || {
        with_the_host(cx, Way::InterruptCommand)
    });
    cx.variant("interrupt: scheduler-locking=on", || {
        wave_alone(cx, Way::InterruptCommand)
    });
    Ok(())
}

fn with_the_host(cx: &Cx, way: Way) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_function("spin"))?;
    set_going(&mut gdb, way)?;
    gdb.wait_for_program_line(IS_SPINNING)?;
    ask_to_stop(&mut gdb, way)?;
    let stop = gdb.wait_for_stop()?;
    cx.check_signal("it stops with SIGINT", &stop, "SIGINT");

    gdb.select_wave([0, 0, 0], 0)?;
    cx.check_eq(
        "the wave is stopped in its kernel",
        gdb.outermost_function()?,
        "spin",
    );
    // Which thread takes the signal varies, and so does the line on which the wave stops.
    gdb.run_to(gpu_marker("spinning"))?;
    if cx.supports(Need::DeviceVariables, "snapshot: after the interrupt") {
        let dialogue = gdb.transcript(&["backtrace"])? + &read_flags(cx, &mut gdb)?;
        cx.snapshot("after the interrupt", &dialogue);
    }
    release(&mut gdb)?;
    gdb.continue_to_exit()
}

fn wave_alone(cx: &Cx, way: Way) -> Result<()> {
    cx.require(Need::WaveThreads)?;
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_function("spin"))?;
    gdb.quietly("set scheduler-locking on")?;
    set_going(&mut gdb, way)?;
    let stop = gdb.stop_within(Duration::from_millis(200))?;
    cx.check_eq("it spins in silence", stop, None);

    ask_to_stop(&mut gdb, way)?;
    // Nothing shows that a stop will never come. This is as long as ROCgdb's own test waits.
    let stop = gdb.stop_within(Duration::from_secs(1))?;
    let signal = stop.as_ref().and_then(Stop::signal);
    cx.check_eq("it stops with SIGINT", signal, Some("SIGINT"));
    Ok(())
}

fn set_going(gdb: &mut Debugger, way: Way) -> Result<()> {
    match way {
        Way::CtrlC => gdb.in_foreground("continue")?,
        Way::InterruptCommand => {
            gdb.in_background("continue")?;
        }
    }
    Ok(())
}

fn ask_to_stop(gdb: &mut Debugger, way: Way) -> Result<()> {
    match way {
        Way::CtrlC => gdb.press_ctrl_c(),
        Way::InterruptCommand => gdb.quietly("interrupt"),
    }
}
