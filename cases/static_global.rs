//! Device globals are found by name. With relocatable device code, a static one has a suffix on
//! its symbol.

use gdbcases::{Case, Cx, Need, Program, Result, gpu_marker};

pub const CASE: Case = Case::new("static-global", run)
    .summary("Device globals, static too, with and without -fgpu-rdc")
    .programs(|| vec![whole(), relocatable()])
    .needs(&[Need::DeviceGlobals]);

fn whole() -> Program {
    Program::new("static-global.cpp")
}

fn relocatable() -> Program {
    whole().relocatable_device_code()
}

fn run(cx: &Cx) -> Result<()> {
    cx.variant("rdc=off", || read_and_write(cx, whole()));
    cx.variant("rdc=on", || read_and_write(cx, relocatable()));
    Ok(())
}

fn read_and_write(cx: &Cx, program: Program) -> Result<()> {
    let mut gdb = cx.launch(&cx.build(&program)?).debug()?;
    gdb.run_to(gpu_marker("both are raised"))?;
    gdb.check_int("a global is read", "with_linkage", 11)?;
    gdb.check_int("a static global is read", "file_local", 22)?;
    gdb.snapshot("globals", ["print with_linkage", "print file_local"])?;

    gdb.print("with_linkage = 100")?;
    gdb.continue_to_exit()?;
    gdb.check_output("the kernel sees a write", "^the sum is 122$")
}
