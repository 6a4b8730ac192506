//! Which testsuite, files and toolchains a command line takes.

use super::lab::{Lab, labelled_lines};
use crate::support::{
    assert_contains, assert_lacks, assert_matches, expect_exit, optional_tool, read, rocgdb_tests,
    with, write,
};

#[test]
fn the_testsuites_folder_may_have_any_name() {
    let Some(lab) = Lab::new(&[("gdb.demo/a.exp", "clean_restart\npass one")]) else {
        return;
    };
    std::fs::rename(lab.path("testsuite"), lab.path("copy")).unwrap();
    let arguments = "--testsuite-dir copy --out out --toolchain gnu --tests gdb.demo";
    expect_exit(with(rocgdb_tests(&lab.path("")), arguments), 0);
    assert_contains(&lab.summary(), "PASS: gdb.demo/a.exp: one");
}

#[test]
fn ports_and_originals_are_chosen_and_compared() {
    let files = [
        ("gdb.rocm/simple.exp", "fail {the original}"),
        ("gdb.rocm/unported.exp", "pass one"),
        ("gdb.rocm/runtime-core-abort.exp", "pass one"),
        ("gdb.demo/host.exp", "pass one"),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    lab.run("--tests gdb.rocm/simple.exp unported --use port", 0);
    assert_contains(&lab.summary(), "PASS: gdb.rocm/unported.exp: one");
    assert_lacks(&lab.summary(), "the original");
    let both = lab.run("--tests simple", 1);
    assert_matches(
        &both,
        r"disagree.*\n +gdb.rocm/simple.exp: the port passed, and the original failed",
    );
    assert_matches(
        &lab.summary(),
        "Running target unix\n.*\n.*\nRunning /.*/gdb.rocm/simple.exp ...\nFAIL(?s:.*)Running target unix/ports\n",
    );

    for (flag, only) in [
        ("--cpu-tests", "PASS: gdb.demo/host.exp: one"),
        (
            "--gpu-corefile-tests",
            "PASS: gdb.rocm/runtime-core-abort.exp: one",
        ),
    ] {
        lab.run(flag, 0);
        assert_eq!(labelled_lines(&lab.summary()), [only]);
    }
    let list = expect_exit(lab.command("list"), 0);
    assert_matches(&list, r"\nported +gdb.rocm/simple.exp\n");
    assert_matches(
        &list,
        r"\nnot ported +gdb.rocm/unported.exp\nand 1 file in other",
    );
    assert_contains(
        &lab.run("--tests gdb.demo/hots.exp", 2),
        "did you mean gdb.demo/host.exp?",
    );
}

#[test]
fn each_toolchain_is_a_job_with_its_own_ignore_list_and_rerun() {
    let script = "gdb_assert {[string equal $CC_FOR_TARGET gcc]} compiler";
    let lab = optional_tool("clang").and_then(|_| Lab::new(&[("gdb.demo/cc.exp", script)]));
    let Some(lab) = lab else {
        return;
    };
    let first = "--parallel --fraction 0.25 --tests gdb.demo --output-ignore-list-file ignore.json";
    expect_exit(lab.command(first), 1);
    assert_matches(
        &lab.summary(),
        r"(?s)target unix/gnu\n.*PASS.*target unix/llvm\n.*FAIL",
    );
    let list: serde_json::Value = serde_json::from_str(&read(lab.path("ignore.json"))).unwrap();
    assert_eq!(
        list,
        serde_json::json!({"Generic": [], "GCC": [], "LLVM": ["gdb.demo/cc.exp"]})
    );

    let other_flags = expect_exit(lab.command("--failed --runtestflags X=1"), 2);
    assert_contains(&other_flags, "did not have --runtestflags=X=1");
    write(lab.path("testsuite/gdb.demo/cc.exp"), "pass compiler");
    assert_contains(&expect_exit(lab.command("--failed"), 0), "1 job");
    write(lab.path("testsuite/gdb.demo/cc.exp"), script);
    assert_eq!(
        labelled_lines(&lab.summary()),
        ["PASS: gdb.demo/cc.exp: compiler"; 2]
    );
    expect_exit(
        lab.command("--tests gdb.demo --ignore-list-file ignore.json"),
        0,
    );
    write(lab.path("ignore.json"), r#"{"GCC": ["gdb.demo/cc.exp"]}"#);
    expect_exit(
        lab.command("--tests gdb.demo --ignore-list-file ignore.json"),
        1,
    );
}

#[test]
fn what_is_missing_is_named() {
    let dir = tempfile::tempdir().unwrap();
    let run = |arguments: &str, code| expect_exit(with(rocgdb_tests(dir.path()), arguments), code);
    assert_contains(&run("--testsuite-dir . --cpu-tests", 2), "no lib/gdb.exp");
    assert_contains(&run("--gpu-tests", 2), "--use port");

    write(dir.path().join("testsuite/lib/gdb.exp"), "");
    write(dir.path().join("testsuite/gdb.demo/a.exp"), "");
    let arguments = "--testsuite-dir testsuite --cpu-tests --toolchain gnu";
    assert_contains(&run(&format!("{arguments} --out 'a b'"), 2), "holds ' '");
    for tool in ["gdb", "g++", "gcc"] {
        std::os::unix::fs::symlink(which::which(tool).unwrap(), dir.path().join(tool)).unwrap();
    }
    let mut command = with(rocgdb_tests(dir.path()), arguments);
    command.env("PATH", dir.path());
    assert_contains(&expect_exit(command, 2), "sudo apt-get install dejagnu");
}
