//! Which failures of one attempt only follow from another.

use super::symptom::{Symptom, SymptomKind};
use crate::results::check::{Check, Verdict};
use crate::results::format::Attempt;
use crate::results::test_id::TestId;

/// A failure, and those that follow from it. Both are indexes into the attempt's checks.
pub(crate) struct Incident {
    pub symptom: Symptom,
    pub check: usize,
    pub consequences: Vec<usize>,
}

struct FailedCheck<'a> {
    index: usize,
    check: &'a Check,
    symptom: Symptom,
    /// Failures have the same number here if no check passed between them.
    passes_before: usize,
}

/// The incidents of an attempt of `test`, in the order of their checks.
pub(crate) fn incidents(test: &TestId, attempt: &Attempt) -> Vec<Incident> {
    let failures = failed_checks(test, attempt);
    let (mut leads, others): (Vec<_>, Vec<_>) = failures
        .iter()
        .partition(|failed| failed.symptom.kind.names_its_cause());
    let mut consequences: Vec<(usize, usize)> = Vec::new();
    let mut wrong_answers = Vec::new();
    for failed in others {
        // The nearest that came before it, or else the first after it: a sanitizer's report and a
        // failed build are recorded only when the debugger or the file has ended.
        let explaining = leads.iter().filter(|lead| explains(lead, failed, test));
        let nearest = explaining
            .min_by_key(|lead| (lead.index > failed.index, lead.index.abs_diff(failed.index)));
        match (nearest, failed.symptom.kind) {
            (Some(lead), _) => consequences.push((lead.index, failed.index)),
            (None, SymptomKind::LostDebugger | SymptomKind::Timeout) => leads.push(failed),
            (None, _) => wrong_answers.push(failed),
        }
    }
    leads.append(&mut wrong_answers);
    leads.sort_by_key(|lead| lead.index);
    let mut incidents: Vec<Incident> = leads.into_iter().map(Incident::from).collect();
    for (lead, consequence) in consequences {
        let place = incidents.partition_point(|incident| incident.check < lead);
        incidents[place].consequences.push(consequence);
    }
    incidents
}

impl From<&FailedCheck<'_>> for Incident {
    fn from(failed: &FailedCheck) -> Self {
        Self {
            symptom: failed.symptom.clone(),
            check: failed.index,
            consequences: Vec::new(),
        }
    }
}

fn failed_checks<'a>(test: &TestId, attempt: &'a Attempt) -> Vec<FailedCheck<'a>> {
    let mut failures = Vec::new();
    let mut passes_before = 0;
    let mut notes = attempt.notes.iter().peekable();
    for (index, check) in attempt.checks.iter().enumerate() {
        let before = std::iter::from_fn(|| notes.next_if(|note| note.after <= index));
        let before: Vec<&str> = before.map(|note| note.line.as_str()).collect();
        passes_before += usize::from(check.verdict == Verdict::Pass);
        if check.verdict.is_unexpected() && !check.is_of_a_stopped_run() {
            failures.push(FailedCheck {
                index,
                check,
                symptom: Symptom::of(test, check, &before),
                passes_before,
            });
        }
    }
    failures
}

/// Whether `failed`, whose own evidence names no cause, follows from `lead`.
fn explains(lead: &FailedCheck, failed: &FailedCheck, test: &TestId) -> bool {
    let is_next = lead.passes_before == failed.passes_before;
    let is_after = lead.index < failed.index;
    let failure = failed.check.failure.as_ref();
    let remark = failed.check.remark.as_deref();
    match (lead.symptom.kind, failed.symptom.kind) {
        (_, SymptomKind::Mended) => false,
        // A sanitizer ends the process in which it finds an error.
        (SymptomKind::Sanitizer, SymptomKind::LostDebugger) => {
            remark.is_none_or(|how| how.contains("exited with code") || how.contains("SIGABRT"))
        }
        // A case says of each debugger how it was lost. What lacks that is about its core file.
        (kind, SymptomKind::LostDebugger) if test.is_case() => {
            kind.is_a_crash() && remark.is_none()
        }
        (kind, SymptomKind::LostDebugger) => {
            let is_about_the_file = failure.is_none_or(|failure| failure.command.is_none());
            kind.is_a_crash() && (is_next || is_about_the_file)
        }
        // A case goes on only with a debugger that works, unless it discards an error.
        _ if test.is_case() => {
            let is_refusal = |actual: &str| actual.contains("cannot be used any more");
            is_after && is_next && failure.is_some_and(|failure| is_refusal(&failure.actual))
        }
        // A `.exp` file goes on regardless, and fails until it starts afresh.
        (SymptomKind::Build, _) => is_next,
        _ => is_after && is_next,
    }
}
