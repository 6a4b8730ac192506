//! If this fails, the machine or the compiler is at fault rather than the debugger.
//!
//! With no debugger there is no dialogue, and so no snapshot.

use gdbcases::{Case, Cx, Exit, Result};

use super::common;

pub const CASE: Case = Case::new("simple-outside-debugger", run)
    .summary("The smoke test's program, with no debugger")
    .programs(common::simple);

fn run(cx: &Cx) -> Result<()> {
    let mut program = cx.launch_own()?.spawn()?;
    cx.check_eq("it exits normally", program.wait()?, Exit::Code(0));
    cx.check_match("the kernel has run", &program.output()?, "^the sum is 42$");
    Ok(())
}
