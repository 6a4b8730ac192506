//! What stands between a check and its result: the prefixes of its name, and what the case has
//! declared of it with `xfail` or `kfail`. A declaration belongs to the next result, whatever it is.

use std::cell::{Cell, RefCell};

use super::unreported_errors::UnreportedErrors;
use crate::expectation::Expected;
use crate::results::check::{Cause, Check};

#[derive(Default)]
pub(super) struct Verdicts {
    prefixes: RefCell<Vec<String>>,
    /// The prefixes under which an error arose, while it passes up through them.
    prefixes_of_error: RefCell<Option<Vec<String>>>,
    expectation: RefCell<Option<Expected>>,
    /// Whether anything but a snapshot has failed.
    has_failed: Cell<bool>,
    pub unreported_errors: UnreportedErrors,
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

    pub fn under_prefixes_of_error(&self, report: impl FnOnce()) {
        let noted = self.prefixes_of_error.take();
        let current = noted.map(|prefixes| self.prefixes.replace(prefixes));
        report();
        if let Some(current) = current {
            self.prefixes.replace(current);
        }
    }

    pub fn full_name(&self, name: &str) -> String {
        let prefixes = self.prefixes.borrow();
        let parts = prefixes.iter().flat_map(|prefix| [prefix.as_str(), ": "]);
        parts.chain([name]).collect()
    }

    pub fn expect(&self, expectation: Option<Expected>) {
        self.expectation.replace(expectation);
    }

    pub fn take_expectation(&self) -> Option<Expected> {
        self.expectation.take()
    }

    pub fn count(&self, result: &Check) {
        if result.verdict.is_unexpected() && result.cause != Some(Cause::Snapshot) {
            self.has_failed.set(true);
        }
    }

    pub fn has_failed(&self) -> bool {
        self.has_failed.get()
    }

    /// A panic may have left prefixes behind.
    pub fn end_of_body(&self) {
        self.prefixes.take();
        self.expectation.take();
    }
}
