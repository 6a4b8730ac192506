//! Stepping over the instruction that aborts a kernel reports the abort.

use gdbcases::{Case, Cx, Exit, Need, Result, StopReason};

use super::common::signal;

pub const CASE: Case = Case::new("step-abort", run)
    .summary("stepi into an abort gives SIGABRT")
    .needs(&[Need::TrapsWhileStepping]);

const MOST_STEPS: usize = 100;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let thread = gdb.run_to("give_up")?.thread;
    let mut stop = gdb.resume("stepi")?;
    for _ in 1..MOST_STEPS {
        if stop.reason != StopReason::Stepped {
            break;
        }
        stop = gdb.resume("stepi")?;
    }
    cx.check_eq(
        "the wave reports SIGABRT",
        (stop.reason, stop.thread),
        (signal("SIGABRT"), thread),
    );
    cx.check_eq(
        "it is still in its kernel",
        gdb.backtrace()?.last().map(|frame| frame.function.as_str()),
        Some("give_up"),
    );

    // A runtime that is handed the exception aborts on a thread of its own.
    let mut end = gdb.resume("continue")?.reason;
    if end == signal("SIGABRT") {
        end = gdb.resume("continue")?.reason;
    }
    cx.check_that(
        "the program dies of it",
        end,
        |end| matches!(end, StopReason::Exited(exit) if *exit != Exit::Code(0)),
    );
    cx.needing(Need::AmdRuntime, "the runtime hears of it", || {
        cx.check_match(
            "the runtime hears of it",
            &gdb.program_output()?,
            "HSA_STATUS_ERROR_EXCEPTION",
        );
        Ok(())
    })
}
