//! How the outcome of a check becomes a result: its prefixes, its expectation and the log.
//!
//! What a case declares with `xfail` or `kfail` waits in a slot for the next result, which empties
//! the slot whatever it is. Every result of every job then passes through [`JobContext::record`].

use std::cell::{Cell, RefCell};

use super::Cx;
use super::unreported_errors::UnreportedErrors;
use crate::expectation::Expected;
use crate::job::JobContext;
use crate::machine::facts::Facts;
use crate::results::check::{Cause, Check, Verdict};
use crate::results::event::CaseEvent;
use crate::sys::error::Error;
use crate::sys::sanitizer::SanitizerReports;

#[derive(Default)]
pub(super) struct Verdicts {
    prefixes: RefCell<Vec<String>>,
    /// The prefixes under which an error arose, while it passes up through them.
    prefixes_of_error: RefCell<Option<Vec<String>>>,
    expectation: RefCell<Option<Expected>>,
    recorded: Cell<usize>,
    /// Whether anything but a snapshot has failed.
    has_failed: Cell<bool>,
    unreported_errors: UnreportedErrors,
}

impl Verdicts {
    pub fn push_prefix(&self, prefix: String) {
        self.forget_passing_error();
        self.prefixes.borrow_mut().push(prefix);
    }

    pub fn pop_prefix(&self) {
        self.prefixes.borrow_mut().pop();
    }

    /// Called at each level that an error leaves. The innermost counts.
    pub fn note_passing_error(&self) {
        let mut noted = self.prefixes_of_error.borrow_mut();
        noted.get_or_insert_with(|| self.prefixes.borrow().clone());
    }

    pub fn forget_passing_error(&self) {
        self.prefixes_of_error.take();
    }

    pub fn full_name(&self, name: &str) -> String {
        join(&self.prefixes.borrow(), name)
    }

    pub fn expect(&self, expectation: Option<Expected>) {
        self.expectation.replace(expectation);
    }

    pub fn take_expectation(&self) -> Option<Expected> {
        self.expectation.take()
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.get()
    }

    pub fn is_empty(&self) -> bool {
        self.recorded.get() == 0
    }

    /// A panic may have left prefixes behind.
    pub fn end_of_body(&self) {
        self.prefixes.take();
        self.expectation.take();
    }
}

fn join(prefixes: &[String], name: &str) -> String {
    let parts = prefixes.iter().flat_map(|prefix| [prefix.as_str(), ": "]);
    parts.chain([name]).collect()
}

impl JobContext {
    /// Reports a result of the job, as the expectations turn it.
    pub fn record(&self, check: Check) {
        self.record_declared(check, None);
    }

    fn record_declared(&self, check: Check, declared: Option<&Expected>) -> Check {
        let expectations = &self.settings.expectations;
        let check = expectations.turn(check, declared, &self.facts());
        self.log.emit(&CaseEvent::Check(check.clone()));
        if check.verdict.is_unexpected() {
            self.log.flush();
        }
        check
    }

    /// The result of a job that must not run. Which GPU it would get is not known yet, so an
    /// entry for any of them counts.
    pub fn skip(&self) -> Option<Check> {
        let target = &self.settings.target;
        let mut places = vec![self.facts()];
        places.extend(target.pool.devices.iter().map(|gpu| Facts::of(target, gpu)));
        let expectations = &self.settings.expectations;
        places.iter().find_map(|facts| expectations.skip(facts))
    }
}

impl Cx {
    /// Records the next result of the story, to which a declared expectation belongs.
    pub(super) fn conclude(&self, mut check: Check) {
        check.name = self.0.verdicts.full_name(&check.name);
        self.record_declared(check, self.0.verdicts.take_expectation());
    }

    /// Records `check` under the current prefixes.
    pub(super) fn record(&self, mut check: Check) {
        check.name = self.0.verdicts.full_name(&check.name);
        self.record_as_named(check);
    }

    pub(super) fn record_as_named(&self, check: Check) {
        self.record_declared(check, None);
    }

    pub(super) fn record_declared(&self, check: Check, declared: Option<Expected>) {
        let verdicts = &self.0.verdicts;
        let check = self.context().record_declared(check, declared.as_ref());
        verdicts.recorded.set(verdicts.recorded.get() + 1);
        if !check.verdict.is_unexpected() {
            return;
        }
        // A snapshot that differs does not hold the case's other snapshots back.
        if check.cause != Some(Cause::Snapshot) {
            verdicts.has_failed.set(true);
        }
        self.0.takeover.hand_over(&check);
    }

    /// Turns the error that ended a case or a variant into its last check.
    pub(super) fn record_error(&self, error: Error) {
        let verdicts = &self.0.verdicts;
        let mut check = Check::of_error(error, self.context().log.failure("", ""));
        verdicts.unreported_errors.note_passed_up(&check);
        check.name = match verdicts.prefixes_of_error.take() {
            Some(prefixes) => join(&prefixes, &check.name),
            None => verdicts.full_name(&check.name),
        };
        self.record_declared(check, verdicts.take_expectation());
    }

    pub(super) fn record_unresolved(&self, name: &str, what: &str) {
        let failure = self.context().log.failure("that the case can go on", what);
        self.conclude(Check {
            verdict: Verdict::Unresolved,
            ..Check::failed(name, failure)
        });
    }

    pub(super) fn record_sanitizer_reports(&self, reports: &SanitizerReports) {
        if let Some(check) = self.context().judge_sanitizers(reports) {
            self.record(check);
        }
    }

    /// Remembers the error with which a debugger broke down, in case it is never passed up.
    pub(super) fn note_breakdown(&self, error: Error) {
        let mut check = Check::of_error(error, self.context().log.failure("", ""));
        check.name = self.0.verdicts.full_name(&check.name);
        self.0.verdicts.unreported_errors.note(check);
    }

    pub(super) fn record_swallowed_breakdowns(&self) {
        for check in self.0.verdicts.unreported_errors.take_swallowed() {
            self.record_as_named(check);
        }
    }
}
