//! Groups failures by their cause. Every view of a run shows this one grouping.
//!
//! A failed check has a [`Symptom`]. An attempt's failures fall into [`Incident`]s: a failure, and
//! those that only follow from it. Incidents whose symptoms are equal form a [`FailureGroup`].
//! Where the evidence cannot tell whether two failures are the same, they stay apart.

mod backtrace;
mod changed_words;
mod crash_keeper;
mod excerpt;
mod incident;
mod symptom;
#[cfg(test)]
pub(crate) mod tests;

pub(crate) use crash_keeper::{CrashKeeper, debugger_cores};
pub(crate) use excerpt::excerpt;
pub(crate) use incident::{Incident, incidents};
pub(crate) use symptom::{Symptom, SymptomKind};

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use crate::results::check::Check;
use crate::results::format::{Attempt, CaseResult, Status};
use crate::sys::text::count;

/// The failures of a run that have one cause.
pub(crate) struct FailureGroup<'a> {
    pub kind: SymptomKind,
    /// One line, which may hold any outside text.
    pub summary: String,
    /// One for each test, in the order of their names. It is never empty.
    pub members: Vec<GroupMember<'a>>,
}

/// What one cause did to one test.
pub(crate) struct GroupMember<'a> {
    pub case: &'a CaseResult,
    /// The first that shows the cause.
    pub attempt: &'a Attempt,
    /// The failures that show the cause. It is never empty.
    pub checks: Vec<&'a Check>,
    /// The failures that only follow from those.
    pub consequences: Vec<&'a Check>,
}

/// What a failure means for the run. The most pressing comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Standing {
    /// It fails the run.
    New,
    /// The test passed when it was retried.
    Flaky,
    /// `--baseline` has it too.
    Old,
    /// The ignore list excuses the test.
    Ignored,
}

impl GroupMember<'_> {
    pub fn standing(&self) -> Standing {
        let mut failures = self.checks.iter().chain(&self.consequences);
        match self.case.status {
            Status::Flaky => Standing::Flaky,
            Status::Ignored => Standing::Ignored,
            _ if failures.all(|check| check.is_old) => Standing::Old,
            _ => Standing::New,
        }
    }

    /// The core file of this failure, relative to the output folder.
    pub fn core(&self) -> Option<&Path> {
        let mut failures = self.checks.iter().filter_map(|it| it.failure.as_ref());
        failures.find_map(|failure| failure.core.as_deref())
    }
}

impl<'a> FailureGroup<'a> {
    pub fn standing(&self) -> Standing {
        self.example().standing()
    }

    /// The member that is most worth showing.
    pub fn example(&self) -> &GroupMember<'a> {
        let members = self.members.iter();
        members
            .min_by_key(|member| (member.standing(), member.core().is_none()))
            .expect("a group has a member")
    }

    pub fn core(&self) -> Option<&Path> {
        self.members.iter().find_map(GroupMember::core)
    }

    /// Takes in an incident. A later attempt that fails in the same way adds nothing.
    fn add(&mut self, case: &'a CaseResult, attempt: &'a Attempt, incident: &Incident) {
        if self
            .members
            .last()
            .is_none_or(|last| last.case.id != case.id)
        {
            self.members.push(GroupMember {
                case,
                attempt,
                checks: Vec::new(),
                consequences: Vec::new(),
            });
        }
        if let Some(member) = self.members.last_mut()
            && std::ptr::eq(member.attempt, attempt)
        {
            member.checks.push(&attempt.checks[incident.check]);
            let consequences = incident.consequences.iter();
            member
                .consequences
                .extend(consequences.map(|&index| &attempt.checks[index]));
        }
    }
}

/// The causes of the failures in `cases`: what fails the run first, and then the largest first.
pub(crate) fn group(cases: &[CaseResult]) -> Vec<FailureGroup<'_>> {
    let mut groups: Vec<FailureGroup> = Vec::new();
    let mut places: HashMap<(SymptomKind, String), usize> = HashMap::new();
    for case in cases {
        for attempt in &case.attempts {
            for incident in incidents(&case.id, attempt) {
                let Symptom {
                    kind, key, summary, ..
                } = incident.symptom.clone();
                // An ignore list excuses a failure, but a sick debugger is still news.
                if case.status == Status::Ignored && !kind.is_a_crash() {
                    continue;
                }
                let place = *places.entry((kind, key)).or_insert(groups.len());
                if place == groups.len() {
                    let members = Vec::new();
                    groups.push(FailureGroup {
                        kind,
                        summary,
                        members,
                    });
                }
                groups[place].add(case, attempt, &incident);
            }
        }
    }
    let mut groups = gather_lone_wrong_answers(groups);
    groups.sort_by_key(|group| (group.standing(), Reverse(group.members.len()), group.kind));
    groups
}

/// Lists as one the wrong answers that an attempt shares with no other test. A file in which 200
/// checks fail would otherwise bury every other cause.
fn gather_lone_wrong_answers(groups: Vec<FailureGroup>) -> Vec<FailureGroup> {
    let mut gathered: Vec<FailureGroup> = Vec::new();
    let mut places: BTreeMap<_, (usize, usize)> = BTreeMap::new();
    for mut group in groups {
        if let (SymptomKind::WrongAnswer, [member]) = (group.kind, &mut group.members[..]) {
            let test = (&member.case.id, &member.attempt.folder, member.standing());
            if let Some((place, others)) = places.get_mut(&test) {
                *others += member.checks.len();
                gathered[*place].members[0]
                    .checks
                    .append(&mut member.checks);
                continue;
            }
            places.insert(test, (gathered.len(), 0));
        }
        gathered.push(group);
    }
    for (place, others) in places.into_values().filter(|(_, others)| *others > 0) {
        let others = count(others, "other wrong answer");
        gathered[place].summary += &format!(" (and {others} in this test)");
    }
    gathered
}
