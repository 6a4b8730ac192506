use super::*;
use crate::results::check::{Cause, Failure, Verdict};
use crate::results::format::Note;
use crate::results::test_id::TestId;

/// A test with one attempt, whose status follows from its checks.
pub(crate) fn test(name: &str, checks: impl Into<Vec<Check>>) -> CaseResult {
    let attempt = Attempt {
        folder: TestId::new(name).folder(),
        seconds: 1.0,
        checks: checks.into(),
        ..Attempt::default()
    };
    let mut case = CaseResult::of_attempts(TestId::new(name), vec![attempt]);
    case.rerun = format!("rocgdb-tests --tests {name}");
    case
}

pub(crate) fn failed(command: &str, expected: &str, actual: &str) -> Check {
    let failure = Failure {
        command: (!command.is_empty()).then(|| command.into()),
        expected: expected.into(),
        actual: actual.into(),
        ..Failure::default()
    };
    Check::failed(
        if command.is_empty() {
            "a check"
        } else {
            command
        },
        failure,
    )
}

/// A crash as GDB 18 prints it, loaded at `base`, in `functions` of its own below `strlen`.
pub(crate) fn crash(command: &str, base: u64, functions: &[&str]) -> Check {
    let mut report = String::from("\n\nFatal signal: Segmentation fault\n----- Backtrace -----\n");
    report += &format!("{:#x} ???\n{:#x} ???\n", base + 0x2e2, base + 0x1fe4);
    report += "0x7f85b545b04f ???\n\t./signal/libc_sigaction.c:0\n0x7f85b545b267 strlen\n";
    for (function, place) in functions.iter().zip(1..) {
        report += &format!("{:#x} {function}\n", base + place * 0x1010);
    }
    let mut check = failed(command, "a working debugger", &report).caused_by(Cause::Crash);
    check.remark = Some("the debugger was killed by SIGSEGV".into());
    check
}

pub(crate) fn snapshot(old: &str, new: &str) -> Check {
    let failure = Failure {
        diff: Some(format!(
            "@@ -1,2 +1,2 @@\n (gdb) print it\n-{old}\n+{new}\n"
        )),
        ..Failure::default()
    };
    Check::failed("snapshot: it", failure).caused_by(Cause::Snapshot)
}

pub(crate) fn build_error(output: &str) -> Check {
    let mut check = failed("", "that it compiles", output).caused_by(Cause::Build);
    check.name = "the program builds".into();
    check
}

fn unresolved(name: &str) -> Check {
    Check::new(name, Verdict::Unresolved, None)
}

/// Puts each check in a test of its own, and says which tests were joined: `ab c`.
fn joined(checks: impl IntoIterator<Item = Check>) -> String {
    let tests = checks.into_iter().zip('a'..);
    let tests: Vec<_> = tests
        .map(|(check, name)| test(&name.to_string(), [check]))
        .collect();
    names(&group(&tests))
}

fn names(groups: &[FailureGroup]) -> String {
    let names = groups.iter().map(|group| {
        let members = group.members.iter();
        members.map(|member| member.case.id.as_str()).collect()
    });
    let mut names: Vec<String> = names.collect();
    names.sort();
    names.join(" ")
}

const BASE: u64 = 0x5565_b0af_a000;

#[test]
fn a_crash_goes_by_its_signal_and_top_frames() {
    let mut abort = crash("run", BASE, &["f", "g", "h"]);
    let failure = abort.failure.as_mut().unwrap();
    failure.actual = failure.actual.replace("Segmentation fault", "Aborted");
    let crashes = [
        crash("run", BASE, &["f", "g", "h", "main"]),
        crash("step", BASE + 0x5000, &["f", "g", "h", "step"]),
        crash("run", BASE, &["other", "g", "h"]),
        abort,
        // With no names, the places within a page still tell crashes apart.
        crash("run", BASE, &["???", "???", "???"]),
        crash("step", BASE + 0x9000, &["???", "???", "???"]),
        crash("run", BASE + 4, &["???", "???", "???"]),
    ];
    assert_eq!(joined(crashes.clone()), "ab c d ef g");
    let tests = [test("a", [crashes[0].clone()])];
    assert_eq!(
        group(&tests)[0].summary,
        "the debugger crashed with SIGSEGV in f"
    );
}

#[test]
fn the_c_librarys_form_of_a_backtrace_is_read() {
    let crash = |function: &str| {
        let report = format!(
            "Fatal signal: Aborted\n----- Backtrace -----\ngdb(+0x1f62e2)[0x5565b0afa2e2]\n\
             /lib/libc.so.6(+0x3c050)[0x7f85b545b050]\n/lib/libc.so.6(abort+0xd3)[0x7f85b5445472]\n\
             gdb({function}+0x12)[0x5565b0b00012]\n---------------------\n"
        );
        failed("run", "", &report).caused_by(Cause::Crash)
    };
    assert_eq!(joined(["f", "f", "g"].map(crash)), "ab c");
}

