//! `junit.xml`: a suite for each case, and a test for each check.

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use crate::results::check::{Check, Verdict, explain, title};
use crate::results::format::Provenance;
use crate::results::format::{CaseResult, RunResults, Status};
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::text::{one_line, printable, re};

pub(super) fn write(results: &RunResults, file: &mut dyn Write) -> io::Result<()> {
    let mut report = Report::new(format!("rocgdb-tests on {}", results.target));
    report.set_time(Duration::try_from_secs_f64(results.seconds).unwrap_or_default());
    for case in &results.cases {
        let mut suite = TestSuite::new(one_line(&case.id.long_name()));
        suite.set_time(Duration::try_from_secs_f64(case.seconds()).unwrap_or_default());
        suite.add_property(("target", results.target.name.as_str()));
        if let Some(made_by) = &case.made_by {
            let Provenance {
                host,
                device,
                compiler,
                suite: commit,
            } = made_by;
            for (name, value) in [
                ("host", host),
                ("device", device),
                ("compiler", compiler),
                ("suite", commit),
            ] {
                suite.add_property((name, one_line(value).as_str()));
            }
        }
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
                    .set_type(check.verdict.label())
                    .set_message(title(check))
                    .set_description(explain(check));
                status.add_rerun(rerun);
            }
            suite.add_test_case(test(case, "FLAKY", status));
        }
        report.add_test_suite(suite);
    }
    if let Some(why) = &results.stopped {
        report.add_test_suite(failure_of_the_run(&format!("the run stopped: {why}")));
    } else if let Some(why) = results.why_untested().filter(|_| results.exit_code() == 2) {
        report.add_test_suite(failure_of_the_run(why));
    }
    serialize(&report, file)
}

/// Jenkins's schema, `junit-10.xsd`, has no `skipped` on the root, where the crate always writes it.
fn serialize(report: &Report, file: &mut dyn Write) -> io::Result<()> {
    let xml = report.to_string().map_err(io::Error::other)?;
    let xml = re!(r#"(<testsuites [^>]*) skipped="\d+""#).replace(&xml, "$1");
    file.write_all(xml.as_bytes())
}

const EARLY_END: &str = "rocgdb-tests, which tested nothing";

/// The report of a run that ended before it had results.
pub(crate) fn write_note_of_early_end(why: &str, path: &Path) -> Result<()> {
    let mut report = Report::new(EARLY_END);
    report.add_test_suite(failure_of_the_run(why));
    files::replace_with(path, |file| serialize(&report, file))
}

pub(crate) fn is_note_of_early_end(path: &Path) -> bool {
    super::start_of(path).contains(EARLY_END)
}

/// Keeps the file red when the exit status is, though no check is to blame.
fn failure_of_the_run(why: &str) -> TestSuite {
    let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
    status.set_message(one_line(why.lines().next().unwrap_or_default()));
    status.set_description(printable(why).into_owned());
    let mut test = TestCase::new("the run tests all that it should", status);
    test.set_classname("rocgdb-tests");
    let mut suite = TestSuite::new("rocgdb-tests");
    suite.add_test_case(test);
    suite
}

fn test(case: &CaseResult, name: &str, status: TestCaseStatus) -> TestCase {
    let mut test = TestCase::new(one_line(name), status);
    test.set_classname(one_line(&case.id.class_name()));
    // Checks are not timed, so each gets its share, and the sums are right.
    let share = case.seconds() / case.checks().len().max(1) as f64;
    test.set_time(Duration::try_from_secs_f64(share).unwrap_or_default());
    test
}

fn status(case: &CaseResult, check: &Check) -> TestCaseStatus {
    let mut status = match check.verdict {
        Verdict::Pass => return TestCaseStatus::success(),
        verdict if !verdict.is_unexpected() || case.status == Status::Ignored || check.is_old => {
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
