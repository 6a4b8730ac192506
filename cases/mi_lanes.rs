//! Lanes through GDB/MI.
//!
//! Of `mi-lanes.exp` it leaves out the name, type and children of a new variable object, which
//! say nothing of lanes.

use gdbcases::{Case, Cx, MiDebugger, MiReply, MiValue, Need, Program, Result, gpu_marker};

pub const CASE: Case = Case::new("mi-lanes", run)
    .summary("-lane-info, and lanes in MI's commands and records")
    .programs(|| vec![Program::new("lane-execution.cpp")])
    .needs(&[Need::Lanes, Need::RocgdbWording, Need::Unoptimized]);

const ITEMS: u32 = 32;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch(&cx.executable()?).debug_mi()?;
    for (name, command) in [
        ("with no process", "-lane-info"),
        ("a lane with no process", "-lane-info 0"),
    ] {
        check_refusal(cx, name, gdb.command(command)?, "No thread selected.");
    }

    gdb.break_at(gpu_marker("even 1"))?;
    let hit = gdb.resume("-exec-run")?;
    cx.check_eq(
        "a wave hits the breakpoint",
        (text(&hit["reason"]), text(&hit["frame"]["func"])),
        ("breakpoint-hit", "branch"),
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
        (text(&step["reason"]), text(&step["frame"]["line"])),
        ("end-stepping-range", line.as_str()),
    );
    cx.check_eq(
        "next follows the selected lane",
        [value(&mut gdb, "$_lane")?, value(&mut gdb, "value")?],
        ["2", "5"],
    );

    if cx.supports(Need::LanesInMi, "lanes in MI's own commands and records") {
        cx.check_eq(
            "a hit names its lanes",
            (text(&hit["hit-lanes"]), text(&hit["lane-id"])),
            ("0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30", "0"),
        );
        cx.check_eq("a step names its lane", text(&step["lane-id"]), "2");
        let wave = text(&hit["thread-id"]);
        selecting(cx, &mut gdb, wave)?;
        variable_objects(cx, &mut gdb, wave)?;
    }
    Ok(())
}

fn lane_info(cx: &Cx, gdb: &mut MiDebugger) -> Result<()> {
    // Unlike `info lanes`, it lists the unused lanes too.
    let mut expected = Vec::new();
    for lane in 0..cx.wave_size() {
        if lane >= ITEMS {
            expected.push(format!("{lane} U -"));
        } else if lane % 2 == 0 {
            expected.push(format!("{lane} A {lane}"));
        } else {
            expected.push(format!("{lane} I -"));
        }
    }
    let all = rows(gdb, "-lane-info")?;
    cx.check_eq("-lane-info lists every used lane", all, expected);
    let one = rows(gdb, "-lane-info 1")?;
    cx.check_eq("-lane-info takes a lane", one, ["1 I -"]);
    let range = rows(gdb, "-lane-info 0-1")?;
    cx.check_eq("-lane-info takes a range", range, ["0 A 0", "1 I -"]);
    let list = r#"-lane-info "0-1 4""#;
    cx.check_eq(
        "-lane-info takes a list",
        rows(gdb, list)?,
        ["0 A 0", "1 I -", "4 A 4"],
    );
    cx.snapshot("lane list", &transcript(gdb, list)?);

    let reply = gdb.query("-lane-info 4")?;
    cx.check_match(
        "a row has its target id",
        text(&reply["lanes"][0]["target-id"]),
        r"^.* [\d:]+/4 \(0,0,0\)\[4,0,0\]$",
    );
    for (name, command, message) in [
        ("a negative lane", "-lane-info -1", "negative value"),
        ("two arguments", "-lane-info 0-1 4", "Invalid MI command"),
    ] {
        check_refusal(cx, name, gdb.command(command)?, message);
    }
    Ok(())
}

fn selecting(cx: &Cx, gdb: &mut MiDebugger, wave: &str) -> Result<()> {
    // ROCgdb leaves the lane of `--lane` selected. Its own test does not count on that.
    let alone = value(gdb, "--lane 1 $_lane")?;
    cx.check_eq("--lane chooses a lane", alone, "1");
    let with_thread = value(gdb, &format!("--thread {wave} --lane 4 $_lane"))?;
    cx.check_eq("--lane chooses a lane of --thread", with_thread, "4");

    let refusal = gdb.command("-thread-select -l 4")?.result;
    cx.check_match(
        "-thread-select -l needs a thread",
        text(&refusal["msg"]),
        "^-thread-select: USAGE: ",
    );
    let selected = gdb.query(&format!("-thread-select -l 6 {wave}"))?;
    cx.check_eq(
        "-thread-select -l names the lane",
        (text(&selected["new-thread-id"]), text(&selected["lane-id"])),
        (wave, "6"),
    );

    for (name, command, thread, lane) in [
        ("a host thread", "thread 1", "1", ABSENT),
        ("the wave", &format!("thread {wave}"), wave, "6"),
        ("a lane", "lane 8", wave, "8"),
    ] {
        let announced = notice(gdb.command(command)?, "=thread-selected");
        cx.check_eq(
            format!("selecting {name} is announced"),
            (text(&announced["id"]), text(&announced["lane-id"])),
            (thread, lane),
        );
    }
    Ok(())
}

