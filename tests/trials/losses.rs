//! Nothing of the user's is lost: no file, no process and no result.

use std::os::unix::fs::{FileTypeExt, symlink};
use std::process::{Command, Stdio};

use gdbcases::{Case, Cx, Result};

use crate::fixtures::case;
use crate::lab::{Lab, is_alive};
use crate::support::{assert_contains, assert_lacks, expect_exit};

crate::tests![
    other_files_in_the_output_folder_are_kept,
    a_file_in_the_way_is_refused_by_name,
    a_file_that_gets_in_the_way_during_a_run_is_kept,
    a_failed_set_up_loses_nothing,
    a_foreign_previous_file_is_kept_and_no_report_stays,
    without_a_ledger_only_our_logs_are_removed,
    a_refused_merge_loses_nothing,
    named_paths_are_written_through,
    inherited_children_are_left_alone,
    a_cases_helper_outlives_its_debugger_but_not_the_case,
    failed_keeps_the_other_results,
];

pub const CASES: &[Case] = &[case("starts-helper", starts_helper)];

fn other_files_in_the_output_folder_are_kept() {
    let lab = Lab::new();
    let mut theirs = vec![
        "out/notes.txt",
        "out/outputs/notes.txt",
        "out/outputs/flaky/notes.txt",
        "out/outputs/flaky/attempt-2/notes.txt",
    ];
    theirs.iter().for_each(|file| lab.write(file, "theirs"));
    lab.run("--tests flaky --max-failed-retries 1", 0);
    assert!(
        lab.path("out/outputs/flaky/attempt-2/events.jsonl")
            .exists()
    );

    theirs.push("out/outputs/flaky/added-later.txt");
    lab.write(theirs[4], "theirs");
    lab.run("--tests flaky", 0);
    assert!(
        !lab.path("out/outputs/flaky/attempt-2/events.jsonl")
            .exists()
    );
    for file in theirs {
        assert_eq!(lab.read(file), "theirs");
    }
}

fn a_file_in_the_way_is_refused_by_name() {
    const DEJAGNU: &str = "Running target unix\nUsing /usr/share/dejagnu/baseboards/unix.exp\n";
    for (file, named) in [
        ("gdb.sum", "gdb.sum"),
        ("gdb.log", "gdb.log"),
        ("junit.xml", "junit.xml"),
        ("results.json", "results.json"),
        ("report.html/index.html", "report.html"),
        ("outputs", "outputs"),
        ("outputs/a-pass", "outputs/a-pass"),
        ("outputs/a-pass/gdb.log", "outputs/a-pass/gdb.log"),
    ] {
        let lab = Lab::new();
        let file = format!("out/{file}");
        lab.write(&file, DEJAGNU);
        let text = lab.run("--tests a-pass", 2);
        assert_contains(&text, &format!("out/{named} is in the way"));
        assert_eq!(lab.read(&file), DEJAGNU);
    }
}

fn a_file_that_gets_in_the_way_during_a_run_is_kept() {
    let lab = Lab::new();
    let mut command = lab.command("--tests awaits-release");
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let mut runner = command.spawn().unwrap();
    lab.wait_for("waiting");
    lab.write("out/gdb.sum", "theirs");
    lab.write("release", "");
    assert_eq!(runner.wait().unwrap().code(), Some(2));
    assert_eq!(lab.sum(), "theirs");
    assert_eq!(lab.results()["cases"][0]["status"], "passed");
    assert_contains(&lab.read("out/junit.xml"), "gdb.sum is in the way");
}

fn a_failed_set_up_loses_nothing() {
    let lab = Lab::new();
    lab.run("--tests flaky a-pass", 1);
    let sum = lab.sum();
    let events = lab.read("out/outputs/flaky/events.jsonl");
    for _ in 0..2 {
        lab.run("--failed --gdb /nonexistent", 2);
        assert_eq!(lab.read("out/gdb.sum.previous"), sum);
        assert_contains(&lab.read("out/junit.xml.previous"), "<failure");
        assert_eq!(lab.read("out/outputs/flaky/events.jsonl"), events);
    }
    assert_contains(&lab.run("--failed", 0), "2 passed");
    assert!(!lab.path("out/gdb.sum.previous").exists());
}

fn a_foreign_previous_file_is_kept_and_no_report_stays() {
    let lab = Lab::new();
    lab.run("--tests a-pass", 0);
    let sum = lab.sum();
    lab.write("out/gdb.sum.previous", "theirs");
    lab.run("--tests a-pass --gdb /nonexistent", 2);
    assert!(!lab.path("out/gdb.sum").exists());
    assert_contains(&lab.read("out/junit.xml"), "<error");
    assert_eq!(lab.read("out/gdb.sum.previous.2"), sum);
    lab.run("--tests a-pass", 0);
    assert!(!lab.path("out/gdb.sum.previous.2").exists());
    assert_eq!(lab.read("out/gdb.sum.previous"), "theirs");
}

