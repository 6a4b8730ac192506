//! The debugger keeps its own copy of a code object, so a program may ruin the one that it loaded.
//!
//! The kernel waits until the image is ruined, so the debugger cannot pass by being quick.

use gdbcases::{Case, Cx, Need, Program, Result, gpu_symbol};

pub const CASE: Case = Case::new("snapshot-objfile-on-load", run)
    .summary("A code object stays readable after the program ruins the memory that it came from")
    .programs(|| vec![Program::new("snapshot-objfile-on-load.cpp"), module()])
    .needs(&[Need::GpuCode]);

fn module() -> Program {
    Program::new("module-kernel.cpp").code_object()
}

fn run(cx: &Cx) -> Result<()> {
    for damage in ["zero", "shoff"] {
        cx.variant(damage, || survive(cx, damage));
    }
    Ok(())
}

fn survive(cx: &Cx, damage: &str) -> Result<()> {
    let module = cx.build(&module())?;
    let mut gdb = cx.launch_own()?.arg(module.path()).arg(damage).debug()?;
    let stop = gdb.run_to(gpu_symbol("sign_in_module"))?;
    gdb.wait_for_program_line("the image is ruined")?;

    cx.check_stop("the function is known", &stop, "sign_in_module");
    gdb.given(Need::DeviceBacktraces).check_backtrace(
        "the backtrace is whole",
        &["sign_in_module", "module_kernel"],
    )?;
    if cx.supports(Need::DeviceVariables, "its arguments") {
        cx.snapshot_once_recorded("backtrace", &gdb.last_transcript());
        gdb.check_int("an argument is read", "value", 41)?;
    }

    // As after an attach, the debugger now meets an image that is already ruined.
    let name = "the code object is read again";
    if cx.supports(Need::AmdRuntime, name) {
        gdb.quietly("nosharedlibrary")?;
        gdb.check(name, "info sharedlibrary", "memory://")?;
        Ok(())
    } else {
        gdb.continue_to_exit()
    }
}
