//! A word that is no instruction is shown as such, and gives SIGILL. The instruction before it is
//! the control.

use gdbcases::{Case, Cx, Need, Result, StopReason, gpu_marker};

pub const CASE: Case = Case::new("illegal-insn-sigill", run)
    .summary("An illegal instruction gives SIGILL, and then makes the runtime abort")
    .needs(&[Need::AmdIsa]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx
        .launch_own()?
        .env("HIP_SKIP_ABORT_ON_GPU_ERROR", "0")
        .debug()?;
    gdb.run_to(gpu_marker("legal"))?;
    gdb.check("a legal instruction is shown", "x/i $pc", r"\ss_nop 1$")?;
    let stop = gdb.resume("next")?;
    cx.check_eq("and is stepped over", stop.reason, StopReason::Stepped);

    gdb.check(
        "the next is illegal",
        "x/i $pc",
        r"\s<illegal instruction>$",
    )?;
    let instruction = gdb.transcript(&["x/i $pc"])?;
    // Where the pc then stands is up to the GPU.
    let stop = gdb.resume("next")?;
    cx.check_signal("it gives SIGILL", &stop, "SIGILL");
    gdb.check_on_wave("a wave is selected")?;
    cx.mask(r"<\w+\+\d+>", "<place>")?;
    cx.snapshot_once_recorded("the signal", &(instruction + &stop.without_place()));

    let stop = gdb.resume("continue")?;
    cx.check_signal("the runtime aborts", &stop, "SIGABRT");
    let error = "HSA_STATUS_ERROR_ILLEGAL_INSTRUCTION";
    gdb.check_output("it says why", error)
}
