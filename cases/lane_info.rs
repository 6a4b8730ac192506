//! The lane commands, on a work-group of 64 + 5 work-items whose even ones sleep in `bar`.

use gdbcases::LaneFilter::{Active, All, Inactive, Used};
use gdbcases::{Case, Cx, Debugger, Lane, LaneState, Need, Required, Result, Table, gpu_marker};

pub const CASE: Case = Case::new("lane-info", run)
    .summary("info lanes, lane, lane apply and thread find, stopped and running")
    .needs(&[Need::Lanes, Need::Unoptimized]);

const GROUP: [u32; 3] = [0, 0, 0];
const ITEMS: u32 = 64 + 5;
/// What `thread find` looks for in a lane's target id, as a regular expression.
const LANE_WORDS: &str = "AMDGPU Lane";
/// What the debugger prints in place of a frame is left to the snapshots.
const NO_FRAME: &str = "no frame";

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let stop = gdb.run_to_if(gpu_marker("asleep"), "item >= 64")?;
    cx.check_eq(
        "the even lanes stop in bar",
        (stop.function(), stop.lanes.clone()),
        ("bar", vec![0, 2, 4]),
    );
    cx.prefixed("partial wave", || partial_wave(cx, &mut gdb))?;
    if cx.supports(Need::RocgdbWording, "ROCgdb's lane commands") {
        bad_input(&mut gdb)?;
        selecting(cx, &mut gdb)?;
        applying(cx, &mut gdb)?;
        counting(cx, &mut gdb)?;
        finding(cx, &mut gdb)?;
    }
    every_wave(cx, &mut gdb)?;
    cx.prefixed("running", || running(cx, &mut gdb))?;
    cx.prefixed("full wave", || full_wave(cx, &mut gdb))
}

fn partial_wave(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let lanes = gdb.lanes(Used)?;
    cx.check_eq("five lanes are listed", states(&lanes), "0A 1I 2A 3I 4A");
    cx.snapshot("partial wave", &gdb.last_transcript());
    cx.check_eq("lane 0 is selected", lanes.starred(), [0]);
    cx.check_eq("the active lanes", gdb.lane_numbers(Active)?, [0, 2, 4]);
    cx.check_eq("the inactive lanes", gdb.lane_numbers(Inactive)?, [1, 3]);
    cx.check_eq(
        "each active lane has its own argument",
        gdb.ints_on_lanes(Active, "item")?,
        [(0, 64), (2, 66), (4, 68)],
    );
    cx.check_eq(
        "each active lane has its own local",
        gdb.ints_on_lanes(Active, "tenfold")?,
        [(0, 640), (2, 660), (4, 680)],
    );
    if cx.supports(Need::RocgdbWording, "unused lanes and frames") {
        unused_lanes(cx, gdb)?;
        table_options(gdb)?;
    }
    Ok(())
}

fn unused_lanes(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let mut expected_states = String::from("0A 1I 2A 3I 4A");
    let mut expected_frames = vec![
        "bar (item=64)",
        NO_FRAME,
        "bar (item=66)",
        NO_FRAME,
        "bar (item=68)",
    ];
    for lane in 5..cx.wave_size() {
        expected_states += &format!(" {lane}U");
        expected_frames.push(NO_FRAME);
    }
    let all = gdb.lanes(All)?;
    cx.check_eq("-all adds every unused lane", states(&all), expected_states);
    cx.snapshot_by_wave_size("partial wave, all lanes", &gdb.last_transcript());
    cx.check_eq("each lane's frame", frames(&all), expected_frames);
    Ok(())
}

fn table_options(gdb: &mut Debugger) -> Result<()> {
    gdb.check(
        "ids narrow the table",
        "info lanes 3 0-1 3",
        r"\A.*\n\* 0 .*\n  1 .*\n  3 .*\n\z",
    )?;
    gdb.check(
        "an unused lane is shown with -all",
        "info lanes -all 5",
        r"\A.*\n  5 +U .*\n\z",
    )?;
    gdb.check_reply(
        "an unused lane is hidden without -all",
        "info lanes 5",
        "No lanes match '5'.",
    )?;
    gdb.check_reply(
        "no lane is active and inactive",
        "info lanes -active -inactive",
        "No lanes.",
    )?;
    gdb.snapshot(
        "options",
        [
            "info lanes -active",
            "info lanes -inactive",
            "info lanes 3 0-1",
            "info lanes -all 4-5",
        ],
    )
}

