//! How the results of a file reach our reports.

use std::process::Command;

use super::lab::{Lab, labelled_lines};
use crate::support::{
    assert_contains, assert_lacks, assert_matches, expect_exit, gdb_source, optional_tool, read,
    rocgdb_tests, with, write,
};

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
fn odd_names_compare_equal_to_dejagnus() {
    let script = "pass {}\npass \"in \\033 colour\"";
    let Some(lab) = Lab::new(&[("gdb.demo/a.exp", script)]) else {
        return;
    };
    lab.run("--tests gdb.demo", 0);
    let arguments = "compare out/outputs/gdb.demo/a.gnu/gdb.sum out";
    expect_exit(with(rocgdb_tests(&lab.path("")), arguments), 0);
}

/// What `report` has of the file that it ran, up to the run's own warning or the counts.
fn section(report: &str) -> &str {
    let part =
        r"(?s)\nRunning /.*?\n(?<end>WARNING: a program did not build|\n\t\t=== gdb Summary)";
    let found = regex::Regex::new(part).unwrap().captures(report).unwrap();
    &report[found.get(0).unwrap().start()..found.name("end").unwrap().start()]
}

#[test]
fn a_files_part_of_each_report_is_dejagnus_own() {
    let script = r#"
        standard_testfile bad.c
        build_executable "failed to prepare" $testfile $srcfile
        clean_restart
        gdb_test "print 6 * 7" " = 43" "product"
        gdb_test {echo \033\n} "" "control character"
        gdb_test {echo \nFAIL: forged\rPASS: forged\nRunning forged ...\n} "" "lookalikes"
        note "a note"
        no_such_command
    "#;
    let files = [("gdb.demo/a.exp", script), ("gdb.demo/bad.c", "no C")];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    lab.run("--tests gdb.demo", 1);
    let theirs = |name| read(lab.path("out/outputs/gdb.demo/a.gnu").join(name));
    assert_contains(&lab.summary(), "\ngdb compile failed, ");
    assert_eq!(section(&lab.summary()), section(&theirs("gdb.sum")));

    let mut expected = theirs("gdb.log");
    for lookalike in ["\nFAIL: forged", "\rPASS: forged", "\nRunning forged"] {
        assert_contains(&expected, lookalike);
        let (line_end, line) = lookalike.split_at(1);
        expected = expected.replace(lookalike, &format!("{line_end}| {line}"));
    }
    let log = read(lab.path("out/gdb.log"));
    assert_eq!(section(&log), section(&expected));
    assert_contains(
        &extracted(&lab, "-L gdb.log"),
        "\n(gdb) FAIL: gdb.demo/a.exp: product\n",
    );
    assert_lacks(&extracted(&lab, "gdb.sum"), "forged");
}

#[test]
fn core_files_are_counted_as_make_check_counts_them() {
    let script = "clean_restart /bin/true\ngdb_test starti\ngdb_test {gcore core} Saved.*";
    let Some(lab) = Lab::new(&[("gdb.demo/a.exp", script), ("gdb.demo/b.exp", script)]) else {
        return;
    };
    lab.run("--tests gdb.demo", 0);
    assert_contains(&lab.summary(), "\n# of unexpected core files\t2\n");
    assert_contains(&extracted(&lab, "gdb.sum"), "# of expected passes");
}

/// What GDB's `dg-extract-results.py` makes of a report.
fn extracted(lab: &Lab, arguments: &str) -> String {
    let mut merge = Command::new("python3");
    merge.arg(gdb_source().unwrap().join("contrib/dg-extract-results.py"));
    merge.current_dir(lab.path("out"));
    expect_exit(with(merge, arguments), 0)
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
    let varying =
        r"(?m)^(Test run by|Native configuration is|Using target|Made by|gdb version) .*$";
    let varying = regex::Regex::new(varying).unwrap();
    let summary = lab.summary().replace(&*lab.path("").to_string_lossy(), "/");
    insta::assert_snapshot!("gdb.sum", varying.replace_all(&summary, "$1 ..."));
}

