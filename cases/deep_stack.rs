//! A deep stack of device frames unwinds to its kernel, and no further.
//!
//! Of `deep-stack.exp` it leaves out the wave's name, which `simple` checks, and optimised builds.

use gdbcases::{Case, Cx, Need, Result, gpu_marker};

pub const CASE: Case = Case::new("deep-stack", run)
    .summary("A backtrace of thirteen device frames")
    .needs(&[Need::Lanes, Need::Unoptimized]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("at the bottom"))?;

    let mut functions = Vec::new();
    let mut totals = Vec::new();
    for frame in gdb.backtrace()? {
        // cuda-gdb gives the type of a template's argument.
        functions.push(frame.function.replace("(int)", ""));
        if frame.function.starts_with("descend") {
            totals.push(frame.argument("total").unwrap_or("none").to_string());
        }
    }
    cx.snapshot("backtrace", &gdb.last_transcript());

    let mut expected = vec!["bottom".to_string()];
    for level in 0..=10 {
        expected.push(format!("descend<{level}>"));
    }
    expected.push("dive".to_string());
    cx.check_eq("every frame is there", functions, expected);
    cx.check_eq(
        "each has its own argument",
        totals.join(" "),
        "55 54 52 49 45 40 34 27 19 10 0",
    );

    gdb.select_frame(9)?;
    gdb.check_int("an outer frame can be read", "total", 19)?;
    gdb.continue_to_exit()
}
