//! Lanes through GDB/MI, in a wave of 32 work-items whose even ones have taken a branch.
//!
//! `gdb.query` sends a command that must succeed, and `gdb.command` one that may be refused.
//!
//! It leaves out optimised builds, in which only ROCgdb could make these checks.

use gdbcases::{Case, Cx, MiDebugger, MiValue, Need, Program, Result, Rows, gpu_marker};

pub const CASE: Case = Case::new("mi-lanes", run)
    .summary("-lane-info, and lanes in MI's commands and records")
    .programs(|| vec![Program::new("lane-execution.cpp")])
    .needs(&[Need::DeviceVariables, Need::RocgdbWording]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch_own()?.debug_mi()?;
    cx.prefixed("with no process", || {
        check_refused(cx, &mut gdb, "-lane-info", "No thread selected.")?;
        check_refused(cx, &mut gdb, "-lane-info 0", "No thread selected.")
    })?;

    gdb.break_at(gpu_marker("even 1"))?;
    let hit = gdb.resume("-exec-run")?;
    cx.check_eq(
        "a wave hits the breakpoint",
        &hit["reason"],
        "breakpoint-hit",
    );
    cx.check_eq("it is in the branch", &hit["frame"]["func"], "branch");
    list_every_lane(cx, &mut gdb)?;
    list_some_lanes(cx, &mut gdb)?;

    gdb.query("lane 2")?;
    check_value(cx, &mut gdb, "a CLI command selects a lane", "item", "2")?;
    let step = gdb.resume("-exec-next")?;
    cx.check_eq("next ends as a step", &step["reason"], "end-stepping-range");
    let line = gdb.line_of("even 2")?.to_string();
    cx.check_eq(
        "next ends on the next line",
        &step["frame"]["line"],
        line.as_str(),
    );
    check_value(
        cx,
        &mut gdb,
        "next follows the selected lane",
        "$_lane",
        "2",
    )?;
    check_value(cx, &mut gdb, "that lane has run the line", "value", "5")?;
    make_a_variable_object(cx, &mut gdb)?;

    if cx.supports(Need::LanesInMi, "lanes in MI's own commands and records") {
        let even_lanes = "0 2 4 6 8 10 12 14 16 18 20 22 24 26 28 30";
        cx.check_eq("a hit names its lanes", &hit["hit-lanes"], even_lanes);
        cx.check_eq("a hit names the selected lane", &hit["lane-id"], "0");
        cx.check_eq("a step names its lane", &step["lane-id"], "2");
        let wave = &hit["thread-id"].to_string();
        select_lanes(cx, &mut gdb, wave)?;
        follow_a_variable_object(cx, &mut gdb, wave)?;
    }
    Ok(())
}

fn list_every_lane(cx: &Cx, gdb: &mut MiDebugger) -> Result<()> {
    let reply = gdb.query("-lane-info")?;
    let ids = (0..cx.wave_size()).map(|lane| lane.to_string());
    cx.check_list(
        "-lane-info lists every lane",
        reply["lanes"].column("id"),
        ids,
    );

    // Unlike `info lanes`, it lists the lanes that have no work-item too.
    let states = reply["lanes"].column("state").concat();
    cx.check_match("each lane has its state", &states, r"\A(AI){16}U*\z");

    let lanes = reply["lanes"].rows();
    let active = lanes.such_that(|lane| &lane["state"] == "A");
    cx.check_each("an active lane has its own argument", &active, |lane| {
        argument(lane) == &lane["id"]
    });
    let others = lanes.such_that(|lane| &lane["state"] != "A");
    cx.check_each("no other lane shows an argument", &others, |lane| {
        argument(lane) == &MiValue::Missing
    });
    Ok(())
}

fn list_some_lanes(cx: &Cx, gdb: &mut MiDebugger) -> Result<()> {
    let one = gdb.query("-lane-info 1")?;
    cx.check_eq("-lane-info takes a lane", one["lanes"].column("id"), ["1"]);
    cx.check_eq(
        "that lane has its state",
        one["lanes"].column("state"),
        ["I"],
    );
    let range = gdb.query("-lane-info 0-1")?;
    cx.check_eq(
        "-lane-info takes a range",
        range["lanes"].column("id"),
        ["0", "1"],
    );
    cx.check_eq(
        "the range has its states",
        range["lanes"].column("state"),
        ["A", "I"],
    );

    let command = r#"-lane-info "0-1 4""#;
    let list = gdb.query(command)?;
    cx.check_eq(
        "-lane-info takes a list",
        list["lanes"].column("id"),
        ["0", "1", "4"],
    );
    cx.check_eq(
        "the list has its states",
        list["lanes"].column("state"),
        ["A", "I", "A"],
    );
    cx.check_eq(
        "its last lane has its argument",
        argument(&list["lanes"][2]),
        "4",
    );
    let first = outline(&list["lanes"][0]);
    let second = outline(&list["lanes"][1]);
    let third = outline(&list["lanes"][2]);
    cx.snapshot(
        "lane list",
        &format!("(gdb) {command}\n{first}\n{second}\n{third}\n"),
    );

    let fifth = gdb.query("-lane-info 4")?;
    cx.check_match(
        "a row has its target id",
        &fifth["lanes"][0]["target-id"].to_string(),
        r"^AMDGPU Lane .*/4 \(0,0,0\)\[4,0,0\]$",
    );
    check_refused(cx, gdb, "-lane-info -1", "negative value")?;
    check_refused(cx, gdb, "-lane-info 0-1 4", "Invalid MI command")
}

