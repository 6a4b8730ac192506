//! Turns what a job's processes reported into its result. Nothing else adds or changes a check
//! after a job's end, writes a snapshot, or gives a job its status.

use std::collections::HashSet;
use std::path::Path;

use super::attempt::{AttemptEnd, AttemptReport};
use super::work_order::WorkOrder;
use super::{JobKind, flake};
use crate::job::Settings;
use crate::results::check::{Cause, Check, Failure, Verdict};
use crate::results::event::CaseEvent;
use crate::results::event_log::events_of;
use crate::results::format::{Attempt, Status};
use crate::snapshot;
use crate::sys::error::Result;
use crate::sys::text::tail;

/// How much of its dialogue a test shows that was cut short.
const LAST_BYTES: usize = 1024;
const LAST_LINES: usize = 6;

/// Adds the results that rest on all the checks of an attempt, or on how it ended. `out` is the
/// output folder.
pub(super) fn close_attempt(report: &mut AttemptReport, order: &WorkOrder, out: &Path) {
    let settings = &order.settings;
    let attempt = &mut report.attempt;
    let facts = attempt.facts(&settings.target);
    let turned = |check| vec![settings.expectations.turn(check, None, &facts)];
    let is_case = matches!(order.job.kind, JobKind::Case);
    let closing = match &report.end {
        AttemptEnd::Finished if is_case && attempt.checks.is_empty() => {
            turned(Check::none_made(Failure::default()))
        }
        AttemptEnd::Finished => settings
            .expectations
            .unexpected_passes(&attempt.checks, &facts),
        AttemptEnd::Died { last_words } => turned(Check {
            verdict: Verdict::Unresolved,
            ..unfinished(last_words.clone())
        }),
        AttemptEnd::TimedOut { limit } => turned(Check {
            remark: Some("timeout".into()),
            ..unfinished(format!("no end after {limit:.1?}")).caused_by(Cause::Timeout)
        }),
        AttemptEnd::Stopped => Vec::new(),
    };
    attempt.checks.extend(closing);
    // DejaGnu does this for its own files.
    if is_case {
        let folders = [out, &settings.suite.programs, settings.cache.folder()];
        note_bad_names(attempt, &folders);
    }
}

fn unfinished(actual: String) -> Check {
    let failure = Failure {
        expected: "that the case runs to its end".into(),
        actual,
        ..Failure::default()
    };
    Check::failed("the case ends", failure)
}

/// Notes the names that cannot be compared between two runs: repeated ones, and those that hold
/// one of `folders`.
fn note_bad_names(attempt: &mut Attempt, folders: &[&Path]) {
    let mut seen = HashSet::new();
    for name in attempt.checks.iter().map(|check| &check.name) {
        if !seen.insert(name) && !attempt.duplicate_names.contains(name) {
            attempt.duplicate_names.push(name.clone());
        }
        let is_in_name = |folder: &&Path| name.contains(&*folder.to_string_lossy());
        if folders.iter().any(is_in_name) {
            attempt.names_with_paths.push(name.clone());
        }
    }
}

/// Whether `retry` came to what had failed in `failed`. One that skips it excuses nothing.
pub(super) fn tries_again(retry: &Attempt, failed: &Attempt) -> bool {
    let names: HashSet<&str> = failed.failures().map(|check| &*check.name).collect();
    let skips_a_failure =
        |check: &Check| !check.verdict.was_tested() && names.contains(&*check.name);
    retry.has_tested() && !retry.checks.iter().any(skips_a_failure)
}

/// Settles a job's snapshots, and returns its status and its attempts. `why_unfinished` is set if
/// the run stopped before all of them had been made.
pub(super) fn conclude_job(
    mut reports: Vec<AttemptReport>,
    why_unfinished: Option<&str>,
    is_ignored: bool,
    settings: &Settings,
    out: &Path,
) -> (Status, Vec<Attempt>) {
    let is_whole = why_unfinished.is_none();
    if let Err(error) = settle_snapshots(&mut reports, is_whole, settings)
        && let Some(last) = reports.last_mut()
    {
        let check = Check::of_error(error, Failure::default());
        let name = "update snapshots".into();
        last.attempt.checks.push(Check { name, ..check });
    }
    if reports
        .iter()
        .any(AttemptReport::has_failed_beyond_snapshots)
    {
        withdraw_advice_on_snapshots(&mut reports);
    }
    let status = status_of(&reports, is_whole, is_ignored);
    let remark = why_unfinished.unwrap_or("the run stopped it, to check its GPU");
    let stopped = |check| Check {
        verdict: Verdict::Unresolved,
        remark: Some(remark.into()),
        ..check
    };
    let was_running = reports.iter().any(AttemptReport::was_stopped);
    let ended = reports.iter_mut().filter(|report| !report.was_stopped());
    let ended = ended.map(|report| &mut report.attempt).collect();
    flake::explain(ended, &*settings.backend().dialect(), out);
    if !is_whole {
        // Reports look at the last attempt for what was running, and repetitions end in any order.
        reports.sort_by_key(AttemptReport::was_stopped);
    }
    let mut attempts = Vec::new();
    for mut report in reports {
        if report.was_stopped() {
            let last_words = last_words(&report.attempt, out);
            report.attempt.checks.push(stopped(unfinished(last_words)));
        }
        attempts.push(report.attempt);
    }
    if status == Status::NotRun && !was_running {
        attempts.push(Attempt {
            checks: vec![stopped(Check::passed("not run"))],
            ..Attempt::default()
        });
    }
    (status, attempts)
}

