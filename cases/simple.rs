//! The smoke test: stop in a kernel, and run to the end.

use gdbcases::{Case, Cx, Need, Result};

use super::common::check_hit;

pub const CASE: Case = Case::new("simple", run).summary("Stops in a kernel, and runs to the end");

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    let point = gdb.break_at("add")?;
    cx.needing(Need::LateCodeLoading, "the breakpoint is pending", || {
        cx.check("the breakpoint is pending", point.pending);
        Ok(())
    })?;
    let stop = gdb.resume("continue")?;
    check_hit(cx, "the kernel stops", &stop, point.number, "add");
    cx.check_eq(
        "its one lane hits the breakpoint",
        &stop.lanes[..],
        &[0][..],
    );
    cx.needing(
        Need::RocgdbWording,
        "the wave has the kernel's name",
        || {
            cx.check_eq(
                "the wave has the kernel's name",
                stop.thread_name.as_deref(),
                Some("add"),
            );
            Ok(())
        },
    )?;
    cx.check_eq(
        "its arguments are read",
        (gdb.print_int("a")?, gdb.print_int("b")?),
        (19, 23),
    );
    gdb.backtrace()?;
    cx.snapshot("backtrace", &gdb.last_transcript());
    gdb.continue_to_exit()
}
