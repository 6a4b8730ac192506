//! Stepping follows the selected lane through branches, and conditions are tried on each lane.
//!
//! `gdb.lane_numbers(Active)` sends `info lanes -active`.

use gdbcases::LaneFilter::{Active, Inactive};
use gdbcases::{Case, Cx, Debugger, Frame, Need, Required, Result, Rows, gpu_marker};

pub const CASE: Case = Case::new("lane-execution", run)
    .summary("step and next across divergence, inactive lanes, and conditions on lanes")
    .needs(&[Need::Lanes, Need::DeviceVariables])
    .independent_variants(9);

const ODD_LANES: [u32; 16] = [1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31];
const EVEN_LANES: [u32; 16] = [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30];

fn run(cx: &Cx) -> Result<()> {
    for command in ["next", "step"] {
        cx.variant(format!("{command} on lane 5"), || {
            follow_lane_5(cx, command)
        });
        cx.variant(format!("{command} on lane 6"), || {
            follow_lane_6(cx, command)
        });
    }
    cx.variant("without divergence support", || follow_the_wave(cx));
    cx.variant("in a call", || in_a_call(cx));
    cx.variant("inactive at odd 1", || {
        from_inactive_lane(cx, "odd 1", 6, "even 1")
    });
    cx.variant("inactive at even 1", || {
        from_inactive_lane(cx, "even 1", 5, "odd 1")
    });
    cx.variant("conditions", || conditions(cx));
    Ok(())
}

fn follow_lane_5(cx: &Cx, command: &str) -> Result<()> {
    let gdb = &mut start_on_lane(cx, 5)?;
    step_to(gdb, command, "first test")?;
    step_to(gdb, command, "odd 1")?;
    check_active(cx, gdb, "odd 1", ODD_LANES)?;
    step_to(gdb, command, "odd 2")?;
    check_active(cx, gdb, "odd 2", ODD_LANES)?;
    if has_code(gdb, "odd brace")? {
        step_to(gdb, command, "odd brace")?;
    } else {
        cx.untested(
            "it comes to odd brace",
            "the compiler gave the brace no code",
        );
    }
    step_to(gdb, command, "second test")?;
    step_to(gdb, command, "odd call")?;
    check_active(cx, gdb, "odd call", ODD_LANES)?;
    if command == "step" {
        step_to(gdb, command, "in outer")?;
        check_active(cx, gdb, "in outer", ODD_LANES)?;
        step_to(gdb, command, "in inner")?;
        check_active(cx, gdb, "in inner", ODD_LANES)?;
        let braces = ["inner's brace", "outer's brace"];
        step_past(gdb, command, &braces, "third test")?;
    } else {
        step_to(gdb, command, "third test")?;
    }
    meet_again(cx, gdb, command, 5, 119)
}

fn follow_lane_6(cx: &Cx, command: &str) -> Result<()> {
    let gdb = &mut start_on_lane(cx, 6)?;
    step_to(gdb, command, "first test")?;
    step_to(gdb, command, "even 1")?;
    check_active(cx, gdb, "even 1", EVEN_LANES)?;
    step_to(gdb, command, "even 2")?;
    check_active(cx, gdb, "even 2", EVEN_LANES)?;
    step_past(gdb, command, &["first test"], "second test")?;
    step_to(gdb, command, "even 3")?;
    check_active(cx, gdb, "even 3", EVEN_LANES)?;
    step_past(gdb, command, &["second test"], "third test")?;
    meet_again(cx, gdb, command, 6, 38)
}

/// Goes on from the third test, which all lanes fail.
fn meet_again(cx: &Cx, gdb: &mut Debugger, command: &str, lane: u32, result: i32) -> Result<()> {
    step_to(gdb, command, "everybody")?;
    step_past(gdb, command, &["third test"], "end")?;
    cx.check_eq("it stays selected", gdb.selected_lane()?.index, lane);
    gdb.check_int("it has its own result", "value", result)?;
    check_active(cx, gdb, "end", 0..32)?;
    gdb.continue_to_exit()
}

/// Without the support, a step goes wherever the wave goes, and AMD's compiler puts `else` first.
/// The setting is one of ROCgdb's maintenance commands, which nothing imitates.
fn follow_the_wave(cx: &Cx) -> Result<()> {
    cx.require(Need::AmdIsa)?;
    let gdb = &mut start_on_lane(cx, 5)?;
    gdb.quietly("maint set lane-divergence-support off")?;
    step_to(gdb, "next", "first test")?;
    step_to(gdb, "next", "even 1")?;
    step_to(gdb, "next", "even 2")?;
    step_past(gdb, "next", &["first test"], "odd 1")
}

fn start_on_lane(cx: &Cx, lane: u32) -> Result<Debugger> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("start"))?;
    gdb.select_lane(lane)?;
    Ok(gdb)
}

/// Sends `command` once, and checks that it ends on the line with this marker.
#[track_caller]
fn step_to(gdb: &mut Debugger, command: &str, place: &str) -> Result<()> {
    let stop = gdb.resume(command)?;
    gdb.check_at(format!("it comes to {place}"), &stop, place)
}

/// Like `step_to`, but it may stop once on each of the `detours` first. Some compilers go back to
/// the test on the way out of an `else`, and some stop at the end of a function.
#[track_caller]
fn step_past(gdb: &mut Debugger, command: &str, detours: &[&str], place: &str) -> Result<()> {
    let mut stop = gdb.resume(command)?;
    for detour in detours {
        if stop.line == Some(gdb.line_of(detour)?) {
            stop = gdb.resume(command)?;
        }
    }
    gdb.check_at(format!("it comes to {place}"), &stop, place)
}

/// clang gives a closing brace the jump that leaves its block, and other compilers do not.
fn has_code(gdb: &mut Debugger, place: &str) -> Result<bool> {
    let line = gdb.line_of(place)?;
    let reply = gdb.command(&format!("info line lane-execution.cpp:{line}"))?;
    Ok(reply.contains("starts at address"))
}

#[track_caller]
fn check_active(
    cx: &Cx,
    gdb: &mut Debugger,
    place: &str,
    lanes: impl IntoIterator<Item = u32>,
) -> Result<()> {
    let name = format!("the lanes that run with it at {place}");
    if cx.supports(Need::LockStep, &name) {
        cx.check_list(name, gdb.lane_numbers(Active)?, lanes);
    }
    Ok(())
}

fn in_a_call(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let stop = gdb.run_to(gpu_marker("in inner"))?;
    cx.check_lanes("only the odd lanes make the call", &stop, ODD_LANES);
    cx.check_eq(
        "the even lanes are inactive",
        gdb.lane_numbers(Inactive)?,
        EVEN_LANES,
    );
    cx.check("an inactive lane is flagged", gdb.select_lane(2)?.inactive);
    cx.check("an active lane is not", !gdb.select_lane(3)?.inactive);

    let frames = gdb.backtrace()?;
    cx.snapshot("backtrace", &gdb.last_transcript());
    let mut calls = frames.column(Frame::call);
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
