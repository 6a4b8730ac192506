//! Stepping follows the selected lane through branches, and conditions are tried on each lane.

use gdbcases::LaneFilter::{Active, Inactive};
use gdbcases::{Case, Cx, Debugger, Need, Result, Stop, marker};

pub const CASE: Case = Case::new("lane-execution", run)
    .summary("step and next across divergence, inactive lanes, and conditions on lanes")
    .needs(&[Need::Unoptimized]);

const ODD_PATH: &[&str] = &["odd 1", "odd 2", "odd call", "everybody", "end"];
const EVEN_PATH: &[&str] = &["even 1", "even 2", "even 3", "everybody", "end"];
const STATEMENTS: &[&str] = &[
    "odd 1",
    "odd 2",
    "even 1",
    "even 2",
    "odd call",
    "in outer",
    "in inner",
    "even 3",
    "nobody",
    "everybody",
    "end",
];
const MOST_STEPS: usize = 40;

fn run(cx: &Cx) -> Result<()> {
    let into_calls = [
        "odd 1",
        "odd 2",
        "odd call",
        "in outer",
        "in inner",
        "everybody",
        "end",
    ];
    for (command, lane, path) in [
        ("next", 5, ODD_PATH),
        ("next", 6, EVEN_PATH),
        ("step", 5, &into_calls),
        ("step", 6, EVEN_PATH),
    ] {
        cx.variant(format!("{command} on lane {lane}"), || {
            follow(cx, command, lane, path)
        });
    }
    cx.variant("in a call", || in_a_call(cx));
    for (place, inactive_lane, own_first) in [("odd 1", 6, "even 1"), ("even 1", 5, "odd 1")] {
        cx.variant(format!("inactive at {place}"), || {
            from_inactive_lane(cx, place, inactive_lane, own_first)
        });
    }
    cx.variant("conditions", || conditions(cx));
    Ok(())
}

fn lanes(parity: u32) -> Vec<u32> {
    (parity..32).step_by(2).collect()
}

fn statement_at(gdb: &Debugger, stop: &Stop) -> Option<&'static str> {
    STATEMENTS
        .iter()
        .copied()
        .find(|marker| gdb.line_of(marker).ok() == stop.line)
}

/// Compilers differ in which branch comes first, and in how often a step returns to a test or a
/// brace. They agree on the statements that one lane runs.
fn follow(cx: &Cx, command: &str, lane: u32, path: &[&str]) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("start"))?;
    gdb.select_lane(lane)?;
    let (mut visited, mut company) = (Vec::new(), Vec::new());
    for _ in 0..MOST_STEPS {
        let stop = gdb.resume(command)?;
        if let Some(statement) =
            statement_at(&gdb, &stop).filter(|statement| !visited.contains(statement))
        {
            visited.push(statement);
            company.push(gdb.lane_numbers(Active)?);
        }
        if visited.last() == Some(&"end") {
            break;
        }
    }
    cx.check_eq("the lane runs its own branches alone", &visited[..], path);
    cx.check_eq(
        "it stays selected",
        gdb.focus()?.lane.map(|id| id.index),
        Some(lane),
    );
    cx.check_eq(
        "it has its own result",
        gdb.print_int("value")?,
        if lane % 2 == 1 { 119 } else { 38 },
    );
    cx.needing(Need::LockStep, "the lanes part and meet again", || {
        cx.check_eq(
            "the lanes of its parity run with it",
            company.first(),
            Some(&lanes(lane % 2)),
        );
        cx.check_eq(
            "the lanes meet again",
            company.last(),
            Some(&(0..32).collect()),
        );
        Ok(())
    })?;
    gdb.continue_to_exit()
}

fn in_a_call(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    cx.check_eq(
        "only the odd lanes make the call",
        gdb.run_to(marker("in inner"))?.lanes,
        lanes(1),
    );
    cx.check_eq(
        "the even lanes are inactive",
        gdb.lane_numbers(Inactive)?,
        lanes(0),
    );
    cx.check("an inactive lane is flagged", gdb.select_lane(2)?.inactive);
    cx.check("an active lane is not", !gdb.select_lane(3)?.inactive);
    let frames = gdb.backtrace()?;
    cx.snapshot("backtrace", &gdb.last_transcript());
    let calls: Vec<_> = frames
        .iter()
        .map(|frame| {
            (
                frame.function.as_str(),
                frame.argument("value").or(frame.argument("item")),
            )
        })
        .collect();
    cx.check_eq(
        "the backtrace is the lane's",
        calls,
        [
            ("inner", Some("8")),
            ("outer", Some("8")),
            ("branch", Some("3")),
            ("kernel", None),
        ],
    );
    Ok(())
}

fn from_inactive_lane(cx: &Cx, place: &str, lane: u32, own_first: &str) -> Result<()> {
    cx.require(Need::LockStep)?;
    let mut gdb = cx.debug()?;
    gdb.run_to(marker(place))?;
    let focus = gdb.select_lane(lane)?;
    let line = focus.frame.and_then(|frame| frame.line);
    cx.check_eq(
        "it is inactive, and shows the wave's line",
        (focus.inactive, line),
        (true, Some(gdb.line_of(place)?)),
    );
    let has_had_its_turn = gdb.print_int("value")? != lane.into();

    let stop = gdb.resume("step")?;
    cx.check(
        "a step ends where it is active again",
        gdb.lane_numbers(Active)?.contains(&lane),
    );
    if has_had_its_turn {
        cx.check_that("a step goes on to its next statement", stop.line, |line| {
            *line >= gdb.line_of("first test").ok()
        });
    } else {
        gdb.check_at("a step goes on to its next statement", &stop, own_first)?;
    }
    Ok(())
}

fn conditions(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("start"))?;
    gdb.break_if(marker("odd 1"), "item == 6")?;
    gdb.break_if(marker("even 1"), "item == 6")?;
    let stop = gdb.resume("continue")?;
    gdb.check_at(
        "a condition is not tried on an inactive lane",
        &stop,
        "even 1",
    )?;
    cx.check_eq("only the lane that meets it is named", stop.lanes, [6]);
    cx.check_eq("that lane is selected", gdb.print_int("item")?, 6);
    gdb.delete_breakpoints()?;
    cx.check_eq(
        "every lane that meets it is named",
        gdb.run_to_if(marker("odd call"), "item > 24")?.lanes,
        [25, 27, 29, 31],
    );
    cx.needing(Need::RocgdbWording, "$_lane in a condition", || {
        cx.check_eq(
            "$_lane in a condition",
            gdb.run_to_if(marker("end"), "$_lane > 0 && $_lane != 9")?
                .lanes,
            (1..9).chain(10..32).collect::<Vec<_>>(),
        );
        Ok(())
    })?;
    gdb.continue_to_exit()
}
