//! What is expected of a check, and how that turns its result.

use serde::{Deserialize, Serialize};

use crate::results::check::{Cause, Check, Failure, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    /// It fails through a fault outside the debugger.
    XFail,
    /// It fails through a bug of the debugger.
    KFail,
    /// It is left out.
    Skip,
}

/// A failure that is worse than a check that does not hold. Only an expectation that names it
/// excuses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Mishap {
    Crash,
    Timeout,
    Sanitizer,
    Build,
    Error,
    Unresolved,
}

impl Mishap {
    pub fn of(check: &Check) -> Option<Self> {
        match check.cause {
            Some(Cause::Crash) => Some(Self::Crash),
            Some(Cause::Timeout) => Some(Self::Timeout),
            Some(Cause::Sanitizer) => Some(Self::Sanitizer),
            Some(Cause::Build) => Some(Self::Build),
            _ if check.verdict == Verdict::Unresolved => Some(Self::Unresolved),
            Some(Cause::Error) => Some(Self::Error),
            Some(Cause::Snapshot) | None => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Expected {
    pub outcome: Outcome,
    pub reason: String,
    pub covers: Vec<Mishap>,
}

impl Expected {
    pub fn may_turn(&self, check: &Check) -> bool {
        let is_covered = Mishap::of(check).is_none_or(|mishap| self.covers.contains(&mishap));
        let is_open = match self.outcome {
            Outcome::Skip => check.verdict.was_tested(),
            Outcome::XFail | Outcome::KFail => matches!(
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
            (Outcome::Skip, _) => Verdict::Untested,
            (Outcome::XFail, Verdict::Pass) => Verdict::XPass,
            (Outcome::KFail, Verdict::Pass) => Verdict::KPass,
            (Outcome::XFail, _) => Verdict::XFail,
            (Outcome::KFail, _) => Verdict::KFail,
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
