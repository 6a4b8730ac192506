//! Time limits, evidence, and that nothing is left running.

use std::process::Command;

use crate::lab::{Lab, is_alive, signal};
use crate::support::{assert_contains, assert_lacks, assert_matches, eventually, expect_exit};

crate::tests![
    nothing_outlives_a_case,
    nothing_outlives_a_runner_that_is_signalled,
    a_timeout_leaves_evidence,
    a_debugger_that_does_not_answer_still_times_out,
    a_case_that_is_stuck_or_dies_is_a_failure,
    one_factor_scales_waits_and_watchdogs,
    a_wedged_machine_stops_the_run,
    cores_are_a_need,
    parallel_crashes_keep_their_own_cores,
];

/// The program, its three children, the debugger and the case's process.
fn pids(lab: &Lab) -> Vec<String> {
    let pids: Vec<String> = lab
        .read("pids")
        .lines()
        .filter_map(|line| line.strip_prefix("pid "))
        .map(Into::into)
        .collect();
    assert_eq!(pids.len(), 6);
    pids
}

fn nothing_outlives_a_case() {
    let mut bystander = Command::new("sleep").arg("300").spawn().unwrap();
    for (ending, code) in [("return", 0), ("panic", 1), ("abort", 1)] {
        let lab = Lab::new();
        lab.write("ending", ending);
        lab.run("--tests children", code);
        assert_eq!(
            pids(&lab).iter().find(|pid| is_alive(pid)),
            None,
            "{ending}"
        );
    }
    assert_eq!(bystander.try_wait().unwrap(), None);
    bystander.kill().and_then(|()| bystander.wait()).unwrap();
}

fn nothing_outlives_a_runner_that_is_signalled() {
    for number in [libc::SIGINT, libc::SIGTERM, libc::SIGKILL] {
        let lab = Lab::new();
        let runner =
            lab.spawn("--tests children z-pass -j1 --default-timeout 1000 --cache-dir cache");
        lab.wait_for("pids");
        assert!(pids(&lab).iter().all(|pid| is_alive(pid)));
        signal(&runner, number);
        let ended = runner.wait_with_output().unwrap();
        if number == libc::SIGKILL {
            eventually("the supervisor to clean up", || {
                !pids(&lab).iter().any(|pid| is_alive(pid))
            });
            continue;
        }
        assert_eq!(pids(&lab).iter().find(|pid| is_alive(pid)), None);
        assert_eq!(ended.status.code(), Some(130));
        let console = String::from_utf8_lossy(&ended.stdout);
        assert_contains(&console, "Running when it stopped: children, for ");
        assert_contains(&console, "NOT RUN: z-pass");
        assert_contains(&lab.sum(), "UNRESOLVED: gdb.rocm/z-pass.exp: not run");
        assert_contains(&lab.sum(), "=== gdb Summary ===");
        roxmltree::Document::parse(&lab.read("out/junit.xml")).unwrap();
    }
}

fn a_timeout_leaves_evidence() {
    let lab = Lab::new();
    assert_contains(
        &lab.run("--tests children --default-timeout 4", 1),
        "run (timeout)",
    );
    let log = lab.read("out/gdb.log");
    assert_matches(
        &log,
        r"(?s)Evidence of the timeout.*process \d+, misbehave.*kernel stack of thread.*\[stack\].*#\d .* main \(",
    );
    assert_eq!(pids(&lab).iter().find(|pid| is_alive(pid)), None);
}

fn a_debugger_that_does_not_answer_still_times_out() {
    let lab = Lab::new();
    lab.write(
        "command",
        "python import os; print('so far', flush=True); os.kill(os.getpid(), 19)",
    );
    assert_contains(
        &lab.run("--tests given-command --default-timeout 4", 1),
        "got:      so far",
    );
    assert_contains(&lab.read("out/gdb.log"), "The debugger does not answer");
}

fn a_case_that_is_stuck_or_dies_is_a_failure() {
    let lab = Lab::new();
    assert_contains(
        &lab.run("--tests stuck dies no-check", 1),
        "was killed by SIGABRT",
    );
    assert_contains(
        &lab.sum(),
        "FAIL: gdb.rocm/stuck.exp: the case ends (timeout)",
    );
    assert_contains(&lab.sum(), "UNRESOLVED: gdb.rocm/dies.exp: the case ends");
    assert_contains(
        &lab.sum(),
        "UNRESOLVED: gdb.rocm/no-check.exp: the case makes a check",
    );
}

/// The program sleeps for 3 s, under a watchdog of 2 s.
fn one_factor_scales_waits_and_watchdogs() {
    let lab = Lab::new();
    assert_contains(
        &lab.run("--tests slow --default-timeout 1.5", 1),
        "Checks: 1 FAIL",
    );
    assert_contains(&lab.sum(), "(timeout)");
    assert_contains(&lab.run("--tests slow", 1), "SIGALRM");
    lab.run("--tests slow --default-timeout 1.5 --timeout-factor 5", 0);
}

fn a_wedged_machine_stops_the_run() {
    let lab = Lab::new();
    let cases = "--tests a-pass b-wedges c-pass z-pass -j1 --cache-dir cache --sanity-check --sanity-check-timeout 2";
    let text = lab.run(cases, 1);
    assert_contains(
        &text,
        "the machine is at fault, not the cases: the sanity check failed on GPU 0 after b-wedges",
    );
    assert_contains(&text, "NOT RUN: c-pass, z-pass");
    assert_contains(&lab.sum(), "PASS: gdb.rocm/b-wedges.exp");
    assert_lacks(&lab.sum(), "\nFAIL");
    if let Some(merged) = crate::reports::merged_by_gdb(&lab, &["out/gdb.sum"]) {
        assert_contains(&merged, "# of unresolved testcases\t2");
    }
}

fn cores_are_a_need() {
    let lab = Lab::new();
    let limited = lab.in_shell("ulimit -c 0; exec \"$@\"", "--tests core-1 gcore");
    expect_exit(limited, 0);
    assert_contains(
        &lab.sum(),
        "UNSUPPORTED: gdb.rocm/core-1.exp: require failed (the hard limit on core files is 0)",
    );
    assert_contains(&lab.sum(), "PASS: gdb.rocm/gcore.exp: the core is its own");
}

fn parallel_crashes_keep_their_own_cores() {
    let lab = Lab::new();
    lab.run("--tests core-1 core-2 z-pass -j3", 0);
    let sum = lab.sum();
    // No package mends a machine that sends its cores elsewhere, so the refusal is checked instead.
    match sum.contains("UNSUPPORTED") {
        true => assert_matches(
            &sum,
            r"core-2.exp: require failed \((kernel.core_pattern is|the hard limit)",
        ),
        false => assert_eq!(sum.matches("the core is its own").count(), 2),
    }
}
