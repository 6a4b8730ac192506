//! A run for the tests of each view.

use crate::causes::tests::{build_error, crash, snapshot, test};
use crate::results::check::Check;
use crate::results::format::RunResults;

/// Of 14 tests, 13 fail from three causes.
pub(super) fn nightly() -> RunResults {
    let stored = include_str!("../../tests/fixtures/format-1/results.json");
    let mut results: RunResults = serde_json::from_str(stored).unwrap();
    results.seconds = 12.0;
    results.warnings.clear();
    results.cases.clear();
    for number in 1..=2 {
        let check = snapshot(
            &format!("$1 = {{{number}, 7}}"),
            &format!("$1 = [{number}, 7]"),
        );
        results
            .cases
            .push(test(&format!("array-{number}"), [check]));
    }
    for number in 1..=3 {
        let frames = ["read_lane", "print_lanes", "execute_command", "main"];
        let mut check = crash("info lanes", 0x5565_b0af_a000 + (number << 20), &frames);
        let core = (number == 2).then(|| "outputs/crash-2/core".into());
        check.failure.as_mut().unwrap().core = core;
        results.cases.push(test(
            &format!("crash-{number}"),
            [Check::passed("start"), check],
        ));
    }
    for number in 1..=8 {
        let output = format!("g++ -c a.cpp\n/s/a.cpp:{number}:10: fatal error: x.h: No such file");
        let name = format!("gdb.rocm/header-{number}.exp@gnu");
        results.cases.push(test(&name, [build_error(&output)]));
    }
    results.cases.push(test("simple", [Check::passed("start")]));
    results
}
