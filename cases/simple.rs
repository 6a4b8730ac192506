//! The smoke test: stop in a kernel, and run to the end.

use gdbcases::{Case, Cx, Need, Result, gpu_function};

pub const CASE: Case = Case::new("simple", run).summary("Stops in a kernel, and runs to the end");

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    let point = gdb.break_at(gpu_function("add"))?;
    cx.given(Need::LateCodeLoading)
        .check("the breakpoint is pending", point.pending);

    let stop = gdb.resume("continue")?;
    cx.check_hit("the kernel stops", &stop, point, "add");
    cx.check_lanes("its one lane hits the breakpoint", &stop, [0]);
    let name = stop.thread_name.unwrap_or_default();
    cx.given(Need::WaveNames)
        .check_eq("the wave has the kernel's name", name, "add");

    if cx.supports(Need::DeviceVariables, "its arguments are read") {
        gdb.check("its arguments are read", "info args", r"\Aa = 19\nb = 23\n")?;
        cx.check_eq("it is the only frame", gdb.function_names()?, ["add"]);
        cx.snapshot("backtrace", &gdb.last_transcript());
    }
    gdb.continue_to_exit()
}
