//! Cases whose debuggers are sick, or that try to pass all the same.

use gdbcases::{Case, Cx, Launch, Need, Result, gpu_symbol};

use crate::fixtures::{case, given, launch};

pub const ALL: &[Case] = &[
    case("covers-one-crash", covers_one_crash),
    case("crashes-in-attach", crashes_in_attach),
    case("crashes-late", crashes_late),
    case("expects-too-much", expects_too_much),
    case("host-stop", |cx| {
        cx.debug()?.run_to(gpu_symbol("ready")).map(drop)
    }),
    case("host-stop-mi", |cx| {
        let mut gdb = launch(cx, "")?.debug_mi()?;
        gdb.break_at(gpu_symbol("ready"))?;
        gdb.resume("-exec-run").map(drop)
    }),
    case("quits-cli", |cx| quits_cli(cx, &given("on-quit"))),
    case("quits-mi", |cx| quits_mi(cx, &given("on-quit"))),
    case("runs-helper", runs_helper),
    case("swallows", swallows),
];

const CRASH: &str = "python import os; os.kill(os.getpid(), 9)";

/// A debugger that evaluates the Python `expression` when it quits.
fn on_quit(cx: &Cx, expression: &str) -> Launch {
    cx.launch_bare().debugger_arg("-iex").debugger_arg(format!(
        "python import os, resource, time; gdb.events.gdb_exiting.connect(lambda _: {expression})"
    ))
}

fn quits_cli(cx: &Cx, expression: &str) -> Result<()> {
    let mut gdb = on_quit(cx, expression).debug()?;
    gdb.check_reply("it answers", "output 1", "1")?;
    needs_of(cx, expression)
}

fn quits_mi(cx: &Cx, expression: &str) -> Result<()> {
    let mut gdb = on_quit(cx, expression).debug_mi()?;
    let result = gdb.query("-data-evaluate-expression 1")?;
    cx.check_eq("it answers", result["value"].text(), Some("1"));
    needs_of(cx, expression)
}

fn needs_of(cx: &Cx, expression: &str) -> Result<()> {
    if expression.contains("RLIMIT_CORE") {
        cx.require(Need::KernelCores)?;
    }
    Ok(())
}

/// Each line of the file `helpers` is a variant's name, `=`, and a command for the shell.
fn runs_helper(cx: &Cx) -> Result<()> {
    for line in given("helpers").lines() {
        let (name, command) = line.split_once('=').unwrap();
        cx.variant(name, || {
            let mut gdb = cx.launch_bare().debug()?;
            gdb.command(&format!("shell {command}"))?;
            gdb.check_reply("it answers", "output 1", "1")
        });
    }
    Ok(())
}

fn swallows(cx: &Cx) -> Result<()> {
    let outcome = cx.launch_bare().debug()?.command(&given("command"));
    cx.check("the command is refused", outcome.is_err());
    Ok(())
}

fn covers_one_crash(cx: &Cx) -> Result<()> {
    cx.variant("swallowed", || {
        let mut gdb = cx.launch_bare().debug()?;
        gdb.command(r"echo other last words\n")?;
        cx.check("it is refused", gdb.command(CRASH).is_err());
        Ok(())
    });
    cx.variant("covered", || {
        let mut gdb = cx.launch_bare().debug()?;
        cx.kfail(&["*"], "it crashes").covering_errors();
        gdb.check_reply("it survives", CRASH, "")
    });
    Ok(())
}

fn expects_too_much(cx: &Cx) -> Result<()> {
    cx.variant("unsupported", || {
        cx.xfail(&["*"], "known");
        cx.supports(Need::AmdIsa, "its own");
        cx.check("the next", false);
        Ok(())
    });
    cx.variant("held back", || {
        cx.xfail(&["*"], "known");
        cx.given(Need::AmdIsa).check("its own", false);
        cx.check("the next", false);
        Ok(())
    });
    cx.variant("unused", || {
        cx.xfail(&["*"], "known");
        Ok(())
    });
    cx.check("after the variant", false);
    cx.variant("crash", || {
        let mut gdb = cx.launch_bare().debug()?;
        cx.xfail(&["*"], "known");
        gdb.check_reply("its own", CRASH, "")
    });
    cx.variant("crash on quit", || {
        let _gdb = on_quit(cx, "os._exit(3)").debug()?;
        cx.xfail(&["*"], "known").covering_errors();
        Ok(())
    });
    Ok(())
}

/// It crashes after more failures than the console shows.
fn crashes_late(cx: &Cx) -> Result<()> {
    for number in 0..20 {
        cx.check(format!("check {number}"), false);
    }
    cx.launch_bare().debug()?.command(CRASH).map(drop)
}

fn crashes_in_attach(cx: &Cx) -> Result<()> {
    let program = launch(cx, "devices")?.spawn()?;
    cx.variant("outer", || {
        let mut gdb = cx.launch_bare().debug()?;
        gdb.block("define hook-attach", &[CRASH])?;
        cx.prefixed("inner", || gdb.attach(program.pid()).map(drop))
    });
    Ok(())
}
