//! The lane commands, on a work-group of 64 + 5 work-items whose even ones sleep in `bar`.

use gdbcases::LaneFilter::{Active, All, Inactive, Used};
use gdbcases::{Case, Cx, Debugger, Lane, LaneState, Need, Result, StopReason, marker};

pub const CASE: Case = Case::new("lane-info", run)
    .summary("info lanes, lane, lane apply and thread find, stopped and running");

const GROUP: [u32; 3] = [0, 0, 0];
const ITEMS: u32 = 64 + 5;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let partial = 64 / cx.wave_size();

    let stop = gdb.run_to_wave(marker("asleep"), GROUP, partial)?;
    cx.check_eq(
        "the even lanes stop in bar",
        (stop.function(), &stop.lanes[..]),
        ("bar", &[0, 2, 4][..]),
    );
    cx.prefixed("partial wave", || partial_wave(cx, &mut gdb))?;
    cx.needing(Need::RocgdbWording, "ROCgdb's lane commands", || {
        bad_input(&mut gdb)?;
        selecting(cx, &mut gdb)?;
        applying(cx, &mut gdb)?;
        counting(cx, &mut gdb)?;
        finding(cx, &mut gdb)
    })?;
    every_wave(cx, &mut gdb)?;

    gdb.select_wave(GROUP, partial)?;
    cx.prefixed("running", || running(cx, &mut gdb, partial))?;
    cx.prefixed("full wave", || full_wave(cx, &mut gdb))
}

fn states(lanes: &[Lane]) -> Vec<(u32, LaneState)> {
    lanes.iter().map(|lane| (lane.index, lane.state)).collect()
}

/// In a wave that has `used` work-items and stands in `bar`.
fn expected_states(used: u32, listed: u32) -> Vec<(u32, LaneState)> {
    let state = |lane| match lane % 2 {
        _ if lane >= used => LaneState::Unused,
        0 => LaneState::Active,
        _ => LaneState::Inactive,
    };
    (0..listed).map(|lane| (lane, state(lane))).collect()
}

fn partial_wave(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let lanes = gdb.lanes(Used)?;
    cx.check_eq(
        "five lanes are listed",
        states(&lanes),
        expected_states(5, 5),
    );
    cx.snapshot("partial wave", &gdb.last_transcript());
    let selected: Vec<u32> = lanes
        .iter()
        .filter(|lane| lane.current)
        .map(|lane| lane.index)
        .collect();
    cx.check_eq("lane 0 is selected", selected, [0]);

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

    cx.needing(Need::RocgdbWording, "unused lanes and frames", || {
        let all = gdb.lanes(All)?;
        cx.check_eq(
            "-all adds every unused lane",
            states(&all),
            expected_states(5, cx.wave_size()),
        );
        cx.snapshot_by_wave_size("partial wave, all lanes", &gdb.last_transcript());
        let shown = |lane: &Lane| match &lane.frame {
            Some(frame) => format!(
                "{} {}",
                frame.function,
                frame.argument("item").unwrap_or("")
            ),
            None => lane.frame_text.clone(),
        };
        let mut frames = vec!["bar 64", "(inactive)", "bar 66", "(inactive)", "bar 68"];
        frames.resize(cx.wave_size() as usize, "(unused)");
        cx.check_eq(
            "each lane's frame",
            all.iter().map(shown).collect::<Vec<_>>(),
            frames,
        );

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
        let options = [
            "info lanes -active",
            "info lanes -inactive",
            "info lanes 3 0-1",
            "info lanes -all 4-5",
        ];
        cx.snapshot("options", &gdb.transcript(&options)?);
        Ok(())
    })
}

fn bad_input(gdb: &mut Debugger) -> Result<()> {
    let refusals = [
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
    ];
    refusals.iter().try_for_each(|(command, message)| {
        gdb.check_reply(format!("refuses {command}"), command, message)
    })
}

