//! What is known to fail: the entries of expectation files, the ignore list, and what a case
//! declares itself.
//!
//! An entry that spells a check's name belongs to that check, whose pass is then unexpected. A
//! wider entry says only that something among its checks fails, so it leaves each pass alone, and
//! is itself the unexpected pass of a job in which they all passed.

mod expected;
pub(crate) mod file;
mod index;
mod pattern;
#[cfg(test)]
mod tests;
mod when;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

pub(crate) use self::expected::{Expected, ExpectedResult};
use self::index::GlobIndex;
pub(crate) use self::pattern::Pattern;
use self::when::When;
use crate::machine::facts::Facts;
use crate::results::check::{Check, Verdict};
use crate::results::test_id::TestId;

/// The default excuses nothing, not even what a case declares.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Expectations {
    entries: Vec<ExpectationEntry>,
    /// The jobs on the ignore list, whose checks keep their results.
    ignored: BTreeSet<TestId>,
    heeds_cases: bool,
    #[serde(skip)]
    by_case: OnceLock<GlobIndex>,
    #[serde(skip)]
    by_check: OnceLock<GlobIndex>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ExpectationEntry {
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

impl ExpectationEntry {
    /// A file of DejaGnu's may be named without its toolchain.
    fn is_about(&self, id: &TestId) -> bool {
        self.case.matches(id.as_str()) || (!id.is_case() && self.case.matches(&id.script()))
    }

    fn names(&self, check: &str) -> bool {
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
    pub fn new(entries: Vec<ExpectationEntry>, ignored: BTreeSet<TestId>) -> Self {
        Self {
            entries,
            ignored,
            heeds_cases: true,
            ..Self::default()
        }
    }

    pub fn entries(&self) -> &[ExpectationEntry] {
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
        let own = self.about(id).map(|(_, entry)| entry);
        Self {
            entries: own.cloned().collect(),
            heeds_cases: self.heeds_cases,
            ..Self::default()
        }
    }

    /// The entries that are about this job, in order, each with its place among [`entries`](Self::entries).
    pub fn about(&self, id: &TestId) -> impl Iterator<Item = (usize, &ExpectationEntry)> {
        let globs = self.entries.iter().map(|entry| Some(&entry.case));
        let index = self.by_case.get_or_init(|| GlobIndex::new(globs));
        let mut places = index.candidates(id.as_str());
        places.extend(index.candidates(&id.script()));
        self.at(places).filter(|(_, entry)| entry.is_about(id))
    }

    /// Likewise, those that name this check.
    pub fn naming(&self, check: &str) -> impl Iterator<Item = (usize, &ExpectationEntry)> {
        let globs = self.entries.iter().map(|entry| entry.check.as_ref());
        let index = self.by_check.get_or_init(|| GlobIndex::new(globs));
        self.at(index.candidates(check))
            .filter(|(_, entry)| entry.names(check))
    }

    fn at(&self, places: BTreeSet<usize>) -> impl Iterator<Item = (usize, &ExpectationEntry)> {
        places
            .into_iter()
            .map(|place| (place, &self.entries[place]))
    }

    /// The only result of a job that must not run.
    pub fn skip(&self, facts: &Facts) -> Option<Check> {
        let mut entries = self.entries.iter().filter(|entry| entry.when.holds(facts));
        let entry = entries.find(|entry| entry.is_skip() && entry.check.is_none())?;
        let reason = entry.expected.reason.clone();
        Some(Check::new("skipped", Verdict::Untested, Some(reason)))
    }

    /// Whether a failure of the check called `name` would be no news. `declared` is what the case
    /// said of it.
    pub fn doubts(&self, name: &str, declared: Option<&Expected>, facts: &Facts) -> bool {
        (declared.is_some() && self.heeds_cases)
            || self.naming(name).any(|(_, entry)| entry.when.holds(facts))
    }

    /// A skip counts first, then what the case `declared`, then the entry that was read last.
    pub fn turn(&self, check: Check, declared: Option<&Expected>, facts: &Facts) -> Check {
        let mut chosen = None;
        let name = check.name.clone();
        for (_, entry) in self.naming(&name) {
            if !entry.when.holds(facts) || !entry.expected.may_turn(&check) {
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
        let mut have_all_passed: BTreeMap<usize, bool> = BTreeMap::new();
        for check in checks.iter().filter(|check| check.verdict.was_tested()) {
            for (place, _) in self.naming(&check.name) {
                *have_all_passed.entry(place).or_insert(true) &= check.verdict == Verdict::Pass;
            }
        }
        for (place, have_all_passed) in have_all_passed {
            let entry = &self.entries[place];
            if have_all_passed && !entry.is_skip() && !entry.may_pass && entry.when.holds(facts) {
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