/// Beside a check that failed, a text that differs or varies is a symptom, and no text to accept or
/// to mask.
fn withdraw_advice_on_snapshots(reports: &mut [AttemptReport]) {
    let checks = reports.iter_mut().flat_map(|it| &mut it.attempt.checks);
    let snapshots = checks.filter(|check| check.cause == Some(Cause::Snapshot));
    for failure in snapshots.filter_map(|check| check.failure.as_mut()) {
        failure.advice = None;
    }
}

/// The end of its dialogue, which shows where it was.
fn last_words(attempt: &Attempt, out: &Path) -> String {
    let mut words = String::new();
    for event in events_of(attempt, out) {
        if let CaseEvent::Dialogue { text, .. } = event {
            words = tail(&(words + &text), LAST_BYTES).into();
        }
    }
    let lines: Vec<&str> = words.lines().collect();
    lines[lines.len().saturating_sub(LAST_LINES)..].join("\n")
}

fn settle_snapshots(
    reports: &mut [AttemptReport],
    is_whole: bool,
    settings: &Settings,
) -> Result<()> {
    let mut has_case_failed = !is_whole;
    let mut counted = Vec::new();
    let last = reports.len().saturating_sub(1);
    for (index, report) in reports.iter_mut().enumerate() {
        let has_failed = report.has_failed_beyond_snapshots();
        // The texts of an attempt that went wrong say nothing against those of its retry.
        if !(has_failed && report.is_retried && index < last) {
            has_case_failed |= has_failed;
            counted.push((&report.snapshots, &mut report.attempt));
        }
    }
    let all = counted.iter().flat_map(|&(snapshots, _)| snapshots);
    for (file, decision) in snapshot::decide(all, has_case_failed, settings.update) {
        decision.carry_out(&settings.suite)?;
        for (snapshots, attempt) in &mut counted {
            for taken in snapshots.iter().filter(|taken| taken.file == file) {
                let state = decision.state_of(taken);
                let known = attempt.snapshots.entry(file.into()).or_insert(state);
                *known = state.max(*known);
                let checks = attempt.checks.iter_mut();
                checks
                    .filter(|check| check.name == taken.check)
                    .for_each(|check| decision.amend(check));
            }
        }
    }
    Ok(())
}

fn status_of(reports: &[AttemptReport], is_whole: bool, is_ignored: bool) -> Status {
    let is_final = |report: &AttemptReport| report.attempt.has_failed() && !report.is_retried;
    let has_failed_for_good = reports.iter().any(is_final);
    let attempts = || reports.iter().map(|report| &report.attempt);
    // Repetitions that are missing could not have undone a failure.
    match has_failed_for_good {
        true if is_ignored => Status::Ignored,
        true => Status::Failed,
        false if !is_whole => Status::NotRun,
        false if attempts().any(Attempt::has_failed) => Status::Flaky,
        false if attempts().any(Attempt::has_tested) => Status::Passed,
        false => Status::Unsupported,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report(verdict: Verdict, is_retried: bool) -> AttemptReport {
        let mut report = AttemptReport::new(Attempt::default());
        report.attempt.checks = vec![Check::new("it holds", verdict, None)];
        report.end = AttemptEnd::Finished;
        report.is_retried = is_retried;
        report
    }

    #[test]
    fn a_retry_that_skips_the_failure_does_not_count() {
        let failed = report(Verdict::Fail, true).attempt;
        let mut skipping = report(Verdict::Unsupported, false).attempt;
        assert!(!tries_again(&Attempt::default(), &failed));
        skipping.checks.push(Check::passed("another holds"));
        assert!(!tries_again(&skipping, &failed));
        assert!(tries_again(&report(Verdict::Pass, false).attempt, &failed));
    }

    #[test]
    fn a_status_rests_on_all_attempts() {
        let passed = || report(Verdict::Pass, false);
        let failed = || report(Verdict::Fail, false);
        let retried = || report(Verdict::Fail, true);
        let skipped = || report(Verdict::Unsupported, false);
        // Each with its status when the job is whole, and when the run stopped first.
        let jobs = [
            ([passed(), skipped()], Status::Passed, Status::NotRun),
            ([skipped(), skipped()], Status::Unsupported, Status::NotRun),
            ([retried(), passed()], Status::Flaky, Status::NotRun),
            ([retried(), failed()], Status::Failed, Status::Failed),
            ([failed(), passed()], Status::Failed, Status::Failed),
        ];
        for (reports, whole, stopped) in jobs {
            assert_eq!(status_of(&reports, true, false), whole);
            assert_eq!(status_of(&reports, false, false), stopped);
        }
        let mut cut_short = failed();
        cut_short.end = AttemptEnd::Stopped;
        assert_eq!(status_of(&[cut_short], false, false), Status::Failed);
        assert_eq!(status_of(&[failed()], true, true), Status::Ignored);
        assert_eq!(status_of(&[passed()], true, true), Status::Passed);
    }
}
