//! Cases that wait: for the trial, for a program that has gone, or for a stop that never comes.

use std::time::Duration;

use gdbcases::{Case, Cx, Result};

use crate::fixtures::{case, given, lab, launch};
use crate::support::eventually;

pub const SHORT_LIMIT: Duration = Duration::from_secs(3);

pub const ALL: &[Case] = &[
    case("awaits-release", awaits_release),
    case("fails-then-waits", fails_then_waits),
    case("hurried", awaits_release).time_limit(SHORT_LIMIT),
    case("mi-aborted", mi_aborted),
    case("mi-fails", mi_fails),
    case("mi-never-stops", |cx| {
        let mut gdb = launch(cx, "devices")?.debug_mi()?;
        gdb.resume("-exec-run").map(drop)
    }),
    case("outlives-program", outlives_program),
    case("second-inferior", second_inferior),
    case("shell-awaits", shell_awaits),
    case("sees-variable", sees_variable),
    case("watchdog", watchdog),
];

fn awaits_release(cx: &Cx) -> Result<()> {
    std::fs::write(lab("waiting"), "")?;
    eventually("the release", || lab("release").exists());
    cx.check("it is released", true);
    Ok(())
}

fn fails_then_waits(cx: &Cx) -> Result<()> {
    if lab("has failed").exists() {
        return awaits_release(cx);
    }
    std::fs::write(lab("has failed"), "")?;
    cx.check("first", false);
    Ok(())
}

/// Like `awaits_release`, within one reply.
fn shell_awaits(cx: &Cx) -> Result<()> {
    let command = "shell cd ../../..; : >waiting; until [ -e release ]; do sleep 0.05; done";
    let mut gdb = cx.launch_bare().debug()?;
    gdb.check_reply("it is released", command, "")
}

fn outlives_program(cx: &Cx) -> Result<()> {
    cx.variant("line", || {
        let mut gdb = cx.debug()?;
        gdb.in_foreground("run")?;
        gdb.wait_for_program_line("never printed").map(drop)
    });
    cx.variant("stop", || {
        let mut gdb = cx.debug()?;
        gdb.in_background("run")?;
        gdb.wait_for_stops(2).map(drop)
    });
    cx.variant("mi", || {
        let mut gdb = launch(cx, "")?.debug_mi()?;
        gdb.resume("-exec-run")?;
        gdb.wait_for_stop().map(drop)
    });
    cx.variant("alone", || {
        let mut program = launch(cx, "")?.spawn()?;
        program.wait_for_line("never printed").map(drop)
    });
    Ok(())
}

/// A breakpoint that cannot be inserted makes gdb answer `^running`, and then `^error`.
fn mi_aborted(cx: &Cx) -> Result<()> {
    let mut gdb = launch(cx, "")?.debug_mi()?;
    gdb.break_at("main")?;
    gdb.resume("-exec-run")?;
    gdb.query("-break-insert *1")?;
    let first_answer = gdb.command("-exec-continue")?.result.class;
    cx.check_eq("it claims to run", first_answer, "^running");
    let error = gdb.wait_for_stop().unwrap_err().to_string();
    cx.check_match("the wait says why", &error, "Cannot insert breakpoint 2");

    let _ = gdb.command("-exec-continue")?;
    let next = gdb.query("-data-evaluate-expression 6*7")?;
    cx.check_eq(
        "the next reply is its own",
        next["value"].text(),
        Some("42"),
    );

    let other_error = r"python import os; os.write(1, b'77^running\\n'); 1/0";
    let _ = gdb.command(&format!("77-interpreter-exec console \"{other_error}\""))?;
    let error = gdb.wait_for_stop().unwrap_err().to_string();
    cx.check_match("any error ends the wait", &error, "division by zero");

    gdb.query("-break-delete 2")?;
    let end = gdb.resume("-exec-continue")?;
    cx.check_eq("it goes on", end["reason"].text(), Some("exited-normally"));
    Ok(())
}

fn mi_fails(cx: &Cx) -> Result<()> {
    let mut gdb = launch(cx, "")?.debug_mi()?;
    gdb.break_at("ready")?;
    gdb.resume("-exec-run")?;
    gdb.query("-no-such-command").map(drop)
}

fn second_inferior(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("ready")?;
    let before = gdb.threads()?[0].id;
    gdb.command("add-inferior")?;
    cx.check_eq("it is the same thread", gdb.threads()?[0].id, before);
    gdb.select_inferior(2)?;
    gdb.select_thread(before)?;
    gdb.check_int("its inferior is selected", "$_inferior", 1)?;
    Ok(())
}

fn sees_variable(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch_bare().debug()?;
    let shown = gdb.command("show environment LD_LIBRARY_PATH")?;
    cx.check("it arrives whole", shown.contains(&given("variable")));
    Ok(())
}

fn watchdog(cx: &Cx) -> Result<()> {
    let line = launch(cx, "watchdog")?.spawn()?.wait_for_line("seconds")?;
    std::fs::write(lab("watchdog"), line.trim_end_matches(" seconds"))?;
    cx.check("it says", true);
    Ok(())
}
