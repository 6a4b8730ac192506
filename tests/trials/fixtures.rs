//! The cases that the trials run. They read and write files in the trial's own folder, `LAB`.

use std::path::PathBuf;
use std::time::Duration;

use crate::support::eventually;
use gdbcases::{Case, Cx, Debugger, Exit, Gpus, Launch, Need, Program, Result, StopReason, marker};

const MISBEHAVE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/misbehave.cpp");
pub const HEALTH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/programs/health.cpp");

pub const fn case(name: &'static str, body: fn(&Cx) -> Result<()>) -> Case {
    Case::new(name, body).programs(|| vec![Program::new(MISBEHAVE)])
}

pub const ALL: &[Case] = &[
    case("a-pass", passing),
    case("b-wedges", |cx| {
        std::fs::write(lab("wedged"), "").map_or(Ok(()), |()| using_a_gpu(cx))
    }),
    case("c-pass", using_a_gpu),
    case("z-pass", passing),
    case("alone", |cx| holding(cx, "alone")).gpus(Gpus::Machine),
    case("bad-names", bad_names),
    case("broken-build", |cx| {
        cx.build(&Program::new("broken.cpp")).map(drop)
    }),
    case("build-while-leased", |cx| {
        cx.debug()
            .and_then(|_gdb| cx.build(&Program::new(HEALTH)).map(drop))
    }),
    case("children", children),
    case("conversation", conversation),
    case("core-1", |cx| kernel_core(cx, 1)).needs(&[Need::KernelCores]),
    case("core-2", |cx| kernel_core(cx, 2)).needs(&[Need::KernelCores]),
    case("crowd", crowd),
    case("dies", |_| std::process::abort()),
    case("expecting", crate::expecting::case),
    case("flaky", flaky),
    case("flood", flood),
    case("gcore", gcore),
    case("given-command", given_command),
    case("hold-1", |cx| holding(cx, "1")),
    case("hold-2", |cx| holding(cx, "2")),
    case("hold-3", |cx| holding(cx, "3")),
    case("hold-4", |cx| holding(cx, "4")),
    case("hold-5", |cx| holding(cx, "5")),
    case("known-failure", known_failure),
    case("late", late),
    case("spread", spread).independent_variants(3),
    case("spread-texts", spread_texts).independent_variants(2),
    case("spread-unevenly", spread_unevenly).independent_variants(2),
    case("missed-stop", missed_stop),
    case("no-check", |_| Ok(())),
    case("pair", |cx| holding(cx, "pair")).gpus(Gpus::Exactly(2)),
    case("parked", parked),
    case("prompt", prompt),
    case("slow", slow),
    case("snap-a", snap),
    case("snap-b", snap),
    case("stuck", stuck).time_limit(Duration::from_millis(200)),
    case("unsupported", passing).needs(&[Need::AmdIsa]),
    case("workers", workers),
];

pub fn lab(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("LAB").unwrap()).join(name)
}

pub fn given(name: &str) -> String {
    std::fs::read_to_string(lab(name)).unwrap_or_default()
}

pub fn launch(cx: &Cx, arguments: &str) -> Result<Launch> {
    Ok(arguments
        .split_whitespace()
        .fold(cx.launch(&cx.executable()?), Launch::arg))
}

fn debug(cx: &Cx, arguments: &str) -> Result<Debugger> {
    launch(cx, arguments)?.debug()
}

fn passing(cx: &Cx) -> Result<()> {
    cx.check("there is no file `fail`", !lab("fail").exists());
    Ok(())
}

fn using_a_gpu(cx: &Cx) -> Result<()> {
    cx.check_eq(
        "the program ends",
        launch(cx, "")?.spawn()?.wait()?,
        Exit::Code(0),
    );
    Ok(())
}

fn bad_names(cx: &Cx) -> Result<()> {
    println!("PASS: printed by the case");
    for name in [
        "twice",
        "twice",
        &format!("in {}", cx.folder().display()),
        "two\nFAIL: lines <b>",
    ] {
        cx.check(name, true);
    }
    Ok(())
}

/// Holds its GPUs from `holds-NAME`, which lists them, until the trial makes `release-NAME`.
fn holding(cx: &Cx, name: &str) -> Result<()> {
    let mut program = launch(cx, "devices")?.spawn()?;
    let seen = program.wait_for_line("sees ")?;
    std::fs::write(lab(&format!("draft-{name}")), &seen[5..]).unwrap();
    std::fs::rename(lab(&format!("draft-{name}")), lab(&format!("holds-{name}"))).unwrap();
    eventually("the release", || {
        lab(&format!("release-{name}")).exists() || lab("release-all").exists()
    });
    let others = std::fs::read_dir(lab(""))
        .unwrap()
        .flatten()
        .filter(|file| {
            let other = file.file_name().to_string_lossy().into_owned();
            let shares = |gpus: String| {
                gpus.split(',')
                    .any(|gpu| seen[5..].split(',').any(|own| own == gpu))
            };
            other.starts_with("holds-") && other != format!("holds-{name}") && shares(given(&other))
        });
    cx.check_eq(
        "no other case has its GPUs",
        others.map(|file| file.file_name()).collect::<Vec<_>>(),
        [""; 0],
    );
    std::fs::remove_file(lab(&format!("holds-{name}"))).unwrap();
    Ok(())
}

