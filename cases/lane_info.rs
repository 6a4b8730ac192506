//! The lane commands, on a work-group of 64 + 5 work-items whose even ones sleep in `bar`.
//!
//! `gdb.lanes(Used)` sends `info lanes`, and `All`, `Active` and `Inactive` add the option of that
//! name. `check_on_lanes` sends `lane apply all print`, with the same options. `states()` is the
//! table's `Id` and `State` columns: `0A 1I 5-63U` has lane 0 active, 1 inactive and 5 to 63 unused.
//!
//! It leaves out optimised builds, in which only ROCgdb could make these checks.

use gdbcases::LaneFilter::{Active, All, Inactive, Used};
use gdbcases::{
    Case, Cx, Debugger, Lane, LaneFilter, LaneState, LaneTable, Need, Required, Result, Rows,
    Table, gpu_marker,
};

pub const CASE: Case = Case::new("lane-info", run)
    .summary("info lanes, lane, lane apply and thread find, stopped and running")
    .needs(&[Need::Lanes, Need::DeviceVariables]);

const GROUP: [u32; 3] = [0, 0, 0];
const ITEMS: u32 = 64 + 5;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let stop = gdb.run_to_if(gpu_marker("asleep"), "item >= 64")?;
    cx.check_stop("the partial wave stops in bar", &stop, "bar");
    cx.check_lanes("the even lanes stop in bar", &stop, [0, 2, 4]);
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
    cx.check_eq("five lanes are listed", lanes.states(), "0A 1I 2A 3I 4A");
    cx.snapshot("partial wave", &gdb.last_transcript());
    cx.check_eq("lane 0 is selected", lanes.starred(), [0]);
    cx.check_eq("the active lanes", gdb.lanes(Active)?.ids(), [0, 2, 4]);
    cx.check_eq("the inactive lanes", gdb.lanes(Inactive)?.ids(), [1, 3]);

    // `lane apply all -active print item`, and the same for `tenfold`.
    let name = "each active lane has its own argument";
    gdb.check_on_lanes(name, Active, "item", [0, 2, 4], |lane| 64 + lane)?;
    let name = "each active lane has its own local";
    gdb.check_on_lanes(name, Active, "tenfold", [0, 2, 4], |lane| 640 + 10 * lane)?;

    if cx.supports(Need::RocgdbWording, "unused lanes and frames") {
        unused_lanes(cx, gdb)?;
        table_options(gdb)?;
    }
    Ok(())
}

