//! A debugger's crash or timeout reaches the case as an error, which the case might swallow. One
//! that is never passed up fails the case at its end.

use std::cell::RefCell;

use crate::results::check::{Cause, Check};

#[derive(Default)]
pub(super) struct UnreportedErrors {
    /// One for each debugger that broke down.
    happened: RefCell<Vec<Check>>,
    /// The errors that ended the case or a variant.
    passed_up: RefCell<Vec<Check>>,
}

impl UnreportedErrors {
    pub fn note(&self, breakdown: Check) {
        self.happened.borrow_mut().push(breakdown);
    }

    pub fn note_passed_up(&self, error: &Check) {
        self.passed_up.borrow_mut().push(error.clone());
    }

    /// Each error accounts for one breakdown, so a known crash does not hide another.
    pub fn take_swallowed(&self) -> Vec<Check> {
        let mut swallowed = self.happened.take();
        for error in self.passed_up.take() {
            if let Some(index) = swallowed.iter().position(|it| is_the_same(it, &error)) {
                swallowed.remove(index);
            }
        }
        swallowed
    }
}

fn is_the_same(breakdown: &Check, error: &Check) -> bool {
    match breakdown.cause {
        Some(Cause::Crash) => last_words(breakdown) == last_words(error),
        cause => cause == error.cause,
    }
}

fn last_words(check: &Check) -> Option<&str> {
    check.failure.as_ref().map(|failure| &*failure.actual)
}