fn variable_objects(cx: &Cx, gdb: &mut MiDebugger, wave: &str) -> Result<()> {
    let created = gdb.query("-var-create bound * item")?;
    cx.check_eq(
        "a variable object is bound to its lane",
        [
            text(&created["value"]),
            text(&created["thread-id"]),
            text(&created["lane-id"]),
        ],
        ["8", wave, "8"],
    );
    for (name, option, thread, written) in [
        ("another lane", "-l 0 ", wave, "555"),
        ("the host", "", "1", "666"),
    ] {
        cx.prefixed(format!("from {name}"), || {
            write_to_lane_8(cx, gdb, wave, written)?;
            gdb.query(&format!("-thread-select {option}{thread}"))?;
            update_from_elsewhere(cx, gdb, thread, written)
        })?;
    }
    Ok(())
}

fn write_to_lane_8(cx: &Cx, gdb: &mut MiDebugger, wave: &str, written: &str) -> Result<()> {
    let write = format!("-data-evaluate-expression --thread {wave} --lane 8 item={written}");
    let changed = notice(gdb.command(&write)?, "=memory-changed");
    cx.check_eq(
        "a write names its lane",
        (text(&changed["thread-id"]), text(&changed["lane-id"])),
        (wave, "8"),
    );
    cx.check_match(
        "a write names its private address",
        text(&changed["addr"]),
        "^private_lane#0x[0-9a-f]+$",
    );
    cx.check_eq("a write names its length", text(&changed["len"]), "0x4");
    Ok(())
}

fn update_from_elsewhere(cx: &Cx, gdb: &mut MiDebugger, thread: &str, written: &str) -> Result<()> {
    let update = gdb.query("-var-update bound")?;
    let mut changes = Vec::new();
    for change in update["changelist"].items() {
        changes.push((text(&change["name"]), text(&change["in_scope"])));
    }
    cx.check_eq(
        "the object is listed as changed",
        changes,
        [("bound", "true")],
    );
    let object = gdb.query("-var-evaluate-expression bound")?;
    cx.check_eq(
        "the object follows its own lane",
        text(&object["value"]),
        written,
    );
    cx.check_eq(
        "the selection stays",
        [value(gdb, "$_thread")?, value(gdb, "$_lane")?],
        [thread, "0"],
    );
    Ok(())
}

#[track_caller]
fn check_refusal(cx: &Cx, name: &str, reply: MiReply, message: &str) {
    cx.check_eq(
        format!("-lane-info is refused {name}"),
        (reply.result.class.as_str(), text(&reply.result["msg"])),
        ("^error", message),
    );
}

/// What [`text`] gives for a field that a record lacks.
const ABSENT: &str = "-";

fn text(field: &MiValue) -> &str {
    field.text().unwrap_or(ABSENT)
}

#[track_caller]
fn value(gdb: &mut MiDebugger, expression: &str) -> Result<String> {
    let reply = gdb.query(&format!("-data-evaluate-expression {expression}"))?;
    Ok(text(&reply["value"]).into())
}

/// The fields of the asynchronous record of this class that came with a reply.
fn notice(reply: MiReply, class: &str) -> MiValue {
    for notice in reply.notices {
        if notice.class == class {
            return notice.results;
        }
    }
    MiValue::Missing
}

/// Each lane's id, its state, and the argument in its frame.
#[track_caller]
fn rows(gdb: &mut MiDebugger, command: &str) -> Result<Vec<String>> {
    let mut rows = Vec::new();
    for lane in gdb.query(command)?["lanes"].items() {
        let id = text(&lane["id"]);
        let state = text(&lane["state"]);
        let argument = text(&lane["frame"]["args"][0]["value"]);
        rows.push(format!("{id} {state} {argument}"));
    }
    Ok(rows)
}

/// A line for each lane. A whole record would also hold addresses, paths and the architecture.
#[track_caller]
fn transcript(gdb: &mut MiDebugger, command: &str) -> Result<String> {
    let mut transcript = format!("(gdb) {command}\n");
    for lane in gdb.query(command)?["lanes"].items() {
        for field in ["id", "state", "target-id"] {
            transcript += &format!("{field}={:?} ", text(&lane[field]));
        }
        for field in ["level", "func", "line"] {
            transcript += &format!("frame.{field}={:?} ", text(&lane["frame"][field]));
        }
        transcript += "\n";
    }
    Ok(transcript)
}