#[test]
fn a_crash_with_no_backtrace_goes_by_its_command() {
    let killed = |command| Check {
        remark: Some("the debugger was killed by SIGKILL".into()),
        ..failed(command, "", "").caused_by(Cause::Crash)
    };
    assert_eq!(
        joined(["attach 1", "attach 2", "run", "", ""].map(killed)),
        "ab c d e"
    );
}

#[test]
fn internal_errors_and_sanitizers_go_by_their_places() {
    let internal = |text| failed("run", "", text).caused_by(Cause::Crash);
    let errors = [
        "/a/gdb/infrun.c:71: internal-error: resume: thread 3 is gone",
        "Continuing.\n/b/gdb/infrun.c:71: internal-error: resume: thread 14 is gone",
        "/a/gdb/infrun.c:72: internal-error: resume: thread 3 is gone",
        "/a/gdb/infrun.c:71: internal-error: out of memory",
    ];
    assert_eq!(joined(errors.map(internal)), "ab c d");

    let report = |(pid, caller)| {
        let text = format!(
            "=={pid}==ERROR: AddressSanitizer: heap-use-after-free on address 0x6020000{pid}\n\
             \x20   #0 0x7f00{pid} in memcpy (/lib/libasan.so+0x4)\n    #1 0x5500{pid} in {caller}\n\
             SUMMARY: AddressSanitizer: heap-use-after-free (/lib/libasan.so+0x4) in memcpy\n"
        );
        failed("", "no report", &text).caused_by(Cause::Sanitizer)
    };
    let reports = [(11, "f /s/a.c:3"), (12, "f /s/a.c:3"), (13, "f /s/a.c:4")];
    assert_eq!(joined(reports.map(report)), "ab c");
}

#[test]
fn build_errors_go_by_their_messages() {
    let outputs = [
        "g++ -Werror a.cpp\n/s/a.cpp:1:10: fatal error: x.h: No such file or directory",
        "/s/b.cpp:2:1: warning: unused\n/s/b.cpp:7:10: fatal error: x.h: No such file or directory",
        "/s/c.cpp:1:10: fatal error: y.h: No such file or directory",
        "d.o: undefined reference to `f'\ncollect2: error: ld returned 1 exit status",
        "ld: cannot find -lm\ncollect2: error: ld returned 1 exit status",
        "ld: cannot find -lz\ncollect2: error: ld returned 1 exit status",
    ];
    assert_eq!(joined(outputs.map(build_error)), "ab c d e f");
}

#[test]
fn tcl_errors_go_by_their_messages() {
    let file = |(name, message): (&str, &str)| {
        let mut test = test(name, [unresolved("aborted due to Tcl error")]);
        let lines = [
            &format!("tcl error sourcing /s/{name}."),
            "tcl error code NONE",
            message,
        ];
        test.attempts[0].notes = Vec::from(lines.map(|line| Note {
            after: 0,
            line: format!("ERROR: {line}"),
        }));
        test
    };
    let files = [
        ("x/a", "no such proc"),
        ("x/b", "no such proc"),
        ("x/c", "bad list"),
    ];
    assert_eq!(names(&group(&files.map(file))), "x/ax/b x/c");
}

#[test]
fn errors_of_cases_go_by_what_was_expected_and_what_came() {
    let error = |(expected, actual)| failed("next", expected, actual).caused_by(Cause::Error);
    let errors = [
        ("an integer", "[0] = 1"),
        ("an integer", "[0x0] = 0x10"),
        ("a stop", "[Inferior 1 (process 17) exited with code 01]"),
        ("a stop", "[Inferior 1 (process 18) exited with code 01]"),
        ("a stop", "[Inferior 1 (process 19) exited with code 02]"),
    ];
    assert_eq!(joined(errors.map(error)), "ab cd e");
}

#[test]
fn timeouts_go_by_what_was_awaited() {
    let timeout = |(command, awaited)| failed(command, awaited, "so far").caused_by(Cause::Timeout);
    let timeouts = [
        ("run", "a stop within 30.0s"),
        ("run ", ""),
        ("continue", "a stop within 30.0s"),
        ("run", "a line with \"ready\" from the program within 30.0s"),
        ("run", "a stop (the limit of the whole case) within 600.0s"),
        ("run", "a stop (the limit of the whole case) within 600.0s"),
    ];
    assert_eq!(joined(timeouts.map(timeout)), "ab c d e f");
}

