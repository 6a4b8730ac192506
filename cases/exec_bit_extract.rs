//! A plain program becomes a GPU one through `exec`, and a breakpoint that was pending is hit.
//!
//! It adds `follow-exec-mode new` to ROCgdb's test.

use gdbcases::{Case, Cx, Need, Program, Result, gpu_symbol};

use super::bit_extract::{self, KERNEL};

pub const CASE: Case = Case::new("exec-bit-extract", run)
    .summary("A pending kernel breakpoint is hit after a plain program's exec")
    .programs(|| vec![plain_program(), bit_extract::program()])
    .needs(&[Need::MultiInferior]);

fn plain_program() -> Program {
    Program::new("exec-bit-extract.cpp").host_only()
}

fn run(cx: &Cx) -> Result<()> {
    cx.variant("follow-exec-mode=same", || follow(cx, "same", 1));
    cx.variant("follow-exec-mode=new", || follow(cx, "new", 2));
    Ok(())
}

fn follow(cx: &Cx, mode: &str, inferior: u32) -> Result<()> {
    let plain = cx.build(&plain_program())?;
    let on_gpu = cx.build(&bit_extract::program())?;
    let mut gdb = cx.launch(&plain).arg(on_gpu.path()).debug()?;
    gdb.quietly(&format!("set follow-exec-mode {mode}"))?;
    gdb.run_to("main")?;
    let point = gdb.break_at(gpu_symbol(KERNEL))?;
    cx.check("the breakpoint is pending", point.pending);

    let stop = gdb.resume("continue")?;
    cx.check_hit("the new program stops", &stop, point, KERNEL);
    gdb.check_on_wave("a wave is selected")?;
    gdb.check_int("its inferior", "$_inferior", inferior)?;
    if cx.supports(Need::DeviceVariables, "snapshot: after the exec") {
        gdb.check_backtrace("the kernel is the only frame", &[KERNEL])?;
        cx.snapshot("after the exec", &gdb.last_transcript());
    }
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}
