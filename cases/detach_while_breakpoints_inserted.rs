//! Detaching takes breakpoints out of device code, even those that are always inserted.

use gdbcases::{Case, Cx, Result, gpu_function, marker};

use super::common;

pub const CASE: Case = Case::new("detach-while-breakpoints-inserted", run)
    .summary("A kernel ends correctly after a detach at its breakpoint")
    .programs(common::simple);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    gdb.quietly("set breakpoint always-inserted on")?;
    gdb.break_at(gpu_function("add"))?;
    gdb.break_at(marker("on the host"))?;
    let stop = gdb.resume("continue")?;
    cx.check_stop("the kernel stops", &stop, "add");

    cx.snapshot("detach", &gdb.detach()?);
    cx.check_eq(
        "the program finishes its work",
        gdb.wait_for_program_line("the sum is")?,
        "the sum is 42",
    );
    Ok(())
}
