//! Stepping follows the selected lane through branches, and conditions are tried on each lane.
//!
//! Of `lane-execution.exp` it leaves out the stops on braces, and it lets a step return to the `if`
//! or the call that it has just left. Both depend on the compiler.

use gdbcases::LaneFilter::{Active, Inactive};
use gdbcases::{Case, Cx, Frame, Need, Required, Result, gpu_marker};

use super::lane_walk::{Walk, statements};

pub const CASE: Case = Case::new("lane-execution", run)
    .summary("step and next across divergence, inactive lanes, and conditions on lanes")
    .needs(&[Need::Lanes, Need::Unoptimized])
    .independent_variants(9);

/// The markers of the lines on which a lane stops, in order.
type Path = &'static [&'static str];

#[rustfmt::skip]
const ODD_PATH: Path = &[
    "first test", "odd 1", "odd 2",
    "second test", "odd call",
    "third test", "everybody", "end",
];
#[rustfmt::skip]
const ODD_PATH_INTO_CALLS: Path = &[
    "first test", "odd 1", "odd 2",
    "second test", "odd call", "in outer", "in inner",
    "third test", "everybody", "end",
];
#[rustfmt::skip]
const EVEN_PATH: Path = &[
    "first test", "even 1", "even 2",
    "second test", "even 3",
    "third test", "everybody", "end",
];

fn run(cx: &Cx) -> Result<()> {
    for (command, lane, path) in [
        ("next", 5, ODD_PATH),
        ("next", 6, EVEN_PATH),
        ("step", 5, ODD_PATH_INTO_CALLS),
        ("step", 6, EVEN_PATH),
    ] {
        cx.variant(format!("{command} on lane {lane}"), || {
            follow(cx, command, lane, path)
        });
    }
    cx.variant("without divergence support", || follow_the_wave(cx));
    cx.variant("in a call", || in_a_call(cx));
    for (place, lane, its_branch) in [("odd 1", 6, "even 1"), ("even 1", 5, "odd 1")] {
        cx.variant(format!("inactive at {place}"), || {
            from_inactive_lane(cx, place, lane, its_branch)
        });
    }
    cx.variant("conditions", || conditions(cx));
    Ok(())
}

fn follow(cx: &Cx, command: &str, lane: u32, path: Path) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("start"))?;
    gdb.select_lane(lane)?;
    let walk = Walk::to_the_end(&mut gdb, command)?;

    cx.check_eq(
        "the lane runs its own branches alone",
        statements(&walk.stops),
        statements(path),
    );
    cx.check_eq("it stays selected", gdb.selected_lane()?.index, lane);
    let result = if lane % 2 == 1 { 119 } else { 38 };
    gdb.check_int("it has its own result", "value", result)?;

    if cx.supports(Need::LockStep, "the lanes part and meet again") {
        cx.check_eq("it stops on each line once, in order", walk.stops, path);
        cx.check_eq(
            "the lanes of its parity run with it",
            walk.active_in_branches,
            [lanes_like(lane)],
        );
        cx.check_eq(
            "the lanes meet again",
            gdb.lane_numbers(Active)?,
            Vec::from_iter(0..32),
        );
    }
    gdb.continue_to_exit()
}

/// Without the support, a step goes wherever the wave goes. The setting is one of ROCgdb's
/// maintenance commands, which nothing imitates.
fn follow_the_wave(cx: &Cx) -> Result<()> {
    cx.require(Need::AmdIsa)?;
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("start"))?;
    gdb.select_lane(5)?;
    gdb.quietly("maint set lane-divergence-support off")?;
    let walk = Walk::to_the_end(&mut gdb, "next")?;
    for line in ["odd 1", "even 1"] {
        cx.check_that(format!("next stops at {line}"), &walk.stops, |stops| {
            stops.contains(&line)
        });
    }
    Ok(())
}

fn in_a_call(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let stop = gdb.run_to(gpu_marker("in inner"))?;
    cx.check_lanes("only the odd lanes make the call", &stop, lanes_like(1));
    cx.check_eq(
        "the even lanes are inactive",
        gdb.lane_numbers(Inactive)?,
        lanes_like(0),
    );
    cx.check("an inactive lane is flagged", gdb.select_lane(2)?.inactive);
    cx.check("an active lane is not", !gdb.select_lane(3)?.inactive);

    let frames = gdb.backtrace()?;
    cx.snapshot("backtrace", &gdb.last_transcript());
    let mut calls = Vec::from_iter(frames.iter().map(Frame::call));
    let outermost = calls.pop().unwrap_or_default();
    cx.check_eq(
        "the backtrace is the lane's",
        calls,
        ["inner (value=8)", "outer (value=8)", "branch (item=3)"],
    );
    cx.check_match("it ends in the kernel", &outermost, r"^kernel \(");
    Ok(())
}

/// Compilers differ in which branch comes first, so `lane` may or may not have had its turn.
fn from_inactive_lane(cx: &Cx, place: &str, lane: u32, its_branch: &str) -> Result<()> {
    cx.require(Need::LockStep)?;
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker(place))?;
    let focus = gdb.select_lane(lane)?;
    let frame = focus.frame.required("the lane's frame")?;
    cx.check("it is inactive", focus.inactive);
    cx.check_eq(
        "it shows the wave's line",
        frame.line,
        Some(gdb.line_of(place)?),
    );
    let has_had_its_turn = gdb.print_int("value")? != i128::from(lane);
    let next_line = if has_had_its_turn {
        "second test"
    } else {
        its_branch
    };

    let stop = gdb.resume("step")?;
    cx.check(
        "a step ends where it is active again",
        gdb.lane_numbers(Active)?.contains(&lane),
    );
    gdb.check_at("a step goes on to its next statement", &stop, next_line)
}

fn conditions(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("start"))?;
    gdb.break_if(gpu_marker("odd 1"), "item == 6")?;
    gdb.break_if(gpu_marker("even 1"), "item == 6")?;
    let stop = gdb.resume("continue")?;
    gdb.check_at(
        "a condition is not tried on an inactive lane",
        &stop,
        "even 1",
    )?;
    cx.check_lanes("only the lane that meets it is named", &stop, [6]);
    gdb.check_int("that lane is selected", "item", 6)?;

    gdb.delete_breakpoints()?;
    let stop = gdb.run_to_if(gpu_marker("odd call"), "item > 24")?;
    cx.check_lanes("every lane that meets it is named", &stop, [25, 27, 29, 31]);

    let name = "$_lane in a condition";
    if cx.supports(Need::RocgdbWording, name) {
        let stop = gdb.run_to_if(gpu_marker("end"), "$_lane > 0 && $_lane != 9")?;
        cx.check_lanes(name, &stop, (1..9).chain(10..32));
    }
    gdb.continue_to_exit()
}

/// The lanes that are odd if `lane` is odd, and even if it is even.
fn lanes_like(lane: u32) -> Vec<u32> {
    (lane % 2..32).step_by(2).collect()
}
