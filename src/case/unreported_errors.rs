//! A debugger's crash or timeout reaches the case as an error, which the case might swallow. One
//! that is never passed up fails the case at its end.

use std::cell::RefCell;

use crate::results::check::{Cause, Check};

#[derive(Default)]
pub(super) struct UnreportedErrors {
    /// One for each debugger that broke down.
    happened: RefCell<Vec<Check>>,
    /// The errors that ended the case or a variant, each with how many breakdowns came before it.
    passed_up: RefCell<Vec<(Check, usize)>>,
}

impl UnreportedErrors {
    pub fn note(&self, breakdown: Check) {
        self.happened.borrow_mut().push(breakdown);
    }

    pub fn note_passed_up(&self, error: &Check) {
        let before = self.happened.borrow().len();
        self.passed_up.borrow_mut().push((error.clone(), before));
    }

    /// Each error accounts for one breakdown, so a known crash does not hide another.
    pub fn take_swallowed(&self) -> Vec<Check> {
        let mut swallowed: Vec<_> = self.happened.take().into_iter().map(Some).collect();
        for (error, before) in self.passed_up.take() {
            // Two debuggers may die with the same words. The error is then the nearer one's.
            let alike = (swallowed.iter_mut().zip(1_usize..))
                .filter(|(it, _)| it.as_ref().is_some_and(|it| is_the_same(it, &error)));
            if let Some((breakdown, _)) = alike.min_by_key(|(_, number)| number.abs_diff(before)) {
                *breakdown = None;
            }
        }
        swallowed.into_iter().flatten().collect()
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
