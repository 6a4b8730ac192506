//! A breakpoint on a kernel that is known by its ELF symbol alone.
//!
//! A kernel that runs first, and must not stop, is the control.

use gdbcases::{Case, Cx, Need, Program, Result, StopReason, gpu_symbol};

pub const CASE: Case = Case::new("break-kernel-no-debug-info", run)
    .summary("A kernel stops at a breakpoint on its symbol, with no debug information")
    .programs(|| vec![Program::new("break-kernel-no-debug-info.cpp").without_debug_info()])
    .needs(&[Need::GpuCode]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    let point = gdb.break_at(gpu_symbol("bare_kernel"))?;
    cx.check_pending("the breakpoint is pending", point);

    let stop = gdb.resume("continue")?;
    let hit = StopReason::Breakpoint(point.number);
    cx.check_eq("the breakpoint is hit", &stop.reason, &hit);
    gdb.check_on_wave("a wave is selected")?;
    cx.check_match(
        "the stop has an address and a symbol",
        &stop.text,
        r"0x[0-9a-f]+ in bare_kernel\b",
    );
    cx.check_eq("it has no line", stop.line, None);
    gdb.wait_for_program_line("the forerunner has ended")?;
    cx.snapshot_once_recorded("the frame", &gdb.transcript(&["frame"])?);
    gdb.continue_to_exit()
}
