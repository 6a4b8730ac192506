//! `junit.xml`: a suite for each case, and a test for each check.

use std::io::{self, Write};
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::{explain, title};
use crate::event::{Check, Verdict};
use crate::run::results::{CaseResult, RunResults, Status};
use crate::text::one_line;

pub(super) fn write(results: &RunResults, file: &mut dyn Write) -> io::Result<()> {
    let mut report = Report::new(format!("rocgdb-tests on {}", results.target));
    report.set_time(Duration::try_from_secs_f64(results.seconds).unwrap_or_default());
    for case in &results.cases {
        let mut suite = TestSuite::new(format!("gdb.rocm/{}.exp", one_line(&case.name)));
        suite.set_time(Duration::try_from_secs_f64(case.seconds()).unwrap_or_default());
        suite.add_property(("target", results.target.name.as_str()));
        suite.add_test_cases(
            case.checks()
                .iter()
                .map(|check| test(case, &check.name, status(case, check))),
        );
        if case.status == Status::Flaky {
            let mut status = TestCaseStatus::success();
            for check in case.attempts.iter().flat_map(|attempt| attempt.failures()) {
                let mut rerun = TestRerun::new(NonSuccessKind::Failure);
                rerun
                    .set_message(title(check))
                    .set_description(explain(check));
                status.add_rerun(rerun);
            }
            suite.add_test_case(test(case, "FLAKY", status));
        }
        report.add_test_suite(suite);
    }
    report.serialize(file).map_err(io::Error::other)
}

fn test(case: &CaseResult, name: &str, status: TestCaseStatus) -> TestCase {
    let mut test = TestCase::new(one_line(name), status);
    test.set_classname(format!("gdb.rocm.{}", one_line(&case.name)));
    test
}

fn status(case: &CaseResult, check: &Check) -> TestCaseStatus {
    let mut status = match check.verdict {
        Verdict::Pass => return TestCaseStatus::success(),
        verdict if !verdict.is_unexpected() || case.status == Status::Ignored => {
            TestCaseStatus::skipped()
        }
        Verdict::Unresolved => TestCaseStatus::non_success(NonSuccessKind::Error),
        _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
    };
    status.set_message(format!("{}: {}", check.verdict, title(check)));
    if check.failure.is_some() {
        status.set_description(explain(check));
    }
    status
}