#[test]
fn boards_are_variations_that_gdbs_own_script_reads() {
    let script = "pass everywhere\ngdb_assert {[string match *two [target_info name]]} {on the second}\nwarning odd 0";
    let lab = optional_tool("clang").and_then(|_| Lab::new(&[("gdb.demo/a.exp", script)]));
    let Some(lab) = lab else {
        return;
    };
    let boards = "--tests gdb.demo --runtestflags=--target_board=unix{-Done,-Dtwo}";
    lab.run(boards, 1);
    let theirs = "out/outputs/gdb.demo/a.gnu/gdb.sum";
    let outline = regex::Regex::new(r"(?m)^(Running target|[A-Z]+:|\t\t===|# of) .*$").unwrap();
    let outline = |text: &str| -> Vec<String> {
        outline
            .find_iter(text)
            .map(|line| line.as_str().into())
            .collect()
    };
    assert_eq!(outline(&lab.summary()), outline(&read(lab.path(theirs))));
    for runs in [["out", theirs], [theirs, "out"]] {
        expect_exit(rocgdb_tests(&lab.path("")).arg("compare").args(runs), 0);
    }

    expect_exit(lab.command(boards), 1);
    for report in ["gdb.sum", "-L gdb.log"] {
        let merged = extracted(&lab, report);
        assert_contains(&merged, "=== gdb Summary for unix/-Dtwo/llvm ===");
        assert_contains(
            &merged,
            "=== gdb Summary ===\n\n# of expected passes\t\t6\n",
        );
    }
}

/// The attributes that `junit-10.xsd` of Jenkins's xUnit plugin requires, and those that it allows.
const JUNIT_RULES: [(&str, &str, &str); 10] = [
    ("testsuites", "", "name time tests failures errors"),
    (
        "testsuites/testsuite",
        "name tests failures errors",
        "time skipped timestamp",
    ),
    ("testsuite/properties", "", ""),
    ("properties/property", "name value", ""),
    ("testsuite/testcase", "name", "time classname"),
    ("testcase/failure", "", "type message"),
    ("testcase/error", "", "type message"),
    ("testcase/skipped", "", "type message"),
    ("testcase/flakyFailure", "type", "message"),
    ("flakyFailure/stackTrace", "", ""),
];

#[test]
fn junit_keeps_to_the_schema_of_jenkins() {
    let flaky = "gdb_assert {[file exists $srcdir/again]} second\nclose [open $srcdir/again w]";
    let mixed = "fail one\nunresolved two\nuntested three";
    let Some(lab) = Lab::new(&[("gdb.demo/flaky.exp", flaky), ("gdb.demo/mixed.exp", mixed)])
    else {
        return;
    };
    lab.run("--tests gdb.demo --max-failed-retries 1", 1);
    let xml = read(lab.path("out/junit.xml"));
    assert_contains(&xml, "<flakyFailure ");
    let document = roxmltree::Document::parse(&xml).unwrap();
    for element in document.descendants().filter(|node| node.is_element()) {
        let name = element.tag_name().name();
        let place = match element.parent_element() {
            Some(parent) => format!("{}/{name}", parent.tag_name().name()),
            None => name.into(),
        };
        let (_, required, allowed) = JUNIT_RULES
            .iter()
            .find(|rule| rule.0 == place)
            .expect(&place);
        assert!(
            required
                .split_whitespace()
                .all(|it| element.has_attribute(it)),
            "{element:?}"
        );
        let is_known = |it| {
            required
                .split(' ')
                .chain(allowed.split(' '))
                .any(|known| known == it)
        };
        assert!(
            element.attributes().all(|it| is_known(it.name())),
            "{element:?}"
        );
        assert_matches(element.attribute("time").unwrap_or("0"), r"^\d+(\.\d*)?$");
    }
}
