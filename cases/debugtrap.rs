//! The debug trap stops a wave under the debugger, and does nothing without it.
//!
//! The writes on both sides of the trap are the control.

use gdbcases::{Case, Cx, Exit, Need, Result, gpu_marker};

pub const CASE: Case = Case::new("debugtrap", run)
    .summary("The debug trap gives SIGTRAP just past itself, and the program goes on")
    .needs(&[Need::GpuCode]);

fn run(cx: &Cx) -> Result<()> {
    cx.variant("outside the debugger", || {
        // It is the runtime's trap handler that passes over it.
        cx.require(Need::AmdRuntime)?;
        let exit = cx.launch_own()?.spawn()?.wait()?;
        cx.check_eq("the program runs freely", exit, Exit::Code(0));
        Ok(())
    });

    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    let stop = gdb.resume("continue")?;
    cx.check_signal("the trap is reported", &stop, "SIGTRAP");
    gdb.check_on_wave("a wave is selected")?;

    let name = "the pc is just past the trap";
    if cx.has(Need::AmdIsa) {
        gdb.check(name, "x/2i $pc - 4", r"\A   0x.*\ss_trap 3.*\n=> 0x")?;
    } else {
        gdb.check(name, "x/2i $pc - 16", r"\A   0x.*\sBPT\.TRAP.*\n=> 0x")?;
    }
    if cx.supports(Need::DeviceGlobals, "the writes") {
        gdb.check_int("only the first write is done", "stage", 1)?;
        let dialogue = stop.without_place() + &gdb.last_transcript();
        cx.snapshot_once_recorded("at the trap", &dialogue);
        gdb.run_to(gpu_marker("past the trap"))?;
        gdb.check_int("the second follows", "stage", 2)?;
    }
    gdb.continue_to_exit()
}
