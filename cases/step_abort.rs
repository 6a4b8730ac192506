//! Stepping over the instruction that aborts a kernel reports the abort.

use gdbcases::{
    Case, Cx, Debugger, Exit, Need, Program, Result, Stop, StopReason, gpu_function, gpu_symbol,
};

pub const CASE: Case = Case::new("step-abort", run)
    .summary("stepi into an abort gives SIGABRT")
    .programs(|| vec![plain(), bare()])
    .needs(&[Need::TrapsWhileStepping]);

const MOST_STEPS: usize = 100;

fn plain() -> Program {
    Program::new("step-abort.cpp")
}

/// As ROCgdb's own test builds it.
fn bare() -> Program {
    plain().without_debug_info().flag("-O1")
}

fn run(cx: &Cx) -> Result<()> {
    cx.variant("no debug information", || {
        cx.require(Need::AmdIsa)?;
        let mut gdb = cx.launch(&cx.build(&bare())?).debug()?;
        gdb.run_to(gpu_symbol("give_up"))?;
        step_to_abort(cx, &mut gdb)?;
        pass_it_on(cx, &mut gdb)
    });

    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_function("give_up"))?;
    let abort = step_to_abort(cx, &mut gdb)?;
    if cx.supports(Need::Unoptimized, "the frame at the abort") {
        check_frame(cx, &mut gdb, &abort)?;
    }
    gdb.given(Need::AmdIsa).check(
        "it is just past the kernel's trap",
        "x/i $pc - 4",
        r"<\S*give_up\S*\+\d+>:\s+s_trap 2$",
    )?;
    pass_it_on(cx, &mut gdb)
}

/// In optimised code the trap is the kernel's last instruction, so the pc is then in no function.
fn check_frame(cx: &Cx, gdb: &mut Debugger, abort: &Stop) -> Result<()> {
    cx.check_eq(
        "it is still in its kernel",
        gdb.outermost_function()?,
        "give_up",
    );
    if cx.supports(Need::DeviceGlobals, "snapshot: at the abort") {
        // Whether the trap has a frame of its own depends on the toolkit.
        let selection = gdb.transcript(&["select-frame function give_up"])?;
        gdb.check_int("the write before it is done", "has_begun", 1)?;
        let dialogue = abort.without_place() + &selection + &gdb.last_transcript();
        cx.snapshot("at the abort", &dialogue);
    }
    Ok(())
}

fn step_to_abort(cx: &Cx, gdb: &mut Debugger) -> Result<Stop> {
    gdb.check_on_wave("a wave is selected")?;
    let wave = gdb.focus()?.thread;
    let mut steps = 0;
    let mut stop = gdb.resume("stepi")?;
    while stop.reason == StopReason::Stepped && steps < MOST_STEPS {
        steps += 1;
        stop = gdb.resume("stepi")?;
    }
    cx.check("it steps up to the trap", steps > 0);
    cx.check_signal("the wave reports SIGABRT", &stop, "SIGABRT");
    cx.check_eq("it is the wave that was stepped", stop.thread, Some(wave));
    Ok(stop)
}

fn pass_it_on(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    // A runtime that is handed the exception aborts on a thread of its own.
    let mut end = gdb.resume("continue")?.reason;
    if end == StopReason::Signal("SIGABRT".into()) {
        end = gdb.resume("continue")?.reason;
    }
    cx.check_that("the program dies of it", end, is_bad_exit);
    cx.given(Need::AmdRuntime).check_match(
        "the runtime hears of it",
        &gdb.program_output()?,
        "HSA_STATUS_ERROR_EXCEPTION",
    );
    Ok(())
}

fn is_bad_exit(reason: &StopReason) -> bool {
    match reason {
        StopReason::Exited(exit) => *exit != Exit::Code(0),
        _ => false,
    }
}
