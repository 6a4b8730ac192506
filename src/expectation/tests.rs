use std::collections::BTreeSet;

use proptest::prelude::*;

use super::{Expectations, file};
use crate::results::check::{Cause, Check, Failure, Verdict};
use crate::results::test_id::TestId;
use crate::testing::facts;

/// As the job `id` gets them, through its work order.
fn read_for(id: &str, text: &str) -> Expectations {
    let all = Expectations::new(file::parse("x.toml", text).unwrap(), BTreeSet::new());
    let order = serde_json::to_string(&all.of_job(&TestId::new(id))).unwrap();
    serde_json::from_str(&order).unwrap()
}

fn entry(keys: &str) -> String {
    format!("[[expect]]\ncase = 'wat*'\nreason = 'why'\n{keys}\n")
}

fn failed(name: &str) -> Check {
    Check::failed(name, Failure::default())
}

/// The verdicts of a job that makes `checks`.
fn verdicts(keys: &str, checks: &[Check]) -> String {
    let expectations = read_for("watch", &entry(keys));
    let turn = |check: &Check| expectations.turn(check.clone(), None, &facts());
    let mut turned: Vec<Check> = checks.iter().map(turn).collect();
    turned.extend(expectations.unexpected_passes(&turned, &facts()));
    let labels: Vec<&str> = turned.iter().map(|check| check.verdict.label()).collect();
    labels.join(" ")
}

#[test]
fn every_fact_can_be_a_condition() {
    let conditions = [
        ("target = 'rocm'", "target = 'sim'"),
        ("architecture = 'gfx11*'", "architecture = 'gfx11'"),
        ("architecture = ['x', 'gfx1100']", "architecture = ['x']"),
        ("features = 'xnack-'", "features = 'xnack+'"),
        ("device = '*7900*'", "device = 'Instinct*'"),
        ("wave_size = 32", "wave_size = 64"),
        ("emulated = false", "emulated = true"),
        ("emulated = false", "emulator = '*'"),
        ("upstream = false", "upstream = true"),
        ("debugger = '<17'", "debugger = '<16.3'"),
        ("debugger = '<=16'", "debugger = '>16'"),
        ("debugger = 16", "debugger = '16.2'"),
        ("debugger = '>=16.2, <16.10'", "debugger = '>=16, !=16.3'"),
        ("debugger = '*rel-7.1-*'", "debugger = '*rel-7.2-*'"),
        ("debugger_version = '16.*'", "debugger_version = '17.*'"),
        ("compiler = 'a *'", "compiler_version = '<20'"),
        (
            "wave_size = 32, target = '*'",
            "wave_size = 32, target = ''",
        ),
    ];
    for (holds, does_not) in conditions {
        let under = |when| {
            verdicts(
                &format!("result = 'kfail'\nwhen = {{ {when} }}"),
                &[failed("a")],
            )
        };
        assert_eq!(under(holds), "KFAIL", "{holds}");
        assert_eq!(under(does_not), "FAIL", "{does_not}");
    }
    // A new fact needs a condition.
    for fact in serde_json::json!(facts()).as_object().unwrap().keys() {
        let text = entry(&format!("result = 'skip'\nwhen.{fact} = []"));
        let message = file::parse("x.toml", &text).unwrap_err().to_string();
        assert!(!message.contains("unknown field"), "{message}");
    }
}

#[test]
fn a_wide_entry_is_an_unexpected_pass_only_if_nothing_failed() {
    let mixed = [Check::passed("a: 1"), failed("a: 2"), failed("b")];
    let passes = [Check::passed("a: 1"), Check::passed("a: 2")];
    let whole = "result = 'xfail'";
    assert_eq!(verdicts(whole, &mixed), "PASS XFAIL XFAIL");
    assert_eq!(verdicts(whole, &passes), "PASS PASS XPASS");
    let some = "result = 'xfail'\ncheck = 'a: *'";
    assert_eq!(verdicts(some, &mixed), "PASS XFAIL FAIL");
    assert_eq!(verdicts(some, &passes), "PASS PASS XPASS");
    let each = "result = 'kfail'\ncheck = ['a: 1', 'a: 2']";
    assert_eq!(verdicts(each, &mixed), "KPASS KFAIL FAIL");
    let skip = "result = 'skip'\ncheck = 'a: *'";
    assert_eq!(verdicts(skip, &mixed), "UNTESTED UNTESTED FAIL");
}

#[test]
fn an_entry_that_may_pass_leaves_passes_plain() {
    let mixed = [Check::passed("a: 1"), failed("a: 2"), failed("b")];
    let passes = [Check::passed("a: 1"), Check::passed("a: 2")];
    for check in ["'a: *'", "['a: 1', 'a: 2']"] {
        let keys = format!("result = 'kfail'\nmay_pass = true\ncheck = {check}");
        assert_eq!(verdicts(&keys, &mixed), "PASS KFAIL FAIL");
        assert_eq!(verdicts(&keys, &passes), "PASS PASS");
    }
}

#[test]
fn a_mishap_is_excused_only_by_name() {
    let checks = [
        Check::passed("a"),
        failed("b").caused_by(Cause::Crash),
        failed("c").caused_by(Cause::Timeout),
        Check::new("d", Verdict::Unresolved, None),
    ];
    let unexcused = "PASS FAIL FAIL UNRESOLVED";
    assert_eq!(verdicts("result = 'xfail'", &checks), unexcused);
    assert_eq!(
        verdicts("result = 'skip'\ncheck = '[bcd]'", &checks),
        unexcused
    );
    assert_eq!(
        verdicts("result = 'xfail'\ncovers = ['timeout']", &checks),
        "PASS FAIL XFAIL UNRESOLVED"
    );
}

#[test]
fn a_broken_file_is_refused_with_line_and_cause() {
    let broken = [
        ("result = 'fail'", "x.toml:4: unknown variant `fail`"),
        ("", "x.toml:1: missing field `result`"),
        (
            "result = 'skip'\nchek = 'a'",
            "x.toml:5: unknown field `chek`",
        ),
        ("when = { arch = 'a' }", "x.toml:4: unknown field `arch`"),
        ("when = { debugger = 16.10 }", "x.toml:4: 16.1 must be text"),
        ("when = { debugger = '<<17' }", "x.toml:4: \"<<17\" is not"),
        ("check = 'a['", "write \"a[[]\""),
        ("result = 'skip'\nmay_pass = true", "x.toml:1: a skip never"),
        ("check = []", "x.toml:4: an empty list"),
        ("case = 'again'", "x.toml:4: duplicate key"),
    ];
    for (keys, expected) in broken {
        let message = file::parse("x.toml", &entry(keys)).unwrap_err().to_string();
        assert!(message.contains(expected), "{keys}: {message}");
    }
}

proptest! {
    #[test]
    fn a_written_entry_excuses_its_check_alone(name in r#"[]\[a*?{},!\\/."'é\n\r\x1b\x7f #-]{0,12}"#) {
        let id = "gdb.base/a[1].exp@gnu";
        let check = failed(&name).caused_by(Cause::Timeout);
        let text = file::excuse(&TestId::new(id), &name, &[&check], &facts());
        let expectations = read_for(id, &text);
        prop_assert_eq!(expectations.turn(check, None, &facts()).verdict, Verdict::XFail);
        let other = failed(&format!("{name}a"));
        prop_assert_eq!(expectations.turn(other, None, &facts()).verdict, Verdict::Fail);
    }
}
