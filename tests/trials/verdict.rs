//! A run is never green by mistake.

use std::process::Command;

use gdbcases::include_dir::{Dir, DirEntry, File};

use crate::lab::{Lab, signal};
use crate::support::{
    CHECKOUT, assert_contains, assert_lacks, assert_matches, expect_exit, optional, report_skip,
    without_rocm,
};

crate::tests![
    a_debugger_must_quit_cleanly,
    a_debugger_that_hangs_on_quit_fails,
    a_core_of_the_debugger_fails_its_case,
    real_sanitizers_fail_a_case_and_a_leak_warns,
    a_swallowed_crash_or_timeout_still_fails,
    a_known_crash_excuses_no_other,
    an_expectation_belongs_to_one_check,
    a_crash_in_an_ignored_case_is_shown,
    a_run_needs_a_passing_check_of_its_own,
    a_stop_on_the_host_is_no_stop_of_a_wave,
    an_empty_snapshot_is_refused,
    a_failure_keeps_its_name_and_prefixes,
    a_stale_binary_says_so,
    auto_does_not_fall_back_to_sim_in_ci,
    an_early_end_leaves_no_stale_reports,
    a_killed_run_leaves_a_red_junit_file,
    an_interrupted_repeat_keeps_its_failure,
    unlike_shards_are_not_merged,
    options_of_a_run_are_not_ignored_before_a_subcommand,
];

/// The `cases/` that the runner of the fixtures claims to be built from.
pub static CASE_SOURCES: Dir = Dir::new("", &[DirEntry::File(File::new("known.rs", b"as built"))]);

const BOTH_INTERFACES: &str = "--tests quits-cli quits-mi -j2";

#[track_caller]
fn assert_both_fail(lab: &Lab, title: &str) {
    let sum = lab.sum();
    for case in ["quits-cli", "quits-mi"] {
        assert_contains(&sum, &format!("PASS: gdb.rocm/{case}.exp: it answers\n"));
        assert_contains(&sum, &format!("\nFAIL: gdb.rocm/{case}.exp: {title}\n"));
    }
}

#[track_caller]
fn assert_junit_is_red(lab: &Lab, folder: &str) {
    let xml = lab.read(&format!("{folder}/junit.xml"));
    let document = roxmltree::Document::parse(&xml).unwrap();
    let is_red = |node: roxmltree::Node| node.has_tag_name("failure") || node.has_tag_name("error");
    assert!(document.descendants().any(is_red), "{xml}");
}

fn a_debugger_must_quit_cleanly() {
    let lab = Lab::new();
    lab.write("on-quit", "None");
    lab.run(BOTH_INTERFACES, 0);
    for (expression, how) in [
        ("os.abort()", "was killed by SIGABRT"),
        ("os._exit(3)", "exited with code 3"),
    ] {
        let on_quit = format!("(os.write(2, b'last words'), {expression})");
        lab.write("on-quit", &on_quit);
        assert_matches(&lab.run(BOTH_INTERFACES, 1), "(?s)got: .*last words");
        assert_both_fail(&lab, &format!("the debugger quits (the debugger {how})"));
        assert_junit_is_red(&lab, "out");
    }
}

fn a_debugger_that_hangs_on_quit_fails() {
    let lab = Lab::new();
    lab.write("on-quit", "time.sleep(300)");
    lab.run(&format!("{BOTH_INTERFACES} --default-timeout 3"), 1);
    assert_both_fail(&lab, "the debugger quits (timeout)");
    assert_contains(&lab.read("out/gdb.log"), "Evidence of the timeout");
}

/// As after an internal error, a child of the debugger dumps the core, and the exit code is 0.
fn a_core_of_the_debugger_fails_its_case() {
    let lab = Lab::new();
    lab.write(
        "on-quit",
        "os.wait() if os.fork() else (resource.setrlimit(resource.RLIMIT_CORE, (1 << 20,) * 2), \
         os.kill(os.getpid(), 31))",
    );
    let status = lab.command(BOTH_INTERFACES).output().unwrap().status;
    if lab.sum().contains("UNSUPPORTED") {
        return report_skip("cores do not land in the working folder here");
    }
    assert_eq!(status.code(), Some(1));
    assert_both_fail(&lab, "the debugger dumps no core");
}

