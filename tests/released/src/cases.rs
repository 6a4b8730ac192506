//! Cases that pass on `sim` under the release, so that its verbs keep their meaning.

use std::time::Duration;

use gdbcases::{
    Case, Cx, Error, Exit, Gpus, LaneFilter, LaneState, Need, Program, Result, StopReason, marker,
};

pub const ALL: &[Case] = &[
    Case::new("lanes", lanes)
        .summary("Lanes, values and stepping")
        .programs(programs)
        .needs(&[Need::Unoptimized, Need::RocgdbWording])
        .gpus(Gpus::Exactly(1))
        .time_limit(Duration::from_secs(600)),
    Case::new("dialogue", dialogue).programs(programs),
    Case::new("machine-interface", machine_interface).programs(programs),
    Case::new("no-debugger", no_debugger).programs(programs),
];

fn programs() -> Vec<Program> {
    vec![Program::new("odd-lanes.cpp").define("SCALE", 10)]
}

fn lanes(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let stop = gdb.run_to_wave(marker("odd lanes only"), [0, 0, 0], 0)?;
    gdb.check_at("it stops at the marker", &stop, "odd lanes only")?;
    cx.check_eq("in the kernel", stop.function(), "odd_lanes");
    cx.check_eq("the odd lanes hit it", stop.lanes, [1, 3]);
    cx.check_eq(
        "the others are inactive",
        gdb.lane_numbers(LaneFilter::Inactive)?,
        [0, 2],
    );
    let lanes = gdb.lanes(LaneFilter::All)?;
    cx.check_eq("a row for each lane", lanes.len(), cx.wave_size() as usize);
    cx.check_eq("lane 4 is unused", lanes[4].state, LaneState::Unused);
    cx.check_eq(
        "each has its value",
        gdb.ints_on_lanes(LaneFilter::Active, "value")?,
        [(1, 10), (3, 30)],
    );

    let focus = gdb.select_lane(3)?;
    cx.check_eq(
        "lane 3 is selected",
        focus.lane.map(|lane| lane.index),
        Some(3),
    );
    let sample = gdb.print("sample")?;
    cx.check_eq("an array", sample.field("counts")?.ints()?, [1, 2, 3]);
    cx.check_eq("a float", sample.field("ratio")?.float()?, 0.5);
    cx.snapshot("values", &gdb.transcript(&["print value", "print sample"])?);

    cx.check_eq("one wave", gdb.waves()?.len(), 1);
    cx.check_eq("one work-group", gdb.dispatches()?[0].workgroup, [4, 1, 1]);
    cx.check(
        "a current agent",
        gdb.agents()?.iter().any(|agent| agent.current),
    );
    cx.check(
        "a current queue",
        gdb.queues()?.iter().any(|queue| queue.current),
    );

    gdb.run_to("twice")?;
    let frames = gdb.backtrace()?;
    cx.check_eq("the caller", &frames[1].function, "odd_lanes");
    gdb.select_lane(3)?;
    cx.check_eq("the argument", gdb.print_int("number")?, 30);
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}

fn dialogue(cx: &Cx) -> Result<()> {
    cx.in_both_stop_modes(|non_stop| {
        let launch = cx.launch(&cx.executable()?).arg("this");
        let mut gdb = launch.non_stop(non_stop).debug()?;
        gdb.quietly("set $answer = 42")?;
        gdb.block("define answer", &["output $answer"])?;
        gdb.check_reply("a whole reply", "answer", "42")?;
        let groups = gdb.check("a pattern", "print $answer + 1", r"= (\d+)")?;
        cx.check_that("its groups", groups, |groups| {
            groups.iter().flatten().any(|group| group == "43")
        });
        let refusal = gdb.print("no_such_name");
        cx.check(
            "a refusal is an error",
            matches!(refusal, Err(Error::Unexpected { .. })),
        );

        let breakpoint = gdb.break_once("main")?;
        let stop = gdb.resume("run")?;
        cx.check_eq(
            "the reason",
            stop.reason,
            StopReason::Breakpoint(breakpoint.number),
        );
        cx.check_eq("a string", gdb.print("argv[1]")?.string()?, "this");
        cx.check_match("a question", &gdb.ask("kill")?, "Kill the program");
        gdb.answer(false)?;

        gdb.in_background("continue")?;
        let end = gdb.wait_for_stop()?;
        cx.check_eq("it exits", end.reason, StopReason::Exited(Exit::Code(0)));
        cx.check_match("its output", &gdb.program_output()?, "done with this");
        cx.check_eq("the debugger quits", gdb.quit()?.1, Exit::Code(0));
        Ok(())
    });
    Ok(())
}

fn machine_interface(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch(&cx.executable()?).debug_mi()?;
    cx.check_eq(
        "a refusal",
        gdb.command("-no-such-command")?.result.class,
        "^error",
    );
    gdb.break_at(marker("together again"))?;
    let hit = gdb.resume("-exec-run")?;
    cx.check_eq("the reason", hit["reason"].text(), Some("breakpoint-hit"));
    let line = gdb.line_of("together again")?.to_string();
    cx.check_eq("the line", hit["frame"]["line"].text(), Some(line.as_str()));
    let groups = gdb.query("-list-thread-groups")?;
    cx.check_eq("one inferior", groups["groups"].items().count(), 1);
    cx.check_eq("its id", groups["groups"][0]["id"].text(), Some("i1"));
    Ok(())
}

fn no_debugger(cx: &Cx) -> Result<()> {
    let executable = cx.build(&programs()[0])?;
    cx.check("the program is built", executable.path().is_file());
    cx.check("the case has a folder", cx.folder().is_dir());
    cx.prefixed("alone", || {
        let mut process = cx.launch(&executable).arg("that").spawn()?;
        process.wait_for_line("done with that")?;
        cx.check_eq("it exits", process.wait()?, Exit::Code(0));
        Ok(())
    })?;
    cx.xfail(&["*"], "an expected failure passes the case")
        .check("excused", false);
    Ok(())
}
