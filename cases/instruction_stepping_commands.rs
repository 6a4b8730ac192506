//! `stepi` goes into a call in device code, and `nexti` goes over it.
//!
//! It leaves out `nexti` in optimised builds, where only ROCgdb could check it. On `sim` the
//! instructions are the CPU's.

use gdbcases::{Case, Cx, Debugger, Need, Result, Stop, gpu_marker};

pub const CASE: Case = Case::new("instruction-stepping-commands", run)
    .summary("stepi enters a device function, and nexti passes over it");

const KERNEL: &str = "make_one_call";
const CALLEE: &str = "forty_one";
/// Far more than the line of the call has instructions.
const MOST_STEPS: usize = 200;

fn run(cx: &Cx) -> Result<()> {
    cx.variant("stepi", || into_the_call(cx));
    cx.variant("nexti", || over_the_call(cx));
    Ok(())
}

fn into_the_call(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let stop = step_off_the_line(cx, &mut gdb, "stepi")?;
    cx.check_stop("it enters the function", &stop, CALLEE);
    // gdb shows the pc only in the middle of a line.
    let shown_pc = stop.frame.and_then(|frame| frame.address);
    cx.check_eq("it stops where a line begins", shown_pc, None);
    if cx.supports(Need::DeviceBacktraces, "the backtrace") {
        gdb.check_backtrace("the kernel is its caller", &[CALLEE, KERNEL])?;
        gdb.given(Need::Unoptimized)
            .snapshot("after stepi", ["backtrace"])?;
    }
    gdb.continue_to_exit()
}

fn over_the_call(cx: &Cx) -> Result<()> {
    // The debugger must unwind a device frame to know that it has entered a call.
    cx.require(Need::DeviceBacktraces)?;
    cx.require(Need::DeviceVariables)?;
    let mut gdb = cx.debug()?;
    let stop = step_off_the_line(cx, &mut gdb, "nexti")?;
    gdb.check_at("it reaches the next line", &stop, "the next line")?;
    gdb.check_int("the function has run", "returned", 41)?;
    let dialogue = gdb.dialogue(|gdb| {
        gdb.check_backtrace("the kernel is the only frame", &[KERNEL])?;
        gdb.transcript(&["print returned"])
    })?;
    cx.snapshot("after nexti", &dialogue);
    gdb.continue_to_exit()
}

/// Repeats `command` from the start of the call's line, and returns the first stop off that line.
fn step_off_the_line(cx: &Cx, gdb: &mut Debugger, command: &str) -> Result<Stop> {
    let mut stop = gdb.run_to(gpu_marker("the call"))?;
    let call = Some(gdb.line_of("the call")?);
    let mut pcs = Vec::new();
    while stop.line == call && pcs.len() < MOST_STEPS {
        pcs.push(gdb.print_int("/x $pc")?);
        stop = gdb.resume(command)?;
    }
    cx.check_that("the line takes several steps", &pcs, |pcs| pcs.len() > 1);
    cx.check_that("each moves the pc on", &pcs, |pcs| {
        pcs.is_sorted_by(|before, after| before < after)
    });
    Ok(stop)
}
