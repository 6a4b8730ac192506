//! The questions that the debugger is asked at start-up, and what follows from its answers.

use std::process::Stdio;

use super::tree::Tree;
use crate::support::{
    assert_contains, assert_matches, eventually, expect_exit, read, write_script,
};

#[test]
fn what_a_debugger_lacks_is_unsupported_with_what_it_needs() {
    let tree = Tree::new();
    let old = "GNU gdb (rocm-rel-7.1-38) 16.3\ninfo lanes";
    let upstream = "GNU gdb (GDB) 18.1\nset amdgpu precise-memory";
    for (answers, case, reason) in [
        (old, "names", "needs the ROCgdb of ROCm 7.2 or later"),
        (old, "interrupt-twice", "needs GDB 18 or a ROCgdb of 2026"),
        (upstream, "lane-info", "needs ROCgdb"),
    ] {
        tree.debugger_answers(answers);
        // What else of the case can run is no concern here, since a stand-in runs it.
        let mut run = tree.command(&format!("--rocm-path rocm --tests {case}"));
        run.output().unwrap();
        let skip = format!("(?m)^UNSUPPORTED: gdb.rocm/{case}.exp: .*{reason}");
        assert_matches(&read(tree.path("out/gdb.sum")), &skip);
    }
}

#[test]
fn a_debugger_that_hangs_or_floods_gets_a_short_error() {
    let tree = Tree::new();
    let refusal = |body: &str, factor: &str| {
        write_script(tree.path("rocm/bin/rocgdb"), body);
        let run = format!("--rocm-path rocm --tests simple --timeout-factor {factor}");
        expect_exit(tree.command(&run), 2)
    };
    assert_contains(
        &refusal("exec sleep 600", "0.001"),
        "did not end within 120.0ms",
    );
    let text = refusal("exec yes", "1");
    assert_contains(&text, "printed more than 4 MiB");
    assert!(text.len() < 10_000, "{} bytes", text.len());
}

#[test]
fn a_probe_and_its_children_die_with_a_killed_runner() {
    let tree = Tree::new();
    let pid_file = tree.path("pid");
    let script = format!(
        "trap '' TERM\nsleep 600 &\necho $! > {}\nwait",
        pid_file.display()
    );
    write_script(tree.path("rocm/bin/rocgdb"), &script);
    let mut run = tree.command("--rocm-path rocm --tests simple");
    let mut runner = run.stdout(Stdio::null()).spawn().unwrap();
    eventually("the probe to start", || {
        pid_file.exists() && read(&pid_file).ends_with('\n')
    });
    runner.kill().unwrap();
    runner.wait().unwrap();
    // One that has ended has no command line, even before it is reaped.
    let command_line = format!("/proc/{}/cmdline", read(&pid_file).trim());
    eventually("its child to end", || {
        std::fs::read(&command_line).unwrap_or_default().is_empty()
    });
}
