//! Hundreds of waves keep hitting a breakpoint whose condition is false, while the host loads and
//! unloads code objects. The debugger then meets their stops while it updates its list of objects.
//!
//! The condition counts how often it is tried, which shows that the waves did hit it.

use gdbcases::{Case, Cx, Need, Program, Result, gpu_symbol};

pub const CASE: Case = Case::new("code-object-load-while-breakpoint-hit", run)
    .summary("Code objects come and go while waves keep hitting a false condition")
    .programs(|| vec![Program::new("loading-under-hits.cpp"), module()])
    .needs(&[Need::AmdRuntime]);

fn module() -> Program {
    Program::new("calling-kernel.cpp").code_object()
}

fn run(cx: &Cx) -> Result<()> {
    let module = cx.build(&module())?;
    let mut gdb = cx.launch_own()?.arg(module.path()).debug()?;
    gdb.run_to("main")?;
    gdb.quietly("set $tries = 0")?;
    gdb.break_if(gpu_symbol("report_call"), "++$tries == 0")?;
    gdb.continue_to_exit()?;
    gdb.wait_for_program_line("loaded 5 times")?;

    // The program awaits a call before each load.
    gdb.check_int("the condition was tried meanwhile", "$tries >= 5", 1)?;
    let breakpoints = gdb.transcript(&["info breakpoints"])?;
    cx.check_no_match("no hit is counted", &breakpoints, "already hit");
    cx.snapshot_once_recorded("the breakpoint", &breakpoints);
    Ok(())
}
