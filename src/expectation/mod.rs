//! What is known to fail: the entries of expectation files, the ignore list, and what a case
//! declares itself.
//!
//! An entry that spells a check's name belongs to that check, whose pass is then unexpected. A
//! wider entry says only that something among its checks fails, so it leaves each pass alone, and
//! is itself the unexpected pass of a job in which they all passed.

mod expected;
pub(crate) mod file;
mod pattern;
#[cfg(test)]
mod tests;
mod when;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub(crate) use self::expected::{Expected, ExpectedResult};
pub(crate) use self::pattern::Pattern;
use self::when::When;
use crate::machine::facts::Facts;
use crate::results::check::{Check, Verdict};
use crate::results::test_id::TestId;

/// The default excuses nothing, not even what a case declares.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Expectations {
    entries: Vec<Entry>,
    /// The jobs on the ignore list, whose checks keep their results.
    ignored: BTreeSet<TestId>,
    heeds_cases: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// `expectations.toml:12`.
    pub site: String,
    pub case: Pattern,
    pub check: Option<Pattern>,
    pub when: When,
    pub expected: Expected,
    /// A pass is a plain pass, since the failure comes and goes or some builds have the fix.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_pass: bool,
}

impl Entry {
    /// A file of DejaGnu's may be named without its toolchain.
    pub fn is_about(&self, id: &TestId) -> bool {
        self.case.matches(id.as_str()) || (!id.is_case() && self.case.matches(&id.script()))
    }

    pub fn names(&self, check: &str) -> bool {
        self.check.as_ref().is_none_or(|glob| glob.matches(check))
    }

    fn spells(&self, check: &str) -> bool {
        self.check.as_ref().is_some_and(|glob| glob.spells(check))
    }

    fn is_skip(&self) -> bool {
        self.expected.outcome == ExpectedResult::Skip
    }

    fn turn(&self, check: Check) -> Check {
        if self.may_pass && check.verdict == Verdict::Pass {
            return check;
        }
        let mut check = self.expected.turn(check);
        if check.verdict.is_unexpected()
            && let Some(failure) = &mut check.failure
        {
            failure.site = Some(self.site.clone());
        }
        check
    }
}

impl Expectations {
    pub fn new(entries: Vec<Entry>, ignored: BTreeSet<TestId>) -> Self {
        Self {
            entries,
            ignored,
            heeds_cases: true,
        }
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn ignores(&self, id: &TestId) -> bool {
        self.ignored.contains(id)
    }

    /// All that decides a result, whichever files it came from.
    pub fn contents(&self) -> String {
        let mut contents = self.clone();
        for entry in &mut contents.entries {
            entry.site.clear();
        }
        serde_json::to_string(&contents).unwrap_or_default()
    }

    /// Those that one job is given. The methods below are for such a part.
    pub fn of_job(&self, id: &TestId) -> Self {
        let entries = self.entries.iter();
        let own = entries.filter(|entry| entry.is_about(id));
        Self {
            entries: own.cloned().collect(),
            ignored: BTreeSet::new(),
            heeds_cases: self.heeds_cases,
        }
    }

    fn holding<'a>(&'a self, facts: &'a Facts) -> impl Iterator<Item = &'a Entry> {
        self.entries.iter().filter(|entry| entry.when.holds(facts))
    }

    /// The only result of a job that must not run.
    pub fn skip(&self, facts: &Facts) -> Option<Check> {
        let mut entries = self.holding(facts);
        let entry = entries.find(|entry| entry.is_skip() && entry.check.is_none())?;
        let reason = entry.expected.reason.clone();
        Some(Check::new("skipped", Verdict::Untested, Some(reason)))
    }

    /// Whether a failure of the check called `name` would be no news. `declared` is what the case
    /// said of it.
    pub fn doubts(&self, name: &str, declared: Option<&Expected>, facts: &Facts) -> bool {
        (declared.is_some() && self.heeds_cases)
            || self.holding(facts).any(|entry| entry.names(name))
    }

    /// A skip counts first, then what the case `declared`, then the entry that was read last.
    pub fn turn(&self, check: Check, declared: Option<&Expected>, facts: &Facts) -> Check {
        let mut chosen = None;
        for entry in self.holding(facts) {
            if !entry.names(&check.name) || !entry.expected.may_turn(&check) {
                continue;
            }
            if entry.is_skip() {
                return entry.turn(check);
            }
            if check.verdict != Verdict::Pass || entry.spells(&check.name) {
                chosen = Some(entry);
            }
        }
        let declared = declared.filter(|declared| self.heeds_cases && declared.may_turn(&check));
        match (declared, chosen) {
            (Some(declared), _) => declared.turn(check),
            (None, Some(entry)) => entry.turn(check),
            (None, None) => check,
        }
    }

    /// A result for each wide entry whose checks all passed. `checks` are all that the job made.
    pub fn unexpected_passes(&self, checks: &[Check], facts: &Facts) -> Vec<Check> {
        // A job that was cut short may not have come as far as its known failure.
        let was_cut_short = |check: &Check| check.breakdown().is_some();
        let mut passes = Vec::new();
        if checks.iter().any(was_cut_short) {
            return passes;
        }
        for entry in self.holding(facts) {
            if entry.is_skip() || entry.may_pass {
                continue;
            }
            let mut verdicts = BTreeSet::new();
            for check in checks {
                if check.verdict.was_tested() && entry.names(&check.name) {
                    verdicts.insert(check.verdict);
                }
            }
            if verdicts == BTreeSet::from([Verdict::Pass]) {
                let name = match &entry.check {
                    Some(glob) => format!("the checks {glob}"),
                    None => "the whole case".into(),
                };
                passes.push(entry.turn(Check::passed(name)));
            }
        }
        passes
    }
}
