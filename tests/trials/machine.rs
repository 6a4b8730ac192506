//! The machine is not blamed on the debugger, and a wait takes no longer than it must.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::lab::{Lab, signal};
use crate::machine_cases::SHORT_LIMIT;
use crate::support::{assert_contains, assert_lacks, assert_matches, expect_exit, on_terminal};

crate::tests![
    without_ptrace_nothing_can_be_tested,
    a_run_needs_no_session_leader,
    bisect_skips_what_is_not_the_commits_fault,
    a_stopped_runner_counts_no_time,
    a_stopped_tree_counts_no_time,
    nohup_is_respected,
    the_binary_may_be_replaced_during_a_run,
    a_long_variable_reaches_the_debugger,
    watchdogs_follow_the_limit_of_a_case,
    a_wait_ends_when_the_program_has_exited,
    a_timeout_under_mi_leaves_evidence,
    mi_takes_an_error_after_running,
    the_user_takes_over_under_mi,
    a_thread_id_outlasts_a_second_inferior,
    the_rerun_line_fails_as_the_run_did,
];

/// Makes a system call fail with `errno` in `command` and all that it starts, as a container's
/// profile does. With an `errno` of 0, the call does nothing and returns 0.
fn intercepting(system_call: libc::c_long, errno: i32, mut command: Command) -> Command {
    let intercept = move || {
        let step = |code: u32, k: u32, skip_if_false: u8| libc::sock_filter {
            code: code as u16,
            jt: 0,
            jf: skip_if_false,
            k,
        };
        // The number of the system call is the first word of what the filter sees.
        let mut steps = [
            step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
            step(libc::BPF_JMP | libc::BPF_JEQ, system_call as u32, 1),
            step(libc::BPF_RET, libc::SECCOMP_RET_ERRNO | errno as u32, 0),
            step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0),
        ];
        let filter = libc::sock_fprog {
            len: steps.len() as u16,
            filter: steps.as_mut_ptr(),
        };
        // SAFETY: the filter outlives the call, which copies it.
        let is_set = unsafe {
            libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
                && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &filter) == 0
        };
        is_set.then_some(()).ok_or_else(io::Error::last_os_error)
    };
    // SAFETY: it only makes system calls, which is safe between fork and exec.
    unsafe { command.pre_exec(intercept) };
    command
}

fn without_ptrace_nothing_can_be_tested() {
    let lab = Lab::new();
    for (arguments, code) in [
        ("--tests a-pass", 2),
        ("--tests a-pass --bisect", 125),
        ("doctor", 2),
    ] {
        let without_ptrace = intercepting(libc::SYS_ptrace, libc::EPERM, lab.command(arguments));
        let text = expect_exit(without_ptrace, code);
        assert_matches(&text, "ptrace is forbidden here .*Operation not permitted");
        assert_lacks(&text, "are allowed");
        assert_lacks(&text, "sim: ready");
    }
}

/// Under a minimal init, or in a new namespace of processes, the session's number is 0.
fn a_run_needs_no_session_leader() {
    let lab = Lab::new();
    // This case takes a lease, and giving one back ends the processes of other sessions. It has no
    // helper, which would count as one of those, since /proc still gives the real session.
    let command = lab.command("--tests c-pass");
    let text = expect_exit(intercepting(libc::SYS_getsid, 0, command), 0);
    assert_contains(&text, "1 passed");
}

fn bisect_skips_what_is_not_the_commits_fault() {
    let lab = Lab::new();
    lab.run("--tests a-pass --bisect --no-such-flag", 125);
    lab.run("--tests no-check --bisect", 1);
    lab.write("wedged", "");
    let on_sick_machine = "--tests a-pass --sanity-check --sanity-check-timeout 0.5 --bisect";
    assert_contains(&lab.run(on_sick_machine, 125), "the machine is at fault");
}

/// Lets more time pass than the short limit and the runner's grace.
fn outlast_the_limit() {
    std::thread::sleep(SHORT_LIMIT + Duration::from_millis(1200));
}

#[track_caller]
fn assert_ends_with(runner: Child, code: i32) {
    let ended = runner.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&ended.stdout);
    assert_eq!(ended.status.code(), Some(code), "{text}");
}

fn a_stopped_runner_counts_no_time() {
    let lab = Lab::new();
    let runner = lab.spawn_to_stop("--tests hurried");
    lab.wait_for("waiting");
    signal(&runner, libc::SIGSTOP);
    lab.write("release", "");
    outlast_the_limit();
    signal(&runner, libc::SIGCONT);
    assert_ends_with(runner, 0);
}

/// Stops `root` and all under it, each before its children, and returns their ids.
fn stop_tree(root: i32) -> Vec<i32> {
    // SAFETY: a stopped parent reaps no child, so the number cannot have passed to a stranger.
    unsafe { libc::kill(root, libc::SIGSTOP) };
    let mut stopped = vec![root];
    for entry in std::fs::read_dir("/proc").unwrap().flatten() {
        let status = std::fs::read_to_string(entry.path().join("status")).unwrap_or_default();
        if status.contains(&format!("\nPPid:\t{root}\n"))
            && let Ok(child) = entry.file_name().to_string_lossy().parse()
        {
            stopped.extend(stop_tree(child));
        }
    }
    stopped
}

