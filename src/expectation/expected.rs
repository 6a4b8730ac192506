//! What is expected of a check, and how that turns its result.

use serde::{Deserialize, Serialize};

use crate::results::check::{Cause, Check, Failure, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ExpectedResult {
    /// It fails through a fault outside the debugger.
    XFail,
    /// It fails through a bug of the debugger.
    KFail,
    /// It is left out.
    Skip,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Expected {
    pub outcome: ExpectedResult,
    pub reason: String,
    pub covers: Vec<Cause>,
}

impl Expected {
    pub fn may_turn(&self, check: &Check) -> bool {
        let is_covered = check
            .breakdown()
            .is_none_or(|cause| self.covers.contains(&cause));
        let is_open = match self.outcome {
            ExpectedResult::Skip => check.verdict.was_tested(),
            ExpectedResult::XFail | ExpectedResult::KFail => matches!(
                check.verdict,
                Verdict::Pass | Verdict::Fail | Verdict::Unresolved
            ),
        };
        is_covered && is_open
    }

    /// A failure becomes known, and a pass unexpected.
    pub fn turn(&self, mut check: Check) -> Check {
        if !self.may_turn(&check) {
            return check;
        }
        if check.verdict == Verdict::Unresolved {
            // Its new verdict no longer shows that the job was cut short.
            check.cause.get_or_insert(Cause::Error);
        }
        check.verdict = match (self.outcome, check.verdict) {
            (ExpectedResult::Skip, _) => Verdict::Untested,
            (ExpectedResult::XFail, Verdict::Pass) => Verdict::XPass,
            (ExpectedResult::KFail, Verdict::Pass) => Verdict::KPass,
            (ExpectedResult::XFail, _) => Verdict::XFail,
            (ExpectedResult::KFail, _) => Verdict::KFail,
        };
        check.remark = Some(self.reason.clone());
        if check.verdict.is_unexpected() {
            check.failure = Some(Failure {
                expected: format!("a failure: {}", self.reason),
                actual: "a pass".into(),
                advice: Some("If it is mended, take the expectation out.".into()),
                ..Failure::default()
            });
        }
        check
    }
}