fn unused_lanes(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let lanes = gdb.lanes(All)?;
    let states = format!("0A 1I 2A 3I 4A 5-{}U", cx.wave_size() - 1);
    cx.check_eq("-all adds every unused lane", lanes.states(), states);
    cx.snapshot_by_wave_size("partial wave, all lanes", &gdb.last_transcript());

    let calls = lanes
        .such_that(|lane| lane.state == LaneState::Active)
        .column(Lane::call);
    cx.check_eq(
        "each active lane's frame",
        calls,
        ["bar (item=64)", "bar (item=66)", "bar (item=68)"],
    );
    cx.check_each("only an active lane has a frame", &lanes, |lane| {
        lane.frame.is_some() == (lane.state == LaneState::Active)
    });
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

#[rustfmt::skip]
fn bad_input(gdb: &mut Debugger) -> Result<()> {
    let mut refuses = |command: &str, message: &str| {
        gdb.check_reply(format!("refuses {command}"), command, message)
    };
    refuses("info lanes -1",              "Unrecognized option at: -1")?;
    refuses("info lanes 64",              "No lanes match '64'.")?;
    refuses("info lanes 2-1",             "inverted range")?;
    refuses("lane -1",                    "Lane -1 does not exist on this thread.")?;
    refuses("lane 64",                    "Lane 64 does not exist on this thread.")?;
    refuses("lane apply -1 print 1",      "negative value")?;
    refuses("lane apply",                 "Please specify a lane ID list")?;
    refuses("lane apply 1",               "Please specify a command following the lane ID list")?;
    refuses("lane apply all",             "Please specify a command at the end of 'lane apply all'")?;
    refuses("lane apply 1 -c -s print 1", "lane apply: -c and -s are mutually exclusive")
}

fn selecting(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let focus = gdb.select_lane(1)?;
    let lane = focus.lane.required("a selected lane")?;
    cx.check_eq("lane 1 is selected", lane.index, 1);
    cx.check_eq("lane 1 has its work-item", lane.work_item, Some([65, 0, 0]));
    cx.check(
        "lane 1 draws a warning, since it is inactive",
        focus.inactive,
    );
    gdb.check_int("$_lane follows lane 1", "$_lane", 1)?;

    let focus = gdb.select_lane(2)?;
    let lane = focus.lane.required("a selected lane")?;
    cx.check_eq("lane 2 is selected", lane.index, 2);
    cx.check_eq("lane 2 has its work-item", lane.work_item, Some([66, 0, 0]));
    cx.check("lane 2 draws no warning", !focus.inactive);
    gdb.check_int("$_lane follows lane 2", "$_lane", 2)?;
    gdb.check_int("the selected lane's value is printed", "tenfold", 660)?;

    gdb.snapshot(
        "selecting a lane",
        ["lane 4", "lane", "thread", "backtrace", "lane 0"],
    )
}

fn applying(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    // `lane apply all print $_lane`, and the same with `-all`, `-active` and `-inactive`.
    check_visits(gdb, "lane apply visits used lanes", Used, [0, 1, 2, 3, 4])?;
    check_visits(gdb, "lane apply visits all lanes", All, 0..cx.wave_size())?;
    check_visits(gdb, "lane apply visits active lanes", Active, [0, 2, 4])?;
    check_visits(gdb, "lane apply visits inactive lanes", Inactive, [1, 3])?;
    gdb.check_int("lane apply restores the selection", "$_lane", 0)?;

    gdb.check_reply(
        "lane apply -inactive skips lane 2",
        "lane apply 2 -inactive print $_lane",
        "",
    )?;
    gdb.check(
        "lane apply -active takes lane 2",
        "lane apply 2 -active print $_lane",
        r"\A\nLane 2 \(.* [\d:]+/2 .*\):\n\$\d+ = 2\n\z",
    )?;
    gdb.check_reply(
        "lane apply -active skips lane 3",
        "lane apply 3 -active print $_lane",
        "",
    )?;
    gdb.check(
        "lane apply -inactive takes lane 3",
        "lane apply 3 -inactive print $_lane",
        r"\A\nLane 3 \(.* [\d:]+/3 .*\):\n\$\d+ = 3\n\z",
    )?;
    gdb.snapshot(
        "lane apply",
        [
            "lane apply 4 0 print tenfold",
            "lane apply all -active -q print item",
        ],
    )?;

    let command = "lane apply 0 2 -c print nothing";
    let errors = gdb.reply_to(command)?;
    let count = errors.matches("No symbol").count();
    cx.check_eq("lane apply -c goes on after an error", count, 2);
    cx.snapshot(
        "lane apply with errors",
        &format!("(gdb) {command}\n{errors}"),
    );
    gdb.check_reply(
        "lane apply -s hides errors",
        "lane apply 0 2 -s print nothing",
        "",
    )
}

/// Checks that just these lanes are visited, and that each prints its own number.
#[track_caller]
fn check_visits(
    gdb: &mut Debugger,
    name: &str,
    filter: LaneFilter,
    lanes: impl IntoIterator<Item = u32>,
) -> Result<()> {
    gdb.check_on_lanes(name, filter, "$_lane", lanes, |lane| lane)
}

fn counting(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let hosts = gdb.host_threads()?;
    cx.check("there are host threads", !hosts.is_empty());
    let counts = gdb.command("thread apply all -q print $_lane_count")?;
    let zeros = counts.matches(" = 0\n").count();
    cx.check_eq("$_lane_count is 0 on each host thread", zeros, hosts.len());

    for wave in gdb.waves()? {
        let index = wave.index().required("a wave's index")?;
        gdb.check(
            format!("$_lane_count counts the used lanes of wave {index}"),
            &format!("thread apply {} -q print $_lane_count", wave.id),
            &format!(r"\A\$\d+ = {}\n\z", items_of_wave(cx, index).len()),
        )?;
    }
    Ok(())
}

fn finding(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let hits = gdb.command("thread find AMDGPU Lane")?;
    cx.check_eq(
        "thread find finds every used lane",
        hits.matches(", lane ").count(),
        ITEMS as usize,
    );
    gdb.check(
        "thread find finds one work-item",
        r"thread find AMDGPU Lane .*\[0,0,0\]",
        r"\AThread \d+, lane 0 has target id '.* [\d:]+/0 \(0,0,0\)\[0,0,0\]'\n\z",
    )?;
    gdb.snapshot(
        "thread find",
        [r"thread find \[6[4-9],0,0\]", "thread find AMDGPU Wave"],
    )
}

/// The other waves may be anywhere, so their lanes' states are not predicted.
fn every_wave(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let waves = gdb.waves()?;
    cx.check_each("each wave is in the work-group", &waves, |wave| {
        wave.group() == Some(GROUP)
    });
    let mut indexes = Vec::new();
    for wave in waves {
        let index = wave.index().required("a wave's index")?;
        gdb.select_thread(wave.id)?;
        cx.prefixed(format!("wave {index}"), || one_wave(cx, gdb, index))?;
        indexes.push(index);
    }
    cx.check_list(
        "the work-group has all its waves",
        indexes,
        0..=last_wave(cx),
    );
    Ok(())
}

fn one_wave(cx: &Cx, gdb: &mut Debugger, index: u32) -> Result<()> {
    let items = items_of_wave(cx, index);
    let lanes = gdb.lanes(Used)?;
    let numbers = 0..items.end - items.start;
    cx.check_list("there is a lane for each work-item", lanes.ids(), numbers);
    cx.check_each("each target id names its lane", &lanes, |lane| {
        lane.id.index == lane.index
    });
    cx.check_each("each target id names the work-group", &lanes, |lane| {
        lane.id.wave.group == Some(GROUP)
    });
    cx.check_each("lanes follow the work-items", &lanes, |lane| {
        lane.id.work_item == Some([items.start + lane.index, 0, 0])
    });
    cx.check_each("every lane is active or inactive", &lanes, |lane| {
        matches!(lane.state, LaneState::Active | LaneState::Inactive)
    });
    Ok(())
}

fn running(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.select_wave(GROUP, last_wave(cx))?;
    gdb.in_background("continue")?;
    if cx.supports(Need::RocgdbWording, "lanes of a running wave") {
        cx.check_eq("five lanes run", gdb.lanes(Used)?.states(), "0-4R");
        cx.snapshot("running wave", &gdb.last_transcript());

        let lanes = gdb.lanes(All)?;
        let states = format!("0-4R 5-{}U", cx.wave_size() - 1);
        cx.check_eq("-all adds the unused ones", lanes.states(), states);
        cx.check_each("every frame reads (running)", &lanes, |lane| {
            lane.frame_text == "(running)"
        });
    }
    cx.check_signal("interrupt reports SIGINT", &gdb.interrupt()?, "SIGINT");
    gdb.select_wave(GROUP, last_wave(cx))?;
    cx.check_eq(
        "the partial wave can be selected again",
        gdb.lanes(Used)?.ids(),
        [0, 1, 2, 3, 4],
    );
    Ok(())
}

fn full_wave(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let size = cx.wave_size();
    let stop = gdb.run_to_if(gpu_marker("asleep"), &format!("item < {size}"))?;
    cx.check_lanes("the even lanes hit the breakpoint", &stop, even_lanes(cx));

    let lanes = gdb.lanes(Used)?;
    cx.check_list("every lane is listed", lanes.ids(), 0..size);
    let active = lanes.in_state(LaneState::Active);
    cx.check_list("the even lanes are active", active, even_lanes(cx));
    let inactive = lanes.in_state(LaneState::Inactive);
    cx.check_list("the odd lanes are inactive", inactive, odd_lanes(cx));
    cx.snapshot_by_wave_size("full wave", &gdb.last_transcript());

    let name = "each active lane has its own local";
    gdb.check_on_lanes(name, Active, "tenfold", even_lanes(cx), |lane| 10 * lane)
}

fn even_lanes(cx: &Cx) -> Vec<u32> {
    (0..cx.wave_size()).step_by(2).collect()
}

fn odd_lanes(cx: &Cx) -> Vec<u32> {
    (1..cx.wave_size()).step_by(2).collect()
}

/// The index of the partial wave.
fn last_wave(cx: &Cx) -> u32 {
    ITEMS / cx.wave_size()
}

fn items_of_wave(cx: &Cx, index: u32) -> std::ops::Range<u32> {
    let first = index * cx.wave_size();
    first..ITEMS.min(first + cx.wave_size())
}