fn make_a_variable_object(cx: &Cx, gdb: &mut MiDebugger) -> Result<()> {
    let object = gdb.query("-var-create own * item")?;
    cx.check_eq("a variable object has its name", &object["name"], "own");
    cx.check_eq("it has the variable's type", &object["type"], "int");
    cx.check_eq("it has no children", &object["numchild"], "0");
    cx.check_eq("it has the selected lane's value", &object["value"], "2");
    gdb.query("-var-delete own")?;
    Ok(())
}

fn select_lanes(cx: &Cx, gdb: &mut MiDebugger, wave: &str) -> Result<()> {
    // ROCgdb leaves the lane of `--lane` selected. Its own test does not count on that.
    check_value(cx, gdb, "--lane chooses a lane", "--lane 1 $_lane", "1")?;
    let with_thread = format!("--thread {wave} --lane 4 $_lane");
    check_value(
        cx,
        gdb,
        "--lane chooses a lane of --thread",
        &with_thread,
        "4",
    )?;

    let refusal = gdb.command("-thread-select -l 4")?.result;
    let usage = "^-thread-select: USAGE: ";
    cx.check_match(
        "-thread-select -l needs a thread",
        &refusal["msg"].to_string(),
        usage,
    );
    let selected = gdb.query(&format!("-thread-select -l 6 {wave}"))?;
    cx.check_eq(
        "-thread-select -l names the thread",
        &selected["new-thread-id"],
        wave,
    );
    cx.check_eq(
        "-thread-select -l names the lane",
        &selected["lane-id"],
        "6",
    );

    let host = gdb.command("thread 1")?.notice("=thread-selected");
    cx.check_eq("selecting a host thread is announced", &host["id"], "1");
    cx.check_eq("it has no lane", &host["lane-id"], &MiValue::Missing);
    let back = gdb
        .command(&format!("thread {wave}"))?
        .notice("=thread-selected");
    cx.check_eq("selecting the wave is announced", &back["id"], wave);
    cx.check_eq("it has kept its lane", &back["lane-id"], "6");
    let lane = gdb.command("lane 8")?.notice("=thread-selected");
    cx.check_eq("selecting a lane is announced", &lane["lane-id"], "8");
    cx.check_eq("it is in the same wave", &lane["id"], wave);
    Ok(())
}

fn follow_a_variable_object(cx: &Cx, gdb: &mut MiDebugger, wave: &str) -> Result<()> {
    let object = gdb.query("-var-create bound * item")?;
    cx.check_eq(
        "a variable object is bound to its wave",
        &object["thread-id"],
        wave,
    );
    cx.check_eq("it is bound to its lane", &object["lane-id"], "8");
    cx.check_eq("it has that lane's value", &object["value"], "8");

    cx.prefixed("from another lane", || {
        write_to_lane_8(cx, gdb, wave, "555")?;
        gdb.query(&format!("-thread-select -l 0 {wave}"))?;
        update_from_elsewhere(cx, gdb, wave, "555")
    })?;
    cx.prefixed("from the host", || {
        write_to_lane_8(cx, gdb, wave, "666")?;
        gdb.query("-thread-select 1")?;
        update_from_elsewhere(cx, gdb, "1", "666")
    })
}

fn write_to_lane_8(cx: &Cx, gdb: &mut MiDebugger, wave: &str, written: &str) -> Result<()> {
    let write = format!("-data-evaluate-expression --thread {wave} --lane 8 item={written}");
    let changed = gdb.command(&write)?.notice("=memory-changed");
    cx.check_eq("a write names its wave", &changed["thread-id"], wave);
    cx.check_eq("a write names its lane", &changed["lane-id"], "8");
    let private = "^private_lane#0x[0-9a-f]+$";
    cx.check_match(
        "a write names its private address",
        &changed["addr"].to_string(),
        private,
    );
    cx.check_eq("a write names its length", &changed["len"], "0x4");
    Ok(())
}

fn update_from_elsewhere(cx: &Cx, gdb: &mut MiDebugger, thread: &str, written: &str) -> Result<()> {
    let update = gdb.query("-var-update bound")?;
    let changes = &update["changelist"];
    cx.check_eq("one object has changed", changes.items().count(), 1);
    cx.check_eq("it is the bound one", &changes[0]["name"], "bound");
    cx.check_eq("it is still in scope", &changes[0]["in_scope"], "true");
    let object = gdb.query("-var-evaluate-expression bound")?;
    cx.check_eq("it follows its own lane", &object["value"], written);
    check_value(cx, gdb, "the selected thread stays", "$_thread", thread)?;
    check_value(cx, gdb, "the selected lane stays", "$_lane", "0")
}

/// `-data-evaluate-expression EXPRESSION`.
#[track_caller]
fn check_value(
    cx: &Cx,
    gdb: &mut MiDebugger,
    name: &str,
    expression: &str,
    expected: &str,
) -> Result<()> {
    let reply = gdb.query(&format!("-data-evaluate-expression {expression}"))?;
    cx.check_eq(name, &reply["value"], expected);
    Ok(())
}

/// Only an `^error` has a `msg`.
#[track_caller]
fn check_refused(cx: &Cx, gdb: &mut MiDebugger, command: &str, message: &str) -> Result<()> {
    let reply = gdb.command(command)?;
    cx.check_eq(
        format!("{command} is refused"),
        &reply.result["msg"],
        message,
    );
    Ok(())
}

fn argument(lane: &MiValue) -> &MiValue {
    &lane["frame"]["args"][0]["value"]
}

/// A row of `-lane-info`, for a snapshot. The whole of it would also hold the architecture.
fn outline(lane: &MiValue) -> String {
    let frame = &lane["frame"];
    format!(
        r#"id="{}" state="{}" target-id="{}" frame.level="{}" frame.func="{}" frame.line="{}""#,
        lane["id"], lane["state"], lane["target-id"], frame["level"], frame["func"], frame["line"],
    )
}
