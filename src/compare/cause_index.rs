//! Leads from a line of a run's `gdb.sum` to its test and its cause.

use std::collections::HashMap;

use super::stored_run::{StoredRun, id_in_variation, script_of};
use crate::causes::{self, FailureGroup};
use crate::dejagnu::summary::SummaryEntry;
use crate::results::check::{Check, title};
use crate::results::test_id::TestId;

#[derive(Clone, Copy)]
pub(super) struct ExplainedFailure<'a> {
    pub check: &'a Check,
    /// An index into [`CauseIndex::groups`].
    pub group: usize,
    /// It only follows from another failure of its test.
    pub is_consequence: bool,
}

pub(super) struct CauseIndex<'a> {
    pub groups: Vec<FailureGroup<'a>>,
    /// By their files. A port and its original have the same.
    tests: HashMap<String, Vec<&'a TestId>>,
    /// By their lines, without the label.
    failures: HashMap<(&'a TestId, String), ExplainedFailure<'a>>,
}

impl<'a> CauseIndex<'a> {
    pub fn of(run: &'a StoredRun) -> Self {
        let mut tests: HashMap<String, Vec<&TestId>> = HashMap::new();
        for case in &run.cases {
            tests.entry(case.id.script()).or_default().push(&case.id);
        }
        let groups = causes::group(&run.cases);
        let mut failures = HashMap::new();
        for (group, members) in groups.iter().map(|it| &it.members).enumerate() {
            for member in members {
                let own = member.checks.iter().map(|check| (*check, false));
                for (check, is_consequence) in
                    own.chain(member.consequences.iter().map(|it| (*it, true)))
                {
                    let failure = ExplainedFailure {
                        check,
                        group,
                        is_consequence,
                    };
                    let line = (&member.case.id, title(check).trim_end().into());
                    failures.entry(line).or_insert(failure);
                }
            }
        }
        Self {
            groups,
            tests,
            failures,
        }
    }

    pub fn test_of(&self, entry: &SummaryEntry) -> Option<&'a TestId> {
        let script = script_of(entry)?;
        let wanted = id_in_variation(script, entry.variation);
        let forms = self.tests.get(script)?.iter().copied();
        forms.clone().find(|form| **form == wanted).or_else(|| {
            // A plain variation holds the port if each toolchain has its own, and else the original.
            let has_toolchains_apart = forms.clone().filter(|it| !it.is_case()).count() > 1;
            forms.min_by_key(|form| form.is_case() != has_toolchains_apart)
        })
    }

    pub fn failure_of(&self, entry: &SummaryEntry) -> Option<ExplainedFailure<'a>> {
        let line = (self.test_of(entry)?, check_name(entry).to_owned());
        self.failures.get(&line).copied()
    }
}

/// What a line says after its file's name.
pub(super) fn check_name<'a>(entry: &SummaryEntry<'a>) -> &'a str {
    let rest = script_of(entry).and_then(|script| entry.text.strip_prefix(script));
    let name = rest.and_then(|rest| rest.strip_prefix(": "));
    name.unwrap_or(entry.text).trim_end()
}