fn a_stopped_tree_counts_no_time() {
    let lab = Lab::new();
    let limit = SHORT_LIMIT.as_secs();
    let runner = lab.spawn_to_stop(&format!("--tests shell-awaits --default-timeout {limit}"));
    lab.wait_for("waiting");
    let stopped = stop_tree(runner.id() as i32);
    lab.write("release", "");
    outlast_the_limit();
    for &process in stopped.iter().rev() {
        // SAFETY: its parent is still stopped.
        unsafe { libc::kill(process, libc::SIGCONT) };
    }
    assert_ends_with(runner, 0);
    assert!(stopped.len() >= 5, "runner, supervisor, case, gdb, shell");
}

fn nohup_is_respected() {
    for (script, code) in [("exec nohup \"$@\"", 0), ("exec \"$@\"", 130)] {
        let lab = Lab::new();
        let mut command = lab.in_shell(script, "--tests awaits-release");
        command.stdin(Stdio::null()).stderr(Stdio::null());
        // SAFETY: one system call, which undoes a `nohup` around these tests.
        unsafe {
            command.pre_exec(|| {
                libc::signal(libc::SIGHUP, libc::SIG_DFL);
                Ok(())
            })
        };
        let runner = command.stdout(Stdio::piped()).spawn().unwrap();
        lab.wait_for("waiting");
        signal(&runner, libc::SIGHUP);
        lab.write("release", "");
        assert_ends_with(runner, code);
    }
}

fn the_binary_may_be_replaced_during_a_run() {
    let lab = Lab::new();
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let binary = folder.path().join("runner");
    std::fs::hard_link(std::env::current_exe().unwrap(), &binary).unwrap();
    let mut command = lab.in_shell(
        "shift; exec \"$BINARY\" \"$@\"",
        "--tests awaits-release --repeat 2 -j1",
    );
    command.env("BINARY", &binary).stdout(Stdio::piped());
    let runner = command.spawn().unwrap();
    lab.wait_for("waiting");
    std::fs::remove_file(&binary).unwrap();
    std::fs::write(&binary, "half linked").unwrap();
    lab.write("release", "");
    assert_ends_with(runner, 0);
    assert!(lab.results()["cases"][0]["attempts"][1].is_object());
}

fn a_long_variable_reaches_the_debugger() {
    let lab = Lab::new();
    let folder = format!("/nowhere{}", "/abcdefghi".repeat(99));
    let variable = vec![folder; 71].join(":");
    assert!(variable.len() > 70_000);
    lab.write("variable", &variable);
    let mut command = lab.command("--tests sees-variable");
    expect_exit(command.env("LD_LIBRARY_PATH", variable), 0);
}

fn watchdogs_follow_the_limit_of_a_case() {
    let lab = Lab::new();
    for (flags, limit) in [
        ("--case-timeout 5000", 5000),
        ("--case-timeout 100 --timeout-factor 3", 300),
    ] {
        lab.run(&format!("--tests watchdog {flags}"), 0);
        let seconds: u32 = lab.read("watchdog").parse().unwrap();
        assert!(limit < seconds && seconds < 3 * limit, "{flags}: {seconds}");
    }
}

fn a_wait_ends_when_the_program_has_exited() {
    let lab = Lab::new();
    let text = lab.run("--tests outlives-program", 1);
    assert_contains(&text, "Checks: 4 FAIL\n");
    assert_lacks(&lab.sum(), "timeout");
    assert_eq!(text.matches("got:      [Inferior 1 ").count(), 2, "{text}");
    assert_contains(&text, "exited-normally");
    assert_contains(&text, "[it exited with code 0]");
}

fn a_timeout_under_mi_leaves_evidence() {
    let lab = Lab::new();
    let text = lab.run("--tests mi-never-stops --default-timeout 4", 1);
    assert_contains(&text, "FAIL: -exec-run (timeout)");
    assert_contains(&text, "Checks: 1 FAIL\n");
    assert_matches(
        &lab.read("out/gdb.log"),
        r"(?s)Evidence of the timeout.*process \d+, misbehave.*\[stack\].*\n> #\d [^\n]* main \(",
    );
}

fn mi_takes_an_error_after_running() {
    assert_contains(&Lab::new().run("--tests mi-aborted", 0), "Checks: 5 PASS\n");
}

fn the_user_takes_over_under_mi() {
    let lab = Lab::new();
    let mut user = on_terminal(lab.command("--tests mi-fails --interactive"));
    user.exp_string("FAIL: -no-such-command").unwrap();
    user.exp_string("The debugger is yours").unwrap();
    user.send_line("-stack-list-frames").unwrap();
    user.exp_regex(r#"(?s)-stack-list-frames.*\^done,stack=.*func="ready""#)
        .unwrap();
    user.send_line("quit").unwrap();
    assert_contains(&user.exp_eof().unwrap(), "Checks: 1 FAIL");
}

fn a_thread_id_outlasts_a_second_inferior() {
    let text = Lab::new().run("--tests second-inferior", 0);
    assert_contains(&text, "Checks: 2 PASS\n");
}

fn the_rerun_line_fails_as_the_run_did() {
    let lab = Lab::new();
    lab.write("architecture", "*");
    lab.run("--tests known-failure --no-xfail --case-timeout 500", 1);
    let results = lab.results();
    let line = results["cases"][0]["rerun"].as_str().unwrap();
    assert_contains(line, "--case-timeout 500");
    assert_contains(&expect_exit(lab.in_shell(line, ""), 1), "2 FAIL");
}