fn bad_input(gdb: &mut Debugger) -> Result<()> {
    for (command, message) in [
        ("info lanes -1", "Unrecognized option at: -1"),
        ("info lanes 64", "No lanes match '64'."),
        ("info lanes 2-1", "inverted range"),
        ("lane -1", "Lane -1 does not exist on this thread."),
        ("lane 64", "Lane 64 does not exist on this thread."),
        ("lane apply -1 print 1", "negative value"),
        ("lane apply", "Please specify a lane ID list"),
        (
            "lane apply 1",
            "Please specify a command following the lane ID list",
        ),
        (
            "lane apply all",
            "Please specify a command at the end of 'lane apply all'",
        ),
        (
            "lane apply 1 -c -s print 1",
            "lane apply: -c and -s are mutually exclusive",
        ),
    ] {
        gdb.check_reply(format!("refuses {command}"), command, message)?;
    }
    Ok(())
}

fn selecting(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for lane in [1, 2] {
        let focus = gdb.select_lane(lane)?;
        let selected = focus.lane.required("a selected lane")?;
        cx.check_eq(
            format!("lane {lane} is selected"),
            (selected.index, selected.work_item),
            (lane, Some([64 + lane, 0, 0])),
        );
        cx.check_eq(
            format!("lane {lane} draws a warning only if it is inactive"),
            focus.inactive,
            lane % 2 == 1,
        );
        gdb.check_int(format!("$_lane follows lane {lane}"), "$_lane", lane)?;
    }
    gdb.check_int("the selected lane's value is printed", "tenfold", 660)?;
    gdb.snapshot(
        "selecting a lane",
        ["lane 4", "lane", "thread", "backtrace", "lane 0"],
    )
}

fn applying(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for (filter, lanes) in [
        (Used, vec![0, 1, 2, 3, 4]),
        (All, Vec::from_iter(0..cx.wave_size())),
        (Active, vec![0, 2, 4]),
        (Inactive, vec![1, 3]),
    ] {
        // The first number is the heading's, and the second is what the command printed.
        let mut expected = Vec::new();
        for lane in lanes {
            expected.push((lane, i128::from(lane)));
        }
        cx.check_eq(
            format!("lane apply visits {filter:?} lanes"),
            gdb.ints_on_lanes(filter, "$_lane")?,
            expected,
        );
    }
    gdb.check_int("lane apply restores the selection", "$_lane", 0)?;

    for (lane, own, other) in [(2, "-active", "-inactive"), (3, "-inactive", "-active")] {
        gdb.check_reply(
            format!("lane apply {other} skips lane {lane}"),
            &format!("lane apply {lane} {other} print $_lane"),
            "",
        )?;
        gdb.check(
            format!("lane apply {own} takes lane {lane}"),
            &format!("lane apply {lane} {own} print $_lane"),
            &format!(r"\A\nLane {lane} \(.* [\d:]+/{lane} .*\):\n\$\d+ = {lane}\n\z"),
        )?;
    }
    gdb.snapshot(
        "lane apply",
        [
            "lane apply 4 0 print tenfold",
            "lane apply all -active -q print item",
            "lane apply 0 2 -c print nothing",
            "lane apply 0 2 -s print nothing",
        ],
    )
}

fn counting(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let mut expected = String::new();
    let mut host_threads = 0;
    for thread in gdb.threads()? {
        let mut count = 0;
        if let Some(wave) = thread.wave {
            count = items_of_wave(cx, wave.index.required("a wave's index")?).len();
        } else {
            host_threads += 1;
        }
        expected += &format!(r"\$\d+ = {count}\n");
    }
    gdb.check(
        "$_lane_count counts used lanes, and is 0 on the host",
        "thread apply all -ascending -q print $_lane_count",
        &format!(r"\A{expected}\z"),
    )?;
    cx.check("there are host threads", host_threads > 0);
    Ok(())
}

fn finding(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let hits = gdb.command(&format!("thread find {LANE_WORDS}"))?;
    cx.check_eq(
        "thread find finds every used lane",
        hits.matches(", lane ").count(),
        ITEMS as usize,
    );
    gdb.check(
        "thread find finds one work-item",
        &format!(r"thread find {LANE_WORDS} .*\[0,0,0\]"),
        r"\AThread \d+, lane 0 has target id '.* [\d:]+/0 \(0,0,0\)\[0,0,0\]'\n\z",
    )?;
    gdb.snapshot(
        "thread find",
        [r"thread find \[6[4-9],0,0\]", "thread find AMDGPU Wave"],
    )
}