fn real_sanitizers_fail_a_case_and_a_leak_warns() {
    let lab = Lab::new();
    let built = Command::new("g++")
        .args(["-g", "-no-pie", "-fsanitize=address,undefined", "-o"])
        .arg(lab.path("sanitized"))
        .arg(format!("{CHECKOUT}/tests/programs/sanitized.cpp"))
        .status();
    let is_built = built.unwrap().success();
    if optional(is_built.then_some(()), "g++ has no sanitizers").is_none() {
        return;
    }
    let sanitized = "../../../sanitized";

    lab.write(
        "helpers",
        &format!(
            "asan log={sanitized} use-after-free >/dev/null 2>&1\n\
             asan terminal=env -i {sanitized} use-after-free\n\
             elsewhere=cd ../../.. && ./sanitized use-after-free >/dev/null 2>&1\n\
             ubsan={sanitized} overflow\n\
             healthy={sanitized} nothing"
        ),
    );
    let text = lab.run("--tests runs-helper", 1);
    assert_contains(&text, "Checks: 5 PASS, 4 FAIL\n");
    for (variant, report) in [
        ("asan log", "AddressSanitizer: heap-use-after-free"),
        ("asan terminal", "AddressSanitizer: heap-use-after-free"),
        ("elsewhere", "AddressSanitizer: heap-use-after-free"),
        ("ubsan", "runtime error: signed integer overflow"),
    ] {
        let failure = format!("FAIL: {variant}: no sanitizer reports an error\n");
        let shown = text.split_once(&failure).expect(&text).1;
        assert_contains(shown.split("FAIL: ").next().unwrap(), report);
    }

    // As the debugger's wrapper, it also decides the exit code.
    let wrap = |after_gdb: &str| lab.write_debugger("wrapper", &format!("gdb \"$@\"; {after_gdb}"));
    let run = |code| {
        let mut command = lab.command(&format!("{BOTH_INTERFACES} --gdb ./wrapper"));
        expect_exit(command.env("ASAN_OPTIONS", "detect_leaks=1"), code)
    };
    lab.write("on-quit", "None");
    wrap(&format!("exec {sanitized} use-after-free"));
    run(1);
    assert_both_fail(&lab, "no sanitizer reports an error");
    wrap(&format!("exec {sanitized} leak"));
    assert_contains(&run(0), "warning: quits-mi: memory was leaked: SUMMARY: ");
    assert_contains(&lab.read("out/gdb.log"), "Direct leak of");
    wrap(&format!("{sanitized} leak; exit 139"));
    run(1);
    assert_both_fail(
        &lab,
        "the debugger quits (the debugger exited with code 139)",
    );
}

fn a_swallowed_crash_or_timeout_still_fails() {
    let lab = Lab::new();
    for (command, remark) in [
        (
            "python import os; os.kill(os.getpid(), 9)",
            "(the debugger was killed by SIGKILL)",
        ),
        (
            "maint internal-error planted",
            "(the debugger hit an internal error)",
        ),
        (
            "python import os; os._exit(0)",
            "(the debugger exited with code 0)",
        ),
        ("shell sleep 300", "(timeout)"),
    ] {
        lab.write("command", command);
        let limit = if remark == "(timeout)" { 2 } else { 100 };
        let text = lab.run(&format!("--tests swallows --default-timeout {limit}"), 1);
        assert_contains(&text, "Checks: 1 PASS, 1 FAIL\n");
        assert_contains(&text, remark);
    }
}

fn a_known_crash_excuses_no_other() {
    let lab = Lab::new();
    let text = lab.run("--tests covers-one-crash", 1);
    assert_contains(&text, "Checks: 1 PASS, 1 FAIL, 1 KFAIL\n");
    assert_contains(&text, "FAIL: swallowed: python");
}

fn an_expectation_belongs_to_one_check() {
    let lab = Lab::new();
    let text = lab.run("--tests expects-too-much", 1);
    assert_contains(&text, "Checks: 5 FAIL, 2 UNSUPPORTED\n");
    for title in [
        "FAIL: unsupported: the next\n",
        "FAIL: held back: the next\n",
        "FAIL: after the variant\n",
        "(the debugger was killed by SIGKILL)\n",
        "FAIL: crash on quit: the debugger quits (the debugger exited with code 3)\n",
    ] {
        assert_contains(&text, title);
    }
}

