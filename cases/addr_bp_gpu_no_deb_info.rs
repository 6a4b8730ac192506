//! A breakpoint on a GPU address is set from a host thread, with no debug information to say whose
//! address it is. A kernel that runs first, and must not stop, is the control.

use gdbcases::{Case, Cx, Need, Program, Result, StopReason, gpu_symbol};

pub const CASE: Case = Case::new("addr-bp-gpu-no-deb-info", run)
    .summary("A breakpoint on a kernel's address, set from the host with no debug information")
    .programs(|| vec![Program::new("break-kernel-no-debug-info.cpp").without_debug_info()])
    .needs(&[Need::AmdRuntime]);

fn run(cx: &Cx) -> Result<()> {
    // With this, the kernels have their addresses before `main`.
    let mut gdb = cx.launch_own()?.deferred_loading(false).debug()?;
    gdb.run_to("main")?;

    let by_name = gdb.break_at(gpu_symbol("bare_kernel"))?;
    cx.check("the code object is loaded", !by_name.pending);
    // This leaves the address of the last breakpoint in `$_`.
    gdb.command("info breakpoints")?;
    let address = gdb.print_int("(long) $_")?;
    gdb.quietly("delete $bpnum")?;

    gdb.check_int("a host thread is selected", "$_thread", 1)?;
    let by_address = gdb.break_at(format!("*{address:#x}"))?;
    let stop = gdb.resume("continue")?;
    let hit = StopReason::Breakpoint(by_address.number);
    cx.check_eq("the breakpoint is hit", stop.reason, hit);
    gdb.check_on_wave("a wave is selected")?;
    gdb.check_int("the pc is the address", "$pc", address)?;
    gdb.wait_for_program_line("the forerunner has ended")?;
    cx.snapshot_once_recorded("the frame", &gdb.transcript(&["frame"])?);
    gdb.continue_to_exit()
}