/// The other waves may be anywhere, so their lanes' states are not predicted.
fn every_wave(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let mut places = Vec::new();
    for thread in gdb.waves()? {
        let wave = thread.wave.required("a wave")?;
        let index = wave.index.required("a wave's index")?;
        places.push((wave.group, index));
        gdb.select_thread(thread.id)?;
        cx.prefixed(format!("wave {index}"), || one_wave(cx, gdb, index))?;
    }
    let mut expected = Vec::new();
    for index in 0..=last_wave(cx) {
        expected.push((Some(GROUP), index));
    }
    cx.check_eq("the work-group has all its waves", places, expected);
    Ok(())
}

fn one_wave(cx: &Cx, gdb: &mut Debugger, index: u32) -> Result<()> {
    let mut expected = Vec::new();
    for item in items_of_wave(cx, index) {
        let lane = item % cx.wave_size();
        expected.push((lane, lane, GROUP, [item, 0, 0]));
    }
    // Each row's number, and then the lane, the work-group and the work-item in its target id.
    let mut listed = Vec::new();
    let lanes = gdb.lanes(Used)?;
    for lane in &lanes {
        let group = lane.id.wave.group.required("a lane's work-group")?;
        let item = lane.id.work_item.required("a lane's work-item")?;
        listed.push((lane.index, lane.id.index, group, item));
    }
    cx.check_eq("lanes follow the work-items", listed, expected);
    cx.check_match(
        "every lane is active or inactive",
        &states(&lanes),
        r"\A(\d+[AI] ?)+\z",
    );
    Ok(())
}

fn running(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.select_wave(GROUP, last_wave(cx))?;
    gdb.in_background("continue")?;
    if cx.supports(Need::RocgdbWording, "lanes of a running wave") {
        let mut expected = String::from("0R 1R 2R 3R 4R");
        let used = gdb.lanes(Used)?;
        cx.check_eq("five lanes run", states(&used), expected.as_str());
        cx.snapshot("running wave", &gdb.last_transcript());

        for lane in 5..cx.wave_size() {
            expected += &format!(" {lane}U");
        }
        let all = gdb.lanes(All)?;
        cx.check_eq("-all adds the unused ones", states(&all), expected);
        cx.check_eq(
            "every frame reads (running)",
            Vec::from_iter(all.iter().map(|lane| &*lane.frame_text)),
            vec!["(running)"; cx.wave_size() as usize],
        );
    }
    let stop = gdb.interrupt()?;
    cx.check_signal("interrupt reports SIGINT", &stop, "SIGINT");
    gdb.select_wave(GROUP, last_wave(cx))?;
    cx.check_eq(
        "the partial wave can be selected again",
        gdb.lane_numbers(Used)?,
        [0, 1, 2, 3, 4],
    );
    Ok(())
}

fn full_wave(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let size = cx.wave_size();
    let mut even_lanes = Vec::new();
    let mut pairs = Vec::new();
    let mut tenfold = Vec::new();
    for lane in 0..size {
        if lane % 2 == 0 {
            even_lanes.push(lane);
            pairs.push(format!("{lane}A {}I", lane + 1));
            tenfold.push((lane, i128::from(lane * 10)));
        }
    }
    let stop = gdb.run_to_if(gpu_marker("asleep"), &format!("item < {size}"))?;
    cx.check_lanes("the even lanes hit the breakpoint", &stop, even_lanes);
    let lanes = gdb.lanes(Used)?;
    cx.check_eq("every lane is listed", states(&lanes), pairs.join(" "));
    cx.snapshot_by_wave_size("full wave", &gdb.last_transcript());
    cx.check_eq(
        "each active lane has its own local",
        gdb.ints_on_lanes(Active, "tenfold")?,
        tenfold,
    );
    Ok(())
}

/// The index of the partial wave.
fn last_wave(cx: &Cx) -> u32 {
    ITEMS / cx.wave_size()
}

fn items_of_wave(cx: &Cx, index: u32) -> std::ops::Range<u32> {
    let first = index * cx.wave_size();
    first..ITEMS.min(first + cx.wave_size())
}

/// The `Id` and `State` columns, as in `0A 1I 2U`.
fn states(lanes: &[Lane]) -> String {
    let mut rows = Vec::new();
    for lane in lanes {
        let letter = match lane.state {
            LaneState::Active => 'A',
            LaneState::Inactive => 'I',
            LaneState::Unused => 'U',
            LaneState::Running => 'R',
        };
        rows.push(format!("{}{letter}", lane.index));
    }
    rows.join(" ")
}

/// The `Frame` column, without addresses and lines.
fn frames(lanes: &[Lane]) -> Vec<String> {
    let mut rows = Vec::new();
    for lane in lanes {
        match &lane.frame {
            Some(frame) => rows.push(frame.call()),
            None => rows.push(NO_FRAME.into()),
        }
    }
    rows
}