fn a_crash_in_an_ignored_case_is_shown() {
    let lab = Lab::new();
    lab.write(
        "list.json",
        r#"{"Generic": ["gdb.rocm/crashes-late.exp", "gdb.rocm/no-check.exp"]}"#,
    );
    let text = lab.run(
        "--tests a-pass crashes-late no-check --ignore-list-file list.json --quiet",
        0,
    );
    assert_contains(&text, "(the debugger was killed by SIGKILL)");
    assert_lacks(&text, "the case makes a check");
}

fn a_run_needs_a_passing_check_of_its_own() {
    let lab = Lab::new();
    lab.write("list.json", r#"{"Generic": ["gdb.rocm/no-check.exp"]}"#);
    let ignoring = "--ignore-list-file list.json";
    let text = lab.run(&format!("--tests no-check unsupported {ignoring}"), 2);
    assert_contains(&text, "No check passed");
    assert_junit_is_red(&lab, "out");
    lab.run(&format!("--tests no-check {ignoring} --bisect"), 125);

    lab.run("--tests a-pass no-check", 1);
    lab.run(&format!("--failed {ignoring}"), 2);
    assert_junit_is_red(&lab, "out");
}

fn a_stop_on_the_host_is_no_stop_of_a_wave() {
    for case in ["host-stop", "host-stop-mi"] {
        assert_contains(
            &Lab::new().run(&format!("--tests {case}"), 1),
            "expected: that a wave hits breakpoint 1, and no host thread",
        );
    }
}

fn an_empty_snapshot_is_refused() {
    let lab = Lab::new();
    lab.write("text-one", "\n");
    assert_contains(&lab.run("--tests snap-a --update", 1), "the text is empty");
    assert!(!lab.path("snapshots/snap-a").exists());
}

fn a_failure_keeps_its_name_and_prefixes() {
    let lab = Lab::new();
    lab.run("--tests crashes-in-attach --out before", 1);
    lab.run("--tests crashes-in-attach", 1);
    assert_contains(
        &lab.sum(),
        "\nFAIL: gdb.rocm/crashes-in-attach.exp: outer: inner: attach <n> (the debugger was killed",
    );
    assert_contains(&lab.run("compare before out", 0), "No regression.");
}

fn a_stale_binary_says_so() {
    const STALE: &str = "this binary is older than the checkout";
    let lab = Lab::new();
    lab.write("text-one", "text");
    lab.run("--tests snap-a --update", 0);
    std::fs::rename(lab.path("snapshots/snap-a"), lab.path("snapshots/newer")).unwrap();
    lab.write("cases/known.rs", "as built");
    let text = lab.run("--tests a-pass", 0);
    assert_contains(&text, "unreferenced snapshot");
    assert_lacks(&text, STALE);

    for file in ["cases/known.rs", "cases/newer.rs"] {
        lab.write(file, "edited since");
        let text = lab.run("--tests a-pass", 0);
        assert_matches(&text, &format!("{STALE}.*{file}"));
        assert_lacks(&text, "unreferenced snapshot");
        assert_contains(&lab.run("--tests newer", 2), STALE);
        let in_ci = expect_exit(lab.command("--tests a-pass").env("CI", "true"), 2);
        assert_contains(&in_ci, STALE);
        std::fs::remove_file(lab.path(file)).unwrap();
    }
}

fn auto_does_not_fall_back_to_sim_in_ci() {
    let lab = Lab::new();
    let in_ci = |target: &str, ci: &str| {
        let mut command = lab.command(&format!("--tests a-pass --target {target}"));
        without_rocm(&mut command).env("CI", ci);
        command
    };
    expect_exit(in_ci("auto", "false"), 0);
    if lab.results()["target"]["name"] != "sim" {
        return report_skip("this machine has a GPU debugger");
    }
    assert_contains(
        &expect_exit(in_ci("auto", "true"), 2),
        "in CI, pass --target",
    );
    expect_exit(in_ci("sim", "true"), 0);
    expect_exit(
        in_ci("auto", "true").env("CARGO_MANIFEST_DIR", lab.path("")),
        0,
    );
}

fn an_early_end_leaves_no_stale_reports() {
    let lab = Lab::new();
    let shard = "--tests a-pass --shard 1/1 --out shard";
    for mistake in [
        "--gdb /nonexistent",
        "--ignore-list-file missing.json",
        "--filter no-such-case",
        "--no-such-flag",
        "--filter build --no-such-flag",
        "--tests z-pass list --no-such-flag",
    ] {
        lab.run(shard, 0);
        lab.run("merge shard", 0);
        lab.run(&format!("{shard} {mistake}"), 2);
        assert_junit_is_red(&lab, "shard");
        lab.run("compare out shard", 2);
        lab.run("merge shard", 2);
        assert_junit_is_red(&lab, "out");
        assert!(!lab.path("out/gdb.sum").exists(), "{mistake}");
    }

    let in_usual_folder = |arguments: &str, code| {
        // The first two arguments are the lab's `--out`.
        let script = format!("runner=$1; shift 3; exec \"$runner\" \"$@\" {arguments}");
        expect_exit(lab.in_shell(&script, "--tests a-pass"), code)
    };
    in_usual_folder("", 0);
    in_usual_folder("--no-such-flag", 2);
    assert_junit_is_red(&lab, "rocgdb-tests-out");
}

fn a_killed_run_leaves_a_red_junit_file() {
    let lab = Lab::new();
    lab.run("--tests a-pass", 0);
    let mut runner = lab.spawn("--tests awaits-release");
    lab.wait_for("waiting");
    signal(&runner, libc::SIGKILL);
    runner.wait().unwrap();
    assert_junit_is_red(&lab, "out");
    assert!(!lab.path("out/results.json").exists());
    lab.run("--tests a-pass", 0);
    assert_lacks(&lab.read("out/junit.xml"), "<error");
}

fn an_interrupted_repeat_keeps_its_failure() {
    let lab = Lab::new();
    let mut runner = lab.spawn("--tests fails-then-waits --repeat 3 -j1");
    lab.wait_for("waiting");
    signal(&runner, libc::SIGTERM);
    assert_eq!(runner.wait().unwrap().code(), Some(130));
    assert_eq!(lab.results()["cases"][0]["status"], "failed");
    assert_contains(&lab.sum(), "FAIL: gdb.rocm/fails-then-waits.exp: first\n");
}

fn unlike_shards_are_not_merged() {
    let lab = Lab::new();
    let first = "--tests a-pass z-pass --shard 1/2 --out s1";
    let second = "--tests a-pass z-pass --shard 2/2 --out s2";
    lab.write_debugger("rebuilt", "exec gdb \"$@\"");
    lab.write("list.json", r#"{"Generic": ["gdb.rocm/a-pass.exp"]}"#);
    lab.run(first, 0);
    for (difference, what) in [
        ("--gdb ./rebuilt", "debugger builds"),
        ("--compile-flags=-DX", "flags"),
        ("--update", "flags"),
        ("--repeat 2", "flags"),
        ("--max-failed-retries 1", "flags"),
        (
            "--ignore-list-file list.json",
            "expectations or ignore lists",
        ),
    ] {
        lab.run(&format!("{second} {difference}"), 0);
        assert_contains(&lab.run("merge s1 s2", 2), &format!("different {what}"));
    }

    lab.write("snapshots/z-pass/new.snap", "---\n---\ntext\n");
    lab.run(second, 0);
    assert_contains(&lab.run("merge s1 s2", 2), "different baselines");

    // As with ROCm's `rocgdb`, the script is the same, and the debugger beside it is not.
    for (shard, build) in [(first, "one"), (second, "another")] {
        lab.write("rebuilt-py3.12", build);
        lab.run(&format!("{shard} --gdb ./rebuilt"), 0);
    }
    assert_contains(&lab.run("merge s1 s2", 2), "different debugger builds");

    lab.run(first, 0);
    for (rerun, code) in [("--gdb ./rebuilt", 2), ("--timeout-factor 2", 0)] {
        lab.write("fail", "");
        lab.run(second, 1);
        std::fs::remove_file(lab.path("fail")).unwrap();
        lab.run(&format!("--failed --out s2 {rerun}"), 0);
        lab.run("merge s1 s2", code);
    }
}

fn options_of_a_run_are_not_ignored_before_a_subcommand() {
    let lab = Lab::new();
    let listed = lab.run("--tests a-pass c-pass z-pass --shard 2/3 list", 0);
    assert_eq!(listed.lines().count(), 1);
    assert_contains(&listed, "c-pass");
    assert_contains(
        &lab.run("--repeat 3 list", 2),
        "--repeat is an option of a run, and means nothing to `list`",
    );
    assert_contains(&lab.run("--shard 1/2 merge a b", 2), "--shard is an option");
}