fn children(cx: &Cx) -> Result<()> {
    let mut gdb = debug(cx, "children")?;
    gdb.in_foreground("run")?;
    gdb.wait_for_program_line("all have started")?;
    cx.check("they have started", true);
    std::fs::write(
        lab("draft"),
        format!("{}pid {}\n", gdb.program_output()?, std::process::id()),
    )
    .unwrap();
    std::fs::rename(lab("draft"), lab("pids")).unwrap();
    match given("ending").as_str() {
        "return" => Ok(()),
        "panic" => panic!("on purpose"),
        "abort" => std::process::abort(),
        _ => gdb.wait_for_stop().map(drop),
    }
}

fn conversation(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.check_reply(
        "a question's words in a reply",
        r"echo sure? (y or n) \n> no question\n",
        "sure? (y or n) \n> no question",
    )?;
    gdb.check("the prompt's own text", "show prompt", "gdb")?;
    gdb.check_reply("a tab and an accent", "echo a\tb é", "a\tb é")?;
    gdb.check_reply("invalid UTF-8", r"echo a\377b", "a\u{fffd}b")?;
    gdb.check_reply(
        "a long command",
        &format!("echo {}", "x".repeat(9000)),
        &"x".repeat(9000),
    )?;
    cx.check_that(
        "two lines are refused",
        gdb.command("print 1\nprint 2"),
        Result::is_err,
    );
    cx.check_that(
        "an unplanned question is an error",
        gdb.command("break nowhere"),
        Result::is_err,
    );
    gdb.check("it was answered no", "info breakpoints", "^No breakpoints")?;
    cx.check(
        "a planned one is answered",
        gdb.break_at("nowhere")?.pending,
    );
    gdb.block("define twice", &["print $arg0 * 2"])?;
    let groups = gdb.check("a definition works", "twice 21", r"= (\d+)")?;
    cx.check_eq(
        "its number is captured",
        groups.map(|groups| groups[1].clone()),
        Some("42".into()),
    );
    cx.variant("outer", || {
        cx.prefixed("inner", || gdb.check_reply("nested", "output 1", "1"))
    });
    cx.untested("left out", "on purpose");
    Ok(())
}

fn kernel_core(cx: &Cx, tag: i128) -> Result<()> {
    launch(cx, &format!("crash {tag}"))?.spawn()?.wait()?;
    let names = std::fs::read_dir(cx.folder())
        .unwrap()
        .flatten()
        .map(|file| file.file_name().into_string().unwrap());
    let cores: Vec<String> = names
        .filter(|name| {
            !["events", "stderr", ".written", "work-order", "dialogues"]
                .iter()
                .any(|ours| name.starts_with(ours))
        })
        .collect();
    cx.check_eq("there is one core", cores.len(), 1);
    check_core(cx, &cores[0], tag)
}

fn gcore(cx: &Cx) -> Result<()> {
    let mut gdb = debug(cx, "crash 7")?;
    gdb.run_to(marker("crashes"))?;
    gdb.check("gcore saves", "gcore saved", "Saved corefile")?;
    check_core(cx, "saved", 7)
}

fn check_core(cx: &Cx, core: &str, tag: i128) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.command(&format!("core-file {core}"))?;
    gdb.command("frame function main")?;
    cx.check_eq("the core is its own", gdb.print_int("tag")?, tag);
    Ok(())
}

fn crowd(cx: &Cx) -> Result<()> {
    let mut gdb = debug(cx, "crowd")?;
    gdb.run_to("ready")?;
    cx.check_eq("all are listed", gdb.threads()?.len(), 301);
    cx.snapshot("names", &gdb.transcript(&["thread find misbehave"])?);
    Ok(())
}

fn flaky(cx: &Cx) -> Result<()> {
    let runs = given("runs") + "x";
    std::fs::write(lab("runs"), &runs).unwrap();
    cx.check_that("this is not the first run", runs.len(), |runs| *runs > 1);
    Ok(())
}

fn flood(cx: &Cx) -> Result<()> {
    let mebibytes: usize = given("mebibytes").parse().unwrap();
    cx.variant("program", || {
        let mut gdb = debug(cx, &format!("flood {mebibytes}"))?;
        gdb.run_to("ready")?;
        cx.check_eq(
            "all its output is kept",
            gdb.program_output()?.len(),
            mebibytes << 20,
        );
        Ok(())
    });
    cx.variant("reply", || {
        let reply = cx.debug()?.command(&format!(
            "shell head -c {mebibytes}M /dev/zero | tr '\\0' y"
        ))?;
        cx.check_eq("all of it is kept", reply.len(), mebibytes << 20);
        Ok(())
    });
    Ok(())
}

fn given_command(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("ready")?;
    gdb.check("it prints yes", &given("command"), "yes")?;
    cx.check("the case goes on", true);
    Ok(())
}

