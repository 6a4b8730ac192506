//! A bare line number refers to the file of the last stop. That must still work once the code of
//! that stop has been unloaded.

use gdbcases::{Case, Cx, Result, gpu_function};

use super::common;

pub const CASE: Case = Case::new("breakpoint-after-exit", run)
    .summary("A line breakpoint after a run whose last stop was in a kernel")
    .programs(common::simple);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_function("add"))?;
    gdb.continue_to_exit()?;

    let line = gdb.line_of("on the host")?;
    gdb.quietly("set breakpoint pending on")?;
    let dialogue = gdb.transcript(&[&format!("break {line}")])?;
    cx.check_match(
        "the breakpoint is placed",
        &dialogue,
        &format!(r"^Breakpoint 2 at 0x[0-9a-f]+: file .*simple\.cpp, line {line}\.$"),
    );
    cx.snapshot("break", &dialogue);

    let stop = gdb.resume("run")?;
    gdb.check_at("the next run hits it", &stop, "on the host")
}
