//! The smoke test: stop in a kernel, and run to the end.

use gdbcases::{Case, Cx, Need, Result, gpu_function};

pub const CASE: Case = Case::new("simple", run).summary("Stops in a kernel, and runs to the end");

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    let point = gdb.break_at(gpu_function("add"))?;
    cx.check_pending("the breakpoint is pending", point);

    let stop = gdb.resume("continue")?;
    cx.check_hit("the kernel stops", &stop, point, "add");
    cx.check_lanes("its one lane hits the breakpoint", &stop, [0]);
    cx.check_wave_name("the wave has the kernel's name", &stop, "add");

    if cx.supports(Need::DeviceVariables, "its arguments and its frame") {
        gdb.check("its arguments are read", "info args", r"\Aa = 19\nb = 23\n")?;
        gdb.check_backtrace("it is the only frame", &["add"])?;
        cx.snapshot("backtrace", &gdb.last_transcript());
    }
    gdb.continue_to_exit()
}
