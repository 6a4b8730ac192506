//! A watchpoint that is set from a wave, on a device global, sees the host write it.
//!
//! On `sim` the global is ordinary memory of the host.

use gdbcases::{Case, Cx, Exit, Need, Result, gpu_function};

pub const CASE: Case = Case::new("watch-gpu-global-from-host", run)
    .summary("A watchpoint set in a kernel on a device global sees the host write it")
    .needs(&[Need::DeviceWatchpoints, Need::DeviceGlobals]);

fn run(cx: &Cx) -> Result<()> {
    // This asks the machine with no debugger, so a fault of the debugger cannot skip the case.
    let alone = cx.launch_own()?.spawn()?.wait()?;
    cx.require_that(
        alone != Exit::Signal("SIGSEGV".into()),
        "the host cannot write to this GPU's memory",
    )?;

    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_function("read_global"))?;
    let point = gdb.watch("device_global")?;
    let stop = gdb.resume("continue")?;
    cx.check_change(&stop, point, 3, 14);
    cx.check_stop("it is reported in main", &stop, "main");
    gdb.check_on_host("a host thread is selected")?;
    let afterwards = gdb.transcript(&["info watchpoints"])?;
    cx.check_match("it has one hit", &afterwards, "already hit 1 time$");
    cx.snapshot("after the write", &(stop.without_place() + &afterwards));
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}