fn selecting(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for (lane, inactive) in [(1, true), (2, false)] {
        let focus = gdb.select_lane(lane)?;
        let place = focus.lane.map(|id| (id.index, id.work_item));
        cx.check_eq(
            format!("lane {lane} is selected"),
            place,
            Some((lane, Some([64 + lane, 0, 0]))),
        );
        cx.check_eq(
            format!("lane {lane} draws a warning only if it is inactive"),
            focus.inactive,
            inactive,
        );
        cx.check_eq(
            format!("$_lane follows lane {lane}"),
            gdb.print_int("$_lane")?,
            lane.into(),
        );
    }
    cx.check_eq(
        "the selected lane's value is printed",
        gdb.print_int("tenfold")?,
        660,
    );
    cx.snapshot(
        "selecting a lane",
        &gdb.transcript(&["lane 4", "lane", "thread", "backtrace", "lane 0"])?,
    );
    Ok(())
}

fn applying(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let visits = [
        (Used, vec![0, 1, 2, 3, 4]),
        (All, (0..cx.wave_size()).collect()),
        (Active, vec![0, 2, 4]),
        (Inactive, vec![1, 3]),
    ];
    for (filter, lanes) in visits {
        // The first number is the heading's, and the second is what the command printed.
        let expected: Vec<(u32, i128)> =
            lanes.into_iter().map(|lane| (lane, lane.into())).collect();
        cx.check_eq(
            format!("lane apply visits {filter:?} lanes"),
            gdb.ints_on_lanes(filter, "$_lane")?,
            expected,
        );
    }
    cx.check_eq(
        "lane apply restores the selection",
        gdb.print_int("$_lane")?,
        0,
    );
    for (lane, own, other) in [(2, "-active", "-inactive"), (3, "-inactive", "-active")] {
        gdb.check_reply(
            format!("lane apply {other} skips lane {lane}"),
            &format!("lane apply {lane} {other} print $_lane"),
            "",
        )?;
        let reply =
            format!(r"\A\nLane {lane} \(AMDGPU Lane [\d:]+/{lane} .*\):\n\$\d+ = {lane}\n\z");
        gdb.check(
            format!("lane apply {own} takes lane {lane}"),
            &format!("lane apply {lane} {own} print $_lane"),
            &reply,
        )?;
    }
    let commands = [
        "lane apply 4 0 print tenfold",
        "lane apply all -active -q print item",
        "lane apply 0 2 -c print nothing",
        "lane apply 0 2 -s print nothing",
    ];
    cx.snapshot("lane apply", &gdb.transcript(&commands)?);
    Ok(())
}

fn counting(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let size = cx.wave_size();
    let threads = gdb.threads()?;
    let used = |index: u32| size.min(ITEMS - index * size);
    let expected: Vec<String> = threads
        .iter()
        .map(|thread| {
            thread
                .wave
                .and_then(|wave| wave.index)
                .map_or(0, used)
                .to_string()
        })
        .collect();
    let reply = gdb.command("thread apply all -ascending -q print $_lane_count")?;
    let counts: Vec<&str> = reply
        .lines()
        .filter_map(|line| Some(line.split_once(" = ")?.1))
        .collect();
    cx.check_eq(
        "$_lane_count counts used lanes, and is 0 on the host",
        counts,
        expected,
    );
    cx.check(
        "there are host threads",
        threads.iter().any(|thread| thread.wave.is_none()),
    );
    Ok(())
}

fn finding(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let hits = gdb.command("thread find AMDGPU Lane")?;
    cx.check_eq(
        "thread find finds every used lane",
        hits.lines().filter(|line| line.contains(", lane ")).count(),
        ITEMS as usize,
    );
    let one = r"\AThread \d+, lane 0 has target id 'AMDGPU Lane [\d:]+/0 \(0,0,0\)\[0,0,0\]'\n\z";
    gdb.check(
        "thread find finds one work-item",
        r"thread find AMDGPU Lane .*\[0,0,0\]",
        one,
    )?;
    cx.snapshot(
        "thread find",
        &gdb.transcript(&[r"thread find \[6[4-9],0,0\]", "thread find AMDGPU Wave"])?,
    );
    Ok(())
}

