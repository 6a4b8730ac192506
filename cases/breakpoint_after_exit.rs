//! A bare line number refers to the file of the last stop. That must still work once the code of
//! that stop has been unloaded.

use gdbcases::{Case, Cx, Result};

use super::common;

pub const CASE: Case = Case::new("breakpoint-after-exit", run)
    .summary("A line breakpoint after a run whose last stop was in a kernel")
    .programs(common::simple);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("add")?;
    gdb.continue_to_exit()?;
    let line = gdb.line_of("on the host")?;
    let point = gdb.break_at(line.to_string())?;
    cx.check_eq(
        "the breakpoint is placed",
        (point.pending, point.line),
        (false, Some(line)),
    );
    let stop = gdb.resume("run")?;
    gdb.check_at("the next run hits it", &stop, "on the host")
}
