//! A breakpoint on a kernel's line waits for the kernel, and does not slide into host code.

use gdbcases::{Case, Cx, Need, Result};

use super::common;

pub const CASE: Case = Case::new("line-breakpoint-in-kernel", run)
    .summary("A line breakpoint set before its kernel loads stays out of host code")
    .programs(common::simple);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    // A bare line number is what is tested, so this is no `gpu_marker`.
    let line = gdb.line_of("in the kernel")?;
    gdb.quietly("set breakpoint pending on")?;
    let reply = gdb.command(&format!("break {line}"))?;
    cx.given(Need::LateCodeLoading).check_match(
        "it is left pending",
        &reply,
        &format!(r"^No compiled code for line {line} .*\nBreakpoint 1 \({line}\) pending\.$"),
    );

    let stop = gdb.resume("run")?;
    cx.check_hit("its first hit is in the kernel", &stop, 1_u32, "add");
    gdb.check_at("it is on its own line", &stop, "in the kernel")?;
    gdb.check_on_wave("a wave hit it")?;
    gdb.given(Need::DeviceVariables)
        .snapshot("the stop", ["frame"])?;
    gdb.continue_to_exit()
}