fn known_failure(cx: &Cx) -> Result<()> {
    let architecture = given("architecture");
    cx.xfail(&[&architecture], "the driver drops it")
        .check("known", lab("mended").exists());
    cx.kfail(&[&architecture], "bug 12")
        .check("known bug", lab("mended").exists());
    passing(cx)
}

fn missed_stop(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let thread = gdb.run_to("never_called")?.thread;
    gdb.select_thread(thread.unwrap()).map(drop)
}

fn parked(cx: &Cx) -> Result<()> {
    let mut gdb = debug(cx, &format!("park {}", given("without")))?;
    gdb.run_to("ready")?;
    cx.snapshot("threads", &gdb.transcript(&["info threads"])?);
    Ok(())
}

fn prompt(cx: &Cx) -> Result<()> {
    let mut gdb = debug(cx, "prompt")?;
    gdb.command("handle SIGABRT nostop noprint pass")?;
    cx.check_eq(
        "it aborts",
        gdb.resume("run")?.reason,
        StopReason::Exited(Exit::Signal("SIGABRT".into())),
    );
    cx.check_eq(
        "the next reply is the next command's",
        gdb.print_int("1 + 1")?,
        2,
    );
    let output = gdb.program_output()?;
    cx.check_match(
        "its output is kept apart",
        &output,
        if lab("fail").exists() {
            "^$never"
        } else {
            r"\A\(gdb\) "
        },
    );
    Ok(())
}

fn slow(cx: &Cx) -> Result<()> {
    let mut gdb = debug(cx, "slow")?;
    gdb.run_to(marker("slow line"))?;
    let stop = gdb.resume("next")?;
    gdb.check_at("next ends", &stop, "after the slow line")
}

/// A snapshot for each file `text-NAME`; one called `text-sized` is split by wave size.
fn snap(cx: &Cx) -> Result<()> {
    cx.mask(r"^ticks = \d+$", "ticks = <n>")?;
    if lab("keep").exists() {
        cx.keep(&given("keep"))?;
    }
    if lab("texts-in-turn").exists() {
        let texts = given("texts-in-turn");
        let (first, rest) = texts.split_once('\n').unwrap_or((&texts, ""));
        std::fs::write(lab("text-one"), first).unwrap();
        std::fs::write(lab("texts-in-turn"), rest).unwrap();
    }
    for name in ["one", "two"]
        .into_iter()
        .filter(|name| lab(&format!("text-{name}")).exists())
    {
        cx.snapshot(name, &given(&format!("text-{name}")));
    }
    if lab("text-first").exists() {
        cx.snapshot_once_recorded("first", &given("text-first"));
    }
    if lab("text-sized").exists() {
        cx.snapshot_by_wave_size(
            "sized",
            &format!("{} {}", cx.wave_size(), given("text-sized")),
        );
    }
    passing(cx)
}

fn stuck(_: &Cx) -> Result<()> {
    loop {
        std::thread::park();
    }
}

fn workers(cx: &Cx) -> Result<()> {
    let mut gdb = launch(cx, "workers")?.non_stop(true).debug()?;
    gdb.break_at("worker")?;
    gdb.in_background("run")?;
    cx.check_eq(
        "a command in between gets its own reply",
        gdb.command("output 5")?,
        "5",
    );
    let mut threads: Vec<String> = gdb
        .wait_for_stops(4)?
        .iter()
        .map(|stop| format!("{} {}", stop.thread.unwrap(), stop.function()))
        .collect();
    threads.sort();
    cx.check_eq(
        "four stops come after the prompt",
        threads,
        ["2 worker", "3 worker", "4 worker", "5 worker"],
    );
    cx.check_eq(
        "and no fifth",
        gdb.stop_within(Duration::from_millis(100))?,
        None,
    );
    Ok(())
}

/// Each variant holds a GPU until the trial releases it.
fn spread(cx: &Cx) -> Result<()> {
    cx.check("this is outside the variants", true);
    for name in ["1", "2", "3"] {
        cx.variant(name, || holding(cx, name));
    }
    Ok(())
}

fn spread_texts(cx: &Cx) -> Result<()> {
    for name in ["1", "2"] {
        cx.variant(name, || {
            cx.snapshot("text", &given(&format!("text-{name}")));
            Ok(())
        });
    }
    Ok(())
}

/// Whether it has a second variant depends on its first.
fn spread_unevenly(cx: &Cx) -> Result<()> {
    let mut has_run = false;
    cx.variant("first", || {
        has_run = cx.check("it runs", true);
        Ok(())
    });
    if has_run {
        cx.variant("second", || passing(cx));
    }
    cx.variant("third", || passing(cx));
    Ok(())
}

/// Prepares a debugger, says so in the file `prepared`, and then runs the program.
fn late(cx: &Cx) -> Result<()> {
    let mut gdb = debug(cx, "devices")?;
    gdb.break_at("never_called")?;
    std::fs::write(lab("prepared"), "")?;
    gdb.in_foreground("run")?;
    cx.check_match(
        "it sees one GPU",
        &gdb.wait_for_program_line("sees ")?,
        r"^sees \d$",
    );
    Ok(())
}
