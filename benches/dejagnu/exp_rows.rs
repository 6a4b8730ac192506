//! The rows in which we run `.exp` files. With `BENCH_SMALL` set they take seconds, which shows
//! that they work and measures nothing.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::dejagnu;
use crate::rows::{compare, medians, sum_of};
use crate::sides::{Bench, CHECKOUT, ROCGDB_TESTS};

pub fn sized<T>(full: T, small: T) -> T {
    match std::env::var_os("BENCH_SMALL") {
        Some(_) => small,
        None => full,
    }
}

/// A root like that of GDB's source, whose testsuite has GDB's library and `files` copies of `script`.
pub fn made_up_source(bench: &Bench, folder: &str, files: usize, script: &str) -> PathBuf {
    let root = bench.path("made-up");
    bench.remove("made-up");
    let testsuite = root.join("gdb/testsuite");
    fs::create_dir_all(testsuite.join(folder)).unwrap();
    dejagnu::link_library(&bench.gdb_source, &testsuite);
    for number in 0..files {
        fs::write(
            testsuite.join(format!("{folder}/file-{number}.exp")),
            script,
        )
        .unwrap();
    }
    root
}

pub fn ours_on(bench: &Bench, source: &Path, arguments: &str) -> Command {
    let mut command = bench.ours(&format!("--toolchain gnu --quiet {arguments}"));
    command.arg("--testsuite-dir").arg(source);
    command
}

/// Some of these tests fail with a distribution's gdb, so the sides must agree instead of passing.
pub fn dwarf2(bench: &Bench) {
    let tests = sized("gdb.dwarf2/*.exp", "gdb.dwarf2/dw2-[ab]*.exp");
    let time = |mut command: Command| {
        let start = Instant::now();
        command.output().unwrap();
        start.elapsed().as_secs_f64()
    };
    let [ours, make] = medians(sized(3, 1), || {
        // A side that dies must leave no earlier summary to be compared.
        bench.remove("make");
        bench.remove("out");
        let ours = time(ours_on(
            bench,
            &bench.gdb_source,
            &format!("-j2 --tests {tests}"),
        ));
        let make = time(dejagnu::make_check(
            &bench.gdb_source,
            &bench.path("make"),
            tests,
            2,
        ));
        for runs in ["compare make out", "compare out make"] {
            let mut comparison = Command::new(ROCGDB_TESTS);
            comparison.args(runs.split(' ')).current_dir(bench.path(""));
            let compared = comparison.output().unwrap();
            assert!(
                compared.status.success(),
                "{}",
                String::from_utf8_lossy(&compared.stdout)
            );
        }
        [ours, make]
    });
    compare(ours, &[("make check -j2", make)]);
}

pub fn hip_files(bench: &Bench) {
    const JOBS: usize = 16;
    let files = sized(48, 2);
    let script = include_str!("gdb.bench/waits-on-gpu.tcl");
    let source = made_up_source(bench, "gdb.rocm", files, script);
    let program = source.join("gdb/testsuite/gdb.rocm/wait.cpp");
    fs::copy(format!("{CHECKOUT}/benches/dejagnu/wait.cpp"), program).unwrap();

    let arguments = format!("-j{JOBS} --devices 8 --use original --tests");
    bench.run([ours_on(bench, &source, &format!("{arguments} file-0"))]);
    let ours = bench.run([ours_on(bench, &source, &format!("{arguments} file-*"))]);
    assert_eq!(sum_of(&ours, r"Checks: (\d+) PASS"), files);

    let names: Vec<String> = (0..files)
        .map(|number| format!("gdb.rocm/file-{number}.exp"))
        .collect();
    let jobs = names
        .chunks(files.div_ceil(JOBS))
        .enumerate()
        .map(|(job, names)| {
            let mut command = bench.theirs_on(&source, job, names, true);
            command.env("BENCH_LOCK", bench.path("gpu.lock"));
            command.env(
                "BENCH_PROGRAM",
                bench.path("out/outputs/gdb.rocm/file-0.gnu/outputs/gdb.rocm/file-0/file-0"),
            );
            command
        });
    let theirs = bench.run(jobs);
    assert_eq!(sum_of(&theirs, r"expected passes\s+(\d+)"), files);
    compare(
        ours.seconds,
        &[("DejaGnu, with its one lock", theirs.seconds)],
    );
}

/// From the start of the runner until its first `runtest` has a summary open.
pub fn scheduling(bench: &Bench) {
    let has_started = || {
        let files = walkdir::WalkDir::new(bench.path("scheduled/outputs")).into_iter();
        files.flatten().any(|file| file.file_name() == "gdb.sum")
    };
    let mut first_line = String::new();
    let [seconds] = medians(5, || {
        bench.remove("scheduled");
        let mut command = ours_on(bench, &bench.gdb_source, "-j2 --cpu-tests --out scheduled");
        let start = Instant::now();
        let mut runner = command.stdout(Stdio::piped()).spawn().unwrap();
        while !has_started() {
            assert!(runner.try_wait().unwrap().is_none(), "the runner has ended");
            std::thread::sleep(Duration::from_millis(5));
        }
        let seconds = start.elapsed().as_secs_f64();
        let runner_id = rustix::process::Pid::from_child(&runner);
        rustix::process::kill_process(runner_id, rustix::process::Signal::INT).unwrap();
        let output = runner.wait_with_output().unwrap().stdout;
        first_line = String::from_utf8_lossy(&output)
            .lines()
            .next()
            .unwrap()
            .into();
        [seconds]
    });
    println!("  {first_line}");
    compare(seconds, &[]);
}

/// As many results as GDB's whole testsuite has, with about as much log for each.
pub fn large_report(bench: &Bench) {
    let script = r#"
        for {set n 0} {$n < 250} {incr n} {
            verbose -log "(gdb) print values\[$n\]\n\$$n = {[string repeat {0x7ffff7dd18e0, } 20]}"
            gdb_assert {$n != 100 || ![string match *0 $gdb_test_file_name]} "lang=c: print values\[$n\] of a structure"
        }
    "#;
    let source = made_up_source(bench, "gdb.large", sized(400, 8), script);
    let output = ours_on(bench, &source, "-j2 --tests gdb.large --out large")
        .output()
        .unwrap();
    let console = String::from_utf8_lossy(&output.stdout);
    assert_eq!(output.status.code(), Some(1), "{console}");
    println!(
        "  {}",
        console
            .lines()
            .find(|line| line.starts_with("Checks: "))
            .unwrap()
    );
    let report = bench.path("large/report.html");
    println!(
        "  report.html has {:.2} MB",
        fs::metadata(&report).unwrap().len() as f64 / 1e6
    );

    let empty = bench.path("empty.html");
    fs::write(&empty, "<!doctype html><title>Empty</title>").unwrap();
    let open = |page: &Path| {
        let mut browser = Command::new("chromium");
        browser.args([
            "--headless",
            "--no-sandbox",
            "--disable-background-networking",
            // It still looks up its maker's hosts at every start.
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ]);
        browser.arg(format!(
            "--user-data-dir={}",
            bench.path("browser").display()
        ));
        browser.arg(format!("--screenshot={}", bench.path("page.png").display()));
        let start = Instant::now();
        let opened = browser.arg(page).output().expect("this row needs chromium");
        assert!(opened.status.success(), "{opened:?}");
        start.elapsed().as_secs_f64()
    };
    let [report, empty] = medians(sized(5, 1), || [open(&report), open(&empty)]);
    println!("  Chromium starts and draws it");
    compare(report, &[("an empty page", empty)]);
}
