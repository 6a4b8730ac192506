//! One inferior runs while a second is stopped in a kernel and a third has never started. The
//! debugger polls inferiors in order, and must hang in none of the six.
//!
//! The hang was in AMD's part of the debugger, so on `sim` this tries only stock gdb's handling of
//! the inferiors.

use gdbcases::{
    Breakpoint, Case, Cx, Debugger, Executable, Need, Result, Stop, ThreadId, gpu_symbol,
};

use super::bit_extract::{self, KERNEL};

pub const CASE: Case = Case::new("multi-inferior-with-inactive-inferior", run)
    .summary("An idle, a stopped and a running inferior, in all six orders")
    .programs(|| vec![bit_extract::program()])
    .needs(&[Need::MultiInferior, Need::SharedDevice]);

fn run(cx: &Cx) -> Result<()> {
    let executable = cx.build(&bit_extract::program())?;
    for stopped in 1..=3 {
        for running in 1..=3 {
            if running != stopped {
                cx.variant(format!("stopped={stopped}: running={running}"), || {
                    three_inferiors(cx, &executable, stopped, running)
                });
            }
        }
    }
    Ok(())
}

fn three_inferiors(cx: &Cx, executable: &Executable, stopped: u32, running: u32) -> Result<()> {
    let mut gdb = cx.launch_bare().debug()?;
    // The idle inferior then has a target to poll.
    gdb.command_expecting("target native", "^Done")?;
    for added in [2, 3] {
        let reply = format!(r"^Added inferior {added} on connection 1 \(native\)");
        gdb.command_expecting("add-inferior", &reply)?;
    }
    let point = gdb.break_at(gpu_symbol(KERNEL))?;

    let stop = start(&mut gdb, executable, stopped)?;
    let first_wave = check_wave(cx, "the first to run", &stop, point, stopped)?;
    let stop = start(&mut gdb, executable, running)?;
    check_wave(cx, "the second to run", &stop, point, running)?;
    let banner = format!(r"hit Breakpoint {point}\.(\d+), ");
    if let Some(groups) = cx.check_match("it names a location", &stop.text, &banner) {
        let row = format!(r"^{point}\.{} .* inf {running}$", groups[1]);
        gdb.check("the location is its own", "info breakpoints", &row)?;
    }
    let stop = gdb.resume("continue")?;
    check_wave(cx, "its next wave", &stop, point, running)?;

    gdb.delete_breakpoints()?;
    let end = gdb.resume("continue")?;
    cx.check_exit_of("it exits normally", &end, running);
    gdb.select_thread(first_wave)?;
    gdb.given(Need::DeviceVariables)
        .snapshot("the first has stayed", ["backtrace"])?;
    gdb.continue_to_exit()
}

fn start(gdb: &mut Debugger, executable: &Executable, inferior: u32) -> Result<Stop> {
    gdb.select_inferior(inferior)?;
    let file = format!("file {:?}", executable.path());
    gdb.command_expecting(&file, "^Reading symbols from ")?;
    gdb.resume("run")
}

/// Returns the wave that stopped.
#[track_caller]
fn check_wave(
    cx: &Cx,
    who: &str,
    stop: &Stop,
    point: Breakpoint,
    inferior: u32,
) -> Result<ThreadId> {
    cx.check_hit(format!("{who} stops"), stop, point, KERNEL);
    let thread = stop.named_thread()?;
    cx.check_eq(
        format!("{who} is in its inferior"),
        thread.inferior(),
        inferior,
    );
    Ok(thread)
}