#[test]
fn wrong_answers_go_by_the_words_that_changed() {
    let answers = [
        snapshot("$1 = {1, 2}", "$1 = [1, 2]"),
        snapshot("$2 = {{7}, {8}}", "$2 = [[7],   [8]]"),
        failed(
            "print a",
            r"a match for / = \{4, 5, 6\}/",
            "$9 = [4, 5, 6]\n(gdb) ",
        ),
        failed("print b", "\"{3, 4}\"", "\"[3, 4]\""),
        // The same words, and a wrong value too.
        snapshot("$1 = {1, 2}", "$1 = [1, 3]"),
        snapshot("$1 = {1, 2}", "$1 = (1, 2)"),
    ];
    assert_eq!(joined(answers.clone()), "abcd e f");
    let tests = [test("a", [answers[0].clone()])];
    assert_eq!(group(&tests)[0].summary, "wrong answer: `{ }` became `[ ]`");
}

#[test]
fn a_wrong_value_alone_joins_nothing() {
    let answers = [
        failed("print x", "1", "0"),
        failed("print x", "1", "0"),
        failed("print x", "Some(true)", "Some(false)"),
        failed("print x", "Some(true)", "Some(false)"),
        snapshot("lanes: 1", "lanes: 0"),
        snapshot("waves: 1", "waves: 0"),
    ];
    assert_eq!(joined(answers), "a b c d e f");
}

#[test]
fn the_same_wrong_value_joins_only_snapshots_of_the_same_command() {
    let answer_to = |command| {
        let mut check = snapshot("$N = 1", "$N = 0");
        let diff = &mut check.failure.as_mut().unwrap().diff;
        *diff = diff.take().map(|diff| diff.replace("print it", command));
        check
    };
    let commands = ["print $_lane", "print $_lane", "print is_done"];
    assert_eq!(joined(commands.map(answer_to)), "ab c");
}

#[test]
fn a_diff_stands_for_what_came() {
    let mut check = snapshot("1", "0");
    let failure = check.failure.as_mut().unwrap();
    (failure.expected, failure.actual) = ("the text of it.snap".into(), "other text".into());
    assert!(!excerpt(&check).contains("got:"));
    assert!(excerpt(&failed("print x", "1", "")).contains("got:      nothing"));
}

#[test]
fn what_follows_a_crash_belongs_to_it_until_a_check_passes() {
    let checks = [
        crash("run", BASE, &["f"]),
        unresolved("next").caused_by(Cause::Crash),
        failed("print 1", "", "no process"),
        Check::passed("restart"),
        failed("print 2", "", "$1 = 3"),
        crash("step", BASE, &["g"]),
        unresolved("the debugger leaves no core file").caused_by(Cause::Crash),
    ];
    let tests = [test("gdb.x/a.exp@gnu", checks)];
    let sizes = |group: &FailureGroup| (group.kind, group.members[0].consequences.len());
    assert_eq!(
        group(&tests).iter().map(sizes).collect::<Vec<_>>(),
        [
            (SymptomKind::Crash, 2),
            (SymptomKind::Crash, 1),
            (SymptomKind::WrongAnswer, 0)
        ]
    );
}

#[test]
fn a_cases_next_variant_fails_for_itself() {
    let tests = [test(
        "a",
        [crash("run", BASE, &["f"]), failed("print 1", "1", "2")],
    )];
    assert_eq!(group(&tests).len(), 2);
}

#[test]
fn wrong_answers_that_no_other_test_shares_are_listed_as_one() {
    let wrong = |value: u32| failed(&format!("print {value}"), "", "$1 = 0");
    let tests = [
        test("x/a", [1, 2, 3, 4].map(wrong)),
        test("x/b", [wrong(4)]),
    ];
    let groups = group(&tests);
    assert_eq!(names(&groups), "x/a x/ax/b");
    assert_eq!(groups[1].members[0].checks.len(), 3);
    assert!(
        groups[1]
            .summary
            .ends_with("(and 2 other wrong answers in this test)")
    );
}

#[test]
fn retries_and_a_stop_add_no_cause() {
    let mut retried = test("a", [crash("run", BASE, &["f"])]);
    retried.attempts.push(retried.attempts[0].clone());
    let stop = Check::new(
        "not run",
        Verdict::Unresolved,
        Some("the run stopped".into()),
    );
    let tests = [retried, test("b", [stop])];
    let groups = group(&tests);
    assert_eq!(
        (&*names(&groups), groups[0].members[0].checks.len()),
        ("a", 1)
    );
}