fn without_a_ledger_only_our_logs_are_removed() {
    let lab = Lab::new();
    lab.run("--tests flaky --max-failed-retries 1", 0);
    std::fs::remove_file(lab.path("out/outputs/flaky/.written")).unwrap();
    lab.write("out/outputs/flaky/notes.txt", "theirs");
    lab.run("--tests flaky", 0);
    assert_eq!(lab.read("out/outputs/flaky/notes.txt"), "theirs");
    assert!(
        !lab.path("out/outputs/flaky/attempt-2/events.jsonl")
            .exists()
    );
}

fn a_refused_merge_loses_nothing() {
    let lab = Lab::new();
    lab.run("--tests a-pass z-pass --shard 1/1 --out shard", 0);
    lab.write("fail", "");
    lab.run("--tests a-pass", 1);
    let events = lab.read("out/outputs/a-pass/events.jsonl");
    lab.write("out/outputs/z-pass/gdb.log", "theirs");
    assert_contains(&lab.run("merge shard", 2), "z-pass/gdb.log is in the way");
    assert_eq!(lab.read("out/outputs/a-pass/events.jsonl"), events);
    assert_contains(&lab.run("merge shard --out shard", 2), "one of the shards");
    assert!(lab.path("shard/results.json").exists());
}

fn named_paths_are_written_through() {
    let lab = Lab::new();
    lab.write("real", "");
    symlink("real", lab.path("link")).unwrap();
    expect_exit(Command::new("mkfifo").arg(lab.path("pipe")), 0);
    for (flag, written) in [
        ("--timing-log-file", " s  a-pass\n"),
        ("--output-ignore-list-file", "\"Generic\": []"),
    ] {
        let writing_to = |path: &str| format!("--tests a-pass {flag} {path}");
        lab.run(&writing_to("link"), 0);
        assert!(lab.path("link").is_symlink());
        assert_contains(&lab.read("real"), written);

        let with_reader = "timeout 120 cat pipe >piped & \"$@\" && wait";
        expect_exit(lab.in_shell(with_reader, &writing_to("pipe")), 0);
        let pipe = lab.path("pipe").symlink_metadata().unwrap();
        assert!(pipe.file_type().is_fifo());
        assert_contains(&lab.read("piped"), written);

        // Through a link of our own, so that a fault here cannot replace the machine's.
        let stdout = format!("stdout{flag}");
        symlink("/dev/stdout", lab.path(&stdout)).unwrap();
        let printed = lab.run(&writing_to(&stdout), 0).matches(written).count();
        let otherwise = lab.run(&writing_to("real"), 0).matches(written).count();
        assert_eq!(printed, otherwise + 1);
    }
}

fn inherited_children_are_left_alone() {
    let lab = Lab::new();
    // `cat` copies the output, as the `tee` of `> >(tee log)` does, and then leaves a sign.
    let script = "mkfifo pipe; (cat pipe; echo the reader lived to the end) & exec \"$@\" >pipe";
    let text = expect_exit(lab.in_shell(script, "--tests a-pass no-check"), 1);
    assert_contains(&text, "Checks: 1 PASS, 1 UNRESOLVED");
    assert_contains(&text, "the reader lived to the end");
}

// The runner must end the helper that this leaves running.
#[allow(clippy::zombie_processes)]
fn starts_helper(cx: &Cx) -> Result<()> {
    let mut helper = Command::new("sleep").arg("300").spawn()?;
    std::fs::write(cx.folder().join("helper"), helper.id().to_string())?;
    drop(cx.launch_bare().debug()?);
    cx.check_eq("the helper lives", helper.try_wait()?, None);
    Ok(())
}

fn a_cases_helper_outlives_its_debugger_but_not_the_case() {
    let lab = Lab::new();
    lab.run("--tests starts-helper", 0);
    assert!(!is_alive(&lab.read("out/outputs/starts-helper/helper")));
}

fn failed_keeps_the_other_results() {
    let lab = Lab::new();
    lab.run("--tests a-pass flaky no-check", 1);
    let earlier = lab.results()["cases"][0]["attempts"].clone();
    // It would fail now, if it ran.
    lab.write("fail", "");
    let text = lab.run("--failed --tests flaky", 1);
    assert_contains(&text, "2 passed, 1 failed");

    let kept = &lab.results()["cases"][0];
    assert_eq!(kept["attempts"], earlier);
    assert_eq!(kept["is_from_earlier_run"], true);
    for report in ["gdb.sum", "gdb.log", "junit.xml", "report.html"] {
        let text = lab.read(&format!("out/{report}"));
        assert_contains(&text, "there is no file");
        assert_contains(&text, "the case makes a check");
    }
    assert_lacks(&lab.sum(), "FAIL: gdb.rocm/flaky.exp");
}
