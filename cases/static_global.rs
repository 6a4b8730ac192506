//! Device globals are found by name. With relocatable device code, a static one has a suffix on
//! its symbol.

use gdbcases::{Case, Cx, Program, Result, marker};

pub const CASE: Case = Case::new("static-global", run)
    .summary("Device globals, static too, with and without -fgpu-rdc")
    .programs(programs);

fn programs() -> Vec<Program> {
    let whole = Program::new("static-global.cpp");
    vec![whole.clone(), whole.relocatable_device_code()]
}

fn run(cx: &Cx) -> Result<()> {
    for (program, rdc) in programs().iter().zip(["off", "on"]) {
        cx.variant(format!("rdc={rdc}"), || {
            let mut gdb = cx.launch(&cx.build(program)?).debug()?;
            gdb.run_to(marker("both are raised"))?;
            cx.check_eq("a global is read", gdb.print_int("with_linkage")?, 11);
            cx.check_eq("a static global is read", gdb.print_int("file_local")?, 22);
            cx.snapshot(
                "globals",
                &gdb.transcript(&["print with_linkage", "print file_local"])?,
            );
            gdb.print("with_linkage = 100")?;
            gdb.continue_to_exit()?;
            cx.check_match(
                "the kernel sees a write",
                &gdb.program_output()?,
                "^the sum is 122$",
            );
            Ok(())
        });
    }
    Ok(())
}
