//! Kernels that reach the GPU through a graph stop in order, at every launch of it.
//!
//! The control is a graph of the same kernels in the other order, whose stops and digits must turn
//! round with it.

use gdbcases::{Breakpoint, Case, Cx, Debugger, Need, Result, gpu_marker, marker};

pub const CASE: Case = Case::new("hip-graph-launch", run)
    .summary("Two kernels of a captured graph stop in order, in three launches")
    .needs(&[Need::GpuCode]);

/// A kernel that appends its digit to a number.
#[derive(Clone, Copy)]
struct Node {
    kernel: &'static str,
    marker: &'static str,
    digit: i128,
}

const ONE: Node = Node {
    kernel: "append_one",
    marker: "appending 1",
    digit: 1,
};
const TWO: Node = Node {
    kernel: "append_two",
    marker: "appending 2",
    digit: 2,
};

fn run(cx: &Cx) -> Result<()> {
    cx.variant("reversed", || {
        let mut gdb = cx.launch_own()?.arg("reversed").debug()?;
        follow_launches(cx, &mut gdb, TWO, ONE)?;
        gdb.continue_to_exit()?;
        gdb.check_output("all six have run", "^the digits are 212121$")
    });

    let mut gdb = cx.debug()?;
    follow_launches(cx, &mut gdb, ONE, TWO)?;
    if cx.supports(Need::DeviceGlobals, "snapshot: the last stop") {
        let last_stop = gdb.transcript(&["backtrace", "print *digits"])?;
        cx.check_match(
            "the last kernel is the frame",
            &last_stop,
            "^#0 .*append_two",
        );
        cx.snapshot_once_recorded("the last stop", &last_stop);
    }
    gdb.continue_to_exit()?;
    gdb.check_output("all six have run", "^the digits are 121212$")
}

fn follow_launches(cx: &Cx, gdb: &mut Debugger, first: Node, second: Node) -> Result<()> {
    gdb.run_to("main")?;
    let in_first = gdb.break_at(gpu_marker(first.marker))?;
    let in_second = gdb.break_at(gpu_marker(second.marker))?;
    gdb.run_to(marker("captured"))?;

    let mut digits = 0;
    for launch in 1..=3 {
        cx.prefixed(format!("launch {launch}"), || {
            digits = continue_to(cx, gdb, first, in_first, digits)?;
            digits = continue_to(cx, gdb, second, in_second, digits)?;
            Ok(())
        })?;
    }
    Ok(())
}

/// Takes the digits so far, and returns what this kernel will make of them.
fn continue_to(
    cx: &Cx,
    gdb: &mut Debugger,
    node: Node,
    point: Breakpoint,
    digits: i128,
) -> Result<i128> {
    cx.prefixed(node.kernel, || {
        let stop = gdb.resume("continue")?;
        cx.check_hit("it stops", &stop, point, node.kernel);
        gdb.check_at("on its line", &stop, node.marker)?;
        gdb.given(Need::DeviceGlobals)
            .check_int("it sees what ran before", "*digits", digits)?;
        Ok(digits * 10 + node.digit)
    })
}
