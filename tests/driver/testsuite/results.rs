//! How the results of a file reach our reports.

use std::process::Command;

use super::lab::{Lab, labelled_lines};
use crate::support::{assert_contains, assert_matches, expect_exit, read, write};

#[test]
fn result_lines_are_dejagnus_own() {
    let script = r#"
        clean_restart
        gdb_test "print 1 + 1" " = 2" "sum (of ones)"
        gdb_test "print 6 * 7" " = 43" "product"
        with_test_prefix "n=1" { kfail gdb/7 "known (timeout)" }
        setup_xfail *-*-* gcc/8
        fail "expected"
        pass "twice"
        pass "twice"
        warning "mind this" 0
        unsupported "no such thing (f (1))"
    "#;
    let Some(lab) = Lab::new(&[("gdb.demo/mixed.exp", script)]) else {
        return;
    };
    let before = expect_exit(Command::new("find").arg(lab.path("testsuite")), 0);
    let console = lab.run("--tests gdb.demo", 1);
    assert_matches(
        &console,
        r"command: +print 6 \* 7\n +expected: a match for / = 43/\n +got: +\$2 = 42\n",
    );
    assert_contains(&console, "--tests gdb.demo/mixed.exp");
    let theirs = read(lab.path("out/outputs/gdb.demo/mixed.gnu/gdb.sum"));
    assert_eq!(labelled_lines(&theirs).len(), 9);
    assert_eq!(labelled_lines(&lab.summary()), labelled_lines(&theirs));
    assert_contains(&read(lab.path("out/gdb.log")), "$1 = 2");
    assert_contains(&read(lab.path("out/junit.xml")), "gdb.demo.mixed");
    assert_contains(&read(lab.path("out/report.html")), "$2 = 42");
    assert_eq!(
        expect_exit(Command::new("find").arg(lab.path("testsuite")), 0),
        before
    );
}

#[test]
fn a_crash_in_an_ignored_file_is_shown() {
    let crash = r#"
        clean_restart
        gdb_test "python import os; os.kill(os.getpid(), 9)" never crash
    "#;
    let files = [
        ("gdb.demo/crash.exp", crash),
        ("gdb.demo/fine.exp", "pass one"),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    write(
        lab.path("list.json"),
        r#"{"Generic": ["gdb.demo/crash.exp"]}"#,
    );
    let console = lab.run("--tests gdb.demo --ignore-list-file list.json", 0);
    assert_contains(&console, "process no longer exists");
}

#[test]
fn expectations_apply_to_files_too() {
    let script = "pass fine\nfail {print a[0]}\nfail {slow (timeout)}";
    let Some(lab) = Lab::new(&[("gdb.demo/known.exp", script)]) else {
        return;
    };
    let entry = |case| format!("[[expect]]\ncase = '{case}'\nresult = 'xfail'\nreason = 'known'\n");
    let entries = entry("gdb.demo/known.exp") + &entry("gdb.demo/gone.exp");
    write(lab.path("known.toml"), &entries);
    let run = "--tests gdb.demo --expectations known.toml";
    let text = lab.run(&format!("{run} --output-expectations more.toml"), 1);
    assert_contains(&text, "Checks: 1 PASS, 1 FAIL, 1 XFAIL");
    assert_contains(&text, r#"no case matches "gdb.demo/gone.exp""#);
    let text = lab.run(&format!("{run} --expectations more.toml"), 0);
    assert_contains(&text, "Checks: 1 PASS, 2 XFAIL");
}

#[test]
fn our_summary_keeps_its_form() {
    let first = "pass one\nfail {two (timeout)}\nwarning {mind this} 0\nkfail gdb/7 three";
    let second = "pass twice\npass twice\nuntested four\nperror {it is gone}";
    let Some(lab) = Lab::new(&[("gdb.demo/a.exp", first), ("gdb.demo/b.exp", second)]) else {
        return;
    };
    lab.run("--tests gdb.demo", 1);
    let varying = r"(?m)^(Test run by|Native configuration is|Using target|Made by) .*$";
    let varying = regex::Regex::new(varying).unwrap();
    insta::assert_snapshot!("gdb.sum", varying.replace_all(&lab.summary(), "$1 ..."));
}
