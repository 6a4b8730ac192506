//! A deep stack of device frames unwinds to its kernel, and no further.
//!
//! It leaves out optimised builds, in which only ROCgdb could make these checks.

use gdbcases::{Case, Cx, Need, Result, Rows, gpu_marker};

pub const CASE: Case = Case::new("deep-stack", run)
    .summary("A backtrace of thirteen device frames")
    .needs(&[Need::DeviceVariables]);

#[rustfmt::skip]
const FUNCTIONS: [&str; 13] = [
    "bottom",
    "descend<0>", "descend<1>", "descend<2>", "descend<3>", "descend<4>", "descend<5>",
    "descend<6>", "descend<7>", "descend<8>", "descend<9>", "descend<10>",
    "dive",
];
/// The argument of each `descend`, from the innermost out.
const TOTALS: [&str; 11] = [
    "55", "54", "52", "49", "45", "40", "34", "27", "19", "10", "0",
];

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let stop = gdb.run_to(gpu_marker("at the bottom"))?;
    cx.check_wave_name("the wave has the kernel's name", &stop, "dive");

    let frames = gdb.backtrace()?;
    cx.snapshot("backtrace", &gdb.last_transcript());
    cx.check_eq(
        "every frame is there",
        frames.column(|frame| &frame.function),
        FUNCTIONS,
    );
    let descents = frames.such_that(|frame| frame.function.starts_with("descend"));
    let totals = descents.column(|frame| frame.argument("total"));
    cx.check_eq("each has its own argument", totals, TOTALS.map(Some));

    gdb.select_frame(9)?;
    gdb.check_int("an outer frame can be read", "total", 19)?;
    gdb.continue_to_exit()
}
