//! Kernels that reach the GPU through a graph stop in order, at every launch of it.
//!
//! The control is a graph of the same kernels in the other
//! order, whose stops and digits must turn round with it.

use gdbcases::{Case, Cx, Debugger, Need, Result, gpu_marker, marker};

pub const CASE: Case = Case::new("hip-graph-launch", run)
    .summary("Two kernels of a captured graph stop in order, in three launches")
    .needs(&[Need::GpuCode]);

/// A kernel, the marker of its line, and its digit.
type Node = (&'static str, &'static str, i128);

const NODES: [Node; 2] = [
    ("append_one", "appending 1", 1),
    ("append_two", "appending 2", 2),
];

fn run(cx: &Cx) -> Result<()> {
    cx.variant("reversed", || {
        let mut gdb = cx.launch(&cx.executable()?).arg("reversed").debug()?;
        let [one, two] = NODES;
        let digits = follow_launches(cx, &mut gdb, [two, one])?;
        check_result(cx, &mut gdb, digits)
    });

    let mut gdb = cx.debug()?;
    let digits = follow_launches(cx, &mut gdb, NODES)?;
    if cx.supports(Need::Lanes, "snapshot: the last stop") {
        let last_stop = gdb.transcript(&["backtrace", "print *digits"])?;
        cx.snapshot_once_recorded("the last stop", &last_stop);
    }
    check_result(cx, &mut gdb, digits)
}

/// Returns the digits that the kernels append.
fn follow_launches(cx: &Cx, gdb: &mut Debugger, nodes: [Node; 2]) -> Result<i128> {
    gdb.run_to("main")?;
    let mut points = Vec::new();
    for (_, line, _) in nodes {
        points.push(gdb.break_at(gpu_marker(line))?.number);
    }
    gdb.run_to(marker("captured"))?;

    let mut digits = 0;
    for launch in 1..=3 {
        for ((kernel, line, digit), &point) in nodes.into_iter().zip(&points) {
            cx.prefixed(format!("launch {launch}: {kernel}"), || {
                let stop = gdb.resume("continue")?;
                cx.check_hit("it stops", &stop, point, kernel);
                gdb.check_at("on its line", &stop, line)?;
                gdb.given(Need::Lanes)
                    .check_int("it sees what ran before", "*digits", digits)
            })?;
            digits = digits * 10 + digit;
        }
    }
    Ok(digits)
}

fn check_result(cx: &Cx, gdb: &mut Debugger, digits: i128) -> Result<()> {
    gdb.continue_to_exit()?;
    let result = format!("^the digits are {digits}$");
    cx.check_match("all six have run", &gdb.program_output()?, &result);
    Ok(())
}
