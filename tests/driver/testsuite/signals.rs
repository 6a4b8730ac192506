//! Whom a file can signal. Outside their own processes, these tests send only signal 0.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use super::lab::Lab;
use crate::support::{report_skip, results};

#[test]
fn kill_reads_the_whole_number_of_a_group() {
    // Were the stand-in missing, the system's program must not be handed a group.
    let script = r#"
        if {![string match [pwd]/* [auto_execok kill]]} { fail "kill is ours"; return }
        set own [lindex [exec cat /proc/self/stat] 4]
        gdb_assert {![catch {exec kill -0 -$own}]} "our own group is found"
        gdb_assert {[catch {exec kill -0 -29999999}]} "a group that does not exist is not"
    "#;
    if let Some(lab) = Lab::new(&[("gdb.demo/group.exp", script)]) {
        lab.run("--tests gdb.demo", 0);
    }
}

#[test]
fn a_bystander_is_out_of_reach_by_any_route() {
    // SAFETY: with these arguments, the call only returns Landlock's version.
    if unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, 1_usize) } < 6 {
        return report_skip("this kernel's Landlock cannot confine signals");
    }
    let mut bystander = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let script = format!(
        r#"
        foreach_with_prefix route {{ {{exec kill -0 $pid}} {{exec env -i kill -0 $pid}} {{exec sh -c "kill -0 $pid"}} }} {{
            set pid [pid]
            gdb_assert {{![catch $route]}} "its own process"
            set pid {}
            gdb_assert {{[catch $route why] && [string match "*not permitted*" $why]}} "a bystander"
        }}"#,
        bystander.id()
    );
    if let Some(lab) = Lab::new(&[("gdb.demo/reach.exp", &script)]) {
        lab.run("--tests gdb.demo", 0);
    }
    bystander.wait().unwrap();
}

#[test]
fn a_test_that_slurms_signal_reaches_before_the_runner_has_not_failed() {
    let files = [
        ("gdb.demo/a-fails.exp", "fail {of its own}"),
        ("gdb.demo/b-dies.exp", "exec kill -TERM [pid]\nafter 600000"),
        ("gdb.demo/c-waits.exp", "after 600000"),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    let mut command = lab.command("-j3 --toolchain gnu --tests gdb.demo");
    command.env("SLURM_JOB_ID", "1").stdout(Stdio::piped());
    let mut runner = command.spawn().unwrap();
    let mut console = BufReader::new(runner.stdout.take().unwrap()).lines();
    for _ in 0..2 {
        let is_end = |line: &String| line.starts_with("FAIL  ");
        console.by_ref().map_while(Result::ok).find(is_end).unwrap();
    }
    let pid = rustix::process::Pid::from_child(&runner);
    rustix::process::kill_process(pid, rustix::process::Signal::TERM).unwrap();
    console.for_each(drop);
    runner.wait().unwrap();
    let cases = &results(&lab.path("out"))["cases"];
    assert_eq!(
        [0, 1, 2].map(|case| &cases[case]["status"]),
        ["failed", "not_run", "not_run"]
    );
}
