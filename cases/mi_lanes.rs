//! Lanes through GDB/MI.

use gdbcases::{Case, Cx, MiDebugger, MiRecord, Need, Program, Result, marker};

pub const CASE: Case = Case::new("mi-lanes", run)
    .summary("-lane-info, and lanes in MI's commands and records")
    .programs(|| vec![Program::new("lane-execution.cpp")])
    .needs(&[Need::RocgdbWording, Need::Unoptimized]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch(&cx.executable()?).debug_mi()?;
    check_refusal(
        cx,
        &mut gdb,
        "with no process",
        "-lane-info",
        "No thread selected.",
    )?;
    gdb.break_at(marker("even 1"))?;
    let hit = gdb.resume("-exec-run")?;
    let thread = hit["thread-id"].text().unwrap_or("0").to_owned();
    cx.check_eq(
        "a wave hits the breakpoint",
        (hit["reason"].text(), hit["frame"]["func"].text()),
        (Some("breakpoint-hit"), Some("branch")),
    );

    lane_info(cx, &mut gdb)?;
    gdb.query("lane 2")?;
    cx.check_eq(
        "a CLI command selects a lane",
        value(&mut gdb, "item")?,
        "2",
    );
    let step = gdb.resume("-exec-next")?;
    let line = gdb.line_of("even 2")?.to_string();
    cx.check_eq(
        "next ends on the next line",
        (step["reason"].text(), step["frame"]["line"].text()),
        (Some("end-stepping-range"), Some(&*line)),
    );
    cx.check_eq(
        "next follows the selected lane",
        (value(&mut gdb, "$_lane")?, value(&mut gdb, "value")?),
        ("2".into(), "5".into()),
    );

    cx.needing(
        Need::LanesInMi,
        "lanes in MI's own commands and records",
        || {
            let even: Vec<String> = (0..32).step_by(2).map(|lane| lane.to_string()).collect();
            cx.check_eq(
                "a hit names its lanes",
                (hit["hit-lanes"].text(), hit["lane-id"].text()),
                (Some(&*even.join(" ")), Some("0")),
            );
            cx.check_eq("a step names its lane", step["lane-id"].text(), Some("2"));
            selecting(cx, &mut gdb, &thread)?;
            variable_objects(cx, &mut gdb, &thread)
        },
    )
}

fn value(gdb: &mut MiDebugger, expression: &str) -> Result<String> {
    Ok(
        gdb.query(&format!("-data-evaluate-expression {expression}"))?["value"]
            .text()
            .unwrap_or("")
            .into(),
    )
}

fn check_refusal(
    cx: &Cx,
    gdb: &mut MiDebugger,
    name: &str,
    command: &str,
    message: &str,
) -> Result<()> {
    let result = gdb.command(command)?.result;
    cx.check_eq(
        format!("-lane-info is refused {name}"),
        (&*result.class, result["msg"].text()),
        ("^error", Some(message)),
    );
    Ok(())
}

fn lane_info(cx: &Cx, gdb: &mut MiDebugger) -> Result<()> {
    // Each lane's id, its state, and its frame's argument if it has a frame.
    let rows = |record: MiRecord| -> Vec<String> {
        let cells = |lane: &gdbcases::MiValue| {
            [
                &lane["id"],
                &lane["state"],
                &lane["frame"]["args"][0]["value"],
            ]
            .map(|cell| cell.text().unwrap_or("-"))
            .join(" ")
        };
        record["lanes"].items().map(cells).collect()
    };
    let all: Vec<String> = (0..32)
        .map(|lane| {
            if lane % 2 == 0 {
                format!("{lane} A {lane}")
            } else {
                format!("{lane} I -")
            }
        })
        .collect();
    cx.check_eq(
        "-lane-info lists every used lane",
        rows(gdb.query("-lane-info")?),
        all,
    );
    cx.check_eq(
        "-lane-info takes a lane",
        rows(gdb.query("-lane-info 1")?),
        ["1 I -"],
    );
    cx.check_eq(
        "-lane-info takes a list",
        rows(gdb.query("-lane-info \"0-1 4\"")?),
        ["0 A 0", "1 I -", "4 A 4"],
    );
    cx.check_match(
        "a row has its target id",
        gdb.query("-lane-info 4")?["lanes"][0]["target-id"]
            .text()
            .unwrap_or(""),
        r"^AMDGPU Lane .*/4 \(0,0,0\)\[4,0,0\]$",
    );
    check_refusal(
        cx,
        gdb,
        "a negative lane",
        "-lane-info -1",
        "negative value",
    )?;
    check_refusal(
        cx,
        gdb,
        "two arguments",
        "-lane-info 0-1 4",
        "Invalid MI command",
    )
}

fn selecting(cx: &Cx, gdb: &mut MiDebugger, thread: &str) -> Result<()> {
    cx.check_eq(
        "--lane lasts for one command",
        value(gdb, &format!("--thread {thread} --lane 4 $_lane"))?,
        "4",
    );
    cx.check_eq(
        "-thread-select -l needs a thread",
        gdb.command("-thread-select -l 4")?.result.class,
        "^error",
    );
    cx.check_eq(
        "-thread-select -l names the lane",
        gdb.query(&format!("-thread-select -l 6 {thread}"))?["lane-id"].text(),
        Some("6"),
    );
    for (name, command, lane) in [
        ("a host thread", "thread 1".into(), None),
        ("the wave", format!("thread {thread}"), Some("6")),
        ("a lane", "lane 8".into(), Some("8")),
    ] {
        let notices = gdb.command(&command)?.notices;
        let announced = notices
            .iter()
            .find(|notice| notice.class == "=thread-selected")
            .map(|notice| notice["lane-id"].text());
        cx.check_eq(
            format!("selecting {name} is announced"),
            announced,
            Some(lane),
        );
    }
    Ok(())
}

fn variable_objects(cx: &Cx, gdb: &mut MiDebugger, thread: &str) -> Result<()> {
    let created = gdb.query("-var-create bound * item")?;
    cx.check_eq(
        "a variable object is bound to its lane",
        (created["value"].text(), created["lane-id"].text()),
        (Some("8"), Some("8")),
    );
    for (name, selection, written) in [
        ("another lane", format!("-l 0 {thread}"), "555"),
        ("the host", "1".into(), "666"),
    ] {
        let notices = gdb
            .command(&format!(
                "-data-evaluate-expression --thread {thread} --lane 8 item={written}"
            ))?
            .notices;
        let changed = notices
            .iter()
            .find(|notice| notice.class == "=memory-changed")
            .and_then(|notice| notice["lane-id"].text());
        cx.check_eq(
            format!("from {name}: a write names its lane"),
            changed,
            Some("8"),
        );
        gdb.query(&format!("-thread-select {selection}"))?;
        gdb.query("-var-update bound")?;
        cx.check_eq(
            format!("from {name}: the object follows its own lane"),
            gdb.query("-var-evaluate-expression bound")?["value"].text(),
            Some(written),
        );
        cx.check_eq(
            format!("from {name}: the selection stays"),
            value(gdb, "$_lane")?,
            "0",
        );
    }
    Ok(())
}