/// The other waves may be anywhere, so their lanes' states are not predicted.
fn every_wave(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let (size, waves) = (cx.wave_size(), gdb.waves()?);
    let places: Vec<_> = waves
        .iter()
        .filter_map(|thread| thread.wave)
        .map(|wave| (wave.group, wave.index))
        .collect();
    let expected: Vec<_> = (0..ITEMS.div_ceil(size))
        .map(|index| (Some(GROUP), Some(index)))
        .collect();
    cx.check_eq("the work-group has all its waves", places, expected);
    for (thread, index) in waves.iter().zip(0..) {
        gdb.select_thread(thread.id)?;
        let lanes = gdb.lanes(Used)?;
        let ids: Vec<_> = lanes
            .iter()
            .map(|lane| {
                (
                    lane.index,
                    lane.id.index,
                    lane.id.wave.group,
                    lane.id.work_item,
                )
            })
            .collect();
        let items = index * size..ITEMS.min((index + 1) * size);
        let expected: Vec<_> = items
            .map(|item| (item % size, item % size, Some(GROUP), Some([item, 0, 0])))
            .collect();
        cx.check_eq(
            format!("wave {index}: lanes follow the work-items"),
            ids,
            expected,
        );
        cx.check_that(
            format!("wave {index}: every lane is active or inactive"),
            states(&lanes),
            |states| {
                states
                    .iter()
                    .all(|(_, state)| matches!(state, LaneState::Active | LaneState::Inactive))
            },
        );
    }
    Ok(())
}

fn running(cx: &Cx, gdb: &mut Debugger, partial: u32) -> Result<()> {
    gdb.in_background("continue")?;
    cx.needing(Need::RocgdbWording, "lanes of a running wave", || {
        let row = |lane: Lane| (lane.index, lane.state, lane.frame_text);
        let expected = |count| -> Vec<_> {
            (0..count)
                .map(|lane| {
                    (
                        lane,
                        if lane < 5 {
                            LaneState::Running
                        } else {
                            LaneState::Unused
                        },
                        "(running)".to_owned(),
                    )
                })
                .collect()
        };
        cx.check_eq(
            "five lanes run",
            gdb.lanes(Used)?.into_iter().map(row).collect::<Vec<_>>(),
            expected(5),
        );
        cx.snapshot("running wave", &gdb.last_transcript());
        cx.check_eq(
            "-all adds the unused ones",
            gdb.lanes(All)?.into_iter().map(row).collect::<Vec<_>>(),
            expected(cx.wave_size()),
        );
        Ok(())
    })?;
    cx.check_eq(
        "interrupt reports SIGINT",
        gdb.interrupt()?.reason,
        StopReason::Signal("SIGINT".into()),
    );
    gdb.select_wave(GROUP, partial)?;
    cx.check_eq(
        "the partial wave can be selected again",
        gdb.lane_numbers(Used)?,
        [0, 1, 2, 3, 4],
    );
    Ok(())
}

fn full_wave(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let size = cx.wave_size();
    let even: Vec<u32> = (0..size).step_by(2).collect();
    cx.check_eq(
        "the even lanes hit the breakpoint",
        gdb.run_to_wave(marker("asleep"), GROUP, 0)?.lanes,
        &even[..],
    );
    cx.check_eq(
        "every lane is listed",
        states(&gdb.lanes(Used)?),
        expected_states(size, size),
    );
    cx.snapshot_by_wave_size("full wave", &gdb.last_transcript());
    let tenfold: Vec<(u32, i128)> = even
        .iter()
        .map(|&lane| (lane, i128::from(lane) * 10))
        .collect();
    cx.check_eq(
        "each active lane has its own local",
        gdb.ints_on_lanes(Active, "tenfold")?,
        tenfold,
    );
    Ok(())
}
