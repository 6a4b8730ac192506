//! What becomes of a case's snapshots. That rests on all its variants, repetitions and retries, so
//! it is decided once, after the last of them.

use std::collections::BTreeMap;
use std::path::Path;

use super::file::{Hold, SnapshotFile, same_text};
use super::key::SnapshotKey;
use super::normalize::RulesVersion;
use super::origin::Origin;
use super::pending::{self, PendingSuffix};
use super::{UpdateMode, advice};
use crate::results::check::{Check, Verdict};
use crate::results::event::{BaselineFit, SnapshotState, TakenSnapshot};
use crate::suite::Suite;
use crate::sys::error::Result;

/// What becomes of one baseline.
pub(crate) struct SnapshotDecision<'a> {
    /// The last text that is new, or else the last.
    taken: &'a TakenSnapshot,
    fate: SnapshotFate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum SnapshotFate {
    Matched,
    Accepted,
    Pending,
    Held(Hold),
    /// It is held, and its header needs no reason: the baseline's own header gives it.
    Outranked,
}

/// A decision for each baseline with which one of `all` was compared. `has_case_failed` says that
/// something other than a snapshot failed, or that the case did not finish.
pub(crate) fn decide<'a>(
    all: impl IntoIterator<Item = &'a TakenSnapshot>,
    has_case_failed: bool,
    update: UpdateMode,
) -> BTreeMap<&'a Path, SnapshotDecision<'a>> {
    let mut by_baseline: BTreeMap<&Path, Vec<&TakenSnapshot>> = BTreeMap::new();
    for taken in all {
        by_baseline.entry(&taken.file).or_default().push(taken);
    }
    let decisions = by_baseline.into_iter();
    decisions
        .map(|(file, texts)| (file, decide_one(&texts, has_case_failed, update)))
        .collect()
}

fn decide_one<'a>(
    texts: &[&'a TakenSnapshot],
    has_case_failed: bool,
    update: UpdateMode,
) -> SnapshotDecision<'a> {
    let is_new = |taken: &TakenSnapshot| match taken.fit {
        BaselineFit::Same => false,
        BaselineFit::Outdated => update != UpdateMode::Off && !taken.is_outranked,
        BaselineFit::Different | BaselineFit::Missing => true,
    };
    let last_new = texts.iter().rfind(|taken| is_new(taken));
    let taken = *last_new.unwrap_or(&texts[0]);
    let agrees = |other: &&TakenSnapshot| is_new(other) && same_text(&other.text, &taken.text);
    let fate = if last_new.is_none() {
        SnapshotFate::Matched
    } else if !texts.iter().all(agrees) {
        SnapshotFate::Held(Hold::Varies)
    } else if texts.iter().any(|taken| taken.is_doubted) {
        SnapshotFate::Held(Hold::KnownWrong)
    } else if has_case_failed {
        SnapshotFate::Held(Hold::CaseFailed)
    } else if taken.is_outranked && update != UpdateMode::OverwriteHardware {
        SnapshotFate::Outranked
    } else if update == UpdateMode::Off {
        SnapshotFate::Pending
    } else {
        SnapshotFate::Accepted
    };
    SnapshotDecision { taken, fate }
}

impl SnapshotDecision<'_> {
    /// Writes the baseline or the pending file, and removes those that it makes stale.
    pub fn carry_out(&self, suite: &Suite) -> Result<()> {
        let key = SnapshotKey::of_path(&self.taken.file)?;
        let file = |hold| SnapshotFile {
            origin: Origin::of(&self.taken.facts),
            rules: RulesVersion::CURRENT,
            hold,
            text: self.taken.text.clone(),
        };
        match self.fate {
            SnapshotFate::Matched => pending::discard(suite, &key),
            SnapshotFate::Accepted => {
                pending::write_baseline(suite, &key, &file(None))?;
                pending::discard(suite, &key)
            }
            SnapshotFate::Pending => pending::store(suite, &key, &file(None), PendingSuffix::New),
            SnapshotFate::Held(why) => {
                pending::store(suite, &key, &file(Some(why)), PendingSuffix::Held)
            }
            SnapshotFate::Outranked => {
                pending::store(suite, &key, &file(None), PendingSuffix::Held)
            }
        }
    }

    /// What the results say of `taken`, which is one of the texts that were decided on.
    pub fn state_of(&self, taken: &TakenSnapshot) -> SnapshotState {
        match self.fate {
            SnapshotFate::Accepted => SnapshotState::Updated,
            _ if taken.fit.is_a_match() => SnapshotState::Matched,
            _ => SnapshotState::Pending,
        }
    }

    /// Brings the check that compared one of those texts into line with the decision.
    pub fn amend(&self, check: &mut Check) {
        match (self.fate, &mut check.failure) {
            (SnapshotFate::Accepted, _) => {
                *check = Check::new(&check.name, Verdict::Pass, Some("updated".into()));
            }
            (SnapshotFate::Held(Hold::Varies), Some(failure)) if failure.diff.is_some() => {
                failure.advice = Some(advice::for_varying_text());
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::BaselineFit::{Different, Missing, Outdated, Same};
    use super::SnapshotFate::{Accepted, Held, Matched, Outranked, Pending};
    use super::UpdateMode::{Off, On, OverwriteHardware};
    use super::*;

    fn taken(fit: BaselineFit, text: &str) -> TakenSnapshot {
        TakenSnapshot {
            check: "snapshot: one".into(),
            file: "case/one.snap".into(),
            text: text.into(),
            facts: crate::testing::facts(),
            fit,
            is_outranked: false,
            is_doubted: false,
        }
    }

    /// Without `--update`, with it, and with `--overwrite-hardware` too.
    fn fates(texts: &[TakenSnapshot], has_case_failed: bool) -> [SnapshotFate; 3] {
        [Off, On, OverwriteHardware]
            .map(|update| decide(texts, has_case_failed, update)[Path::new("case/one.snap")].fate)
    }

    #[test]
    fn a_steady_new_text_is_pending_until_an_update() {
        for fit in [Different, Missing] {
            let texts = [taken(fit, "new"), taken(fit, "new\n")];
            assert_eq!(fates(&texts, false), [Pending, Accepted, Accepted]);
            assert_eq!(fates(&texts, true), [Held(Hold::CaseFailed); 3]);
        }
    }

    #[test]
    fn a_match_is_rewritten_only_to_renew_its_header() {
        assert_eq!(fates(&[taken(Same, "old")], true), [Matched; 3]);
        let outdated = [taken(Outdated, "old")];
        assert_eq!(fates(&outdated, false), [Matched, Accepted, Accepted]);
    }

    #[test]
    fn a_text_that_varies_is_never_a_baseline() {
        let (old, new) = (taken(Same, "old"), taken(Different, "new"));
        for texts in [
            [old.clone(), new.clone()],
            [new.clone(), old],
            [taken(Different, "other"), new],
        ] {
            assert_eq!(fates(&texts, false), [Held(Hold::Varies); 3]);
            let decisions = decide(&texts, false, Off);
            assert_eq!(decisions[Path::new("case/one.snap")].taken.text, "new");
        }
    }

    #[test]
    fn a_text_that_is_expected_to_be_wrong_is_held() {
        let mut texts = [taken(Different, "new"), taken(Different, "new")];
        texts[0].is_doubted = true;
        assert_eq!(fates(&texts, false), [Held(Hold::KnownWrong); 3]);
    }

    #[test]
    fn a_higher_authority_is_overwritten_only_on_request() {
        let outranked = |fit| TakenSnapshot {
            is_outranked: true,
            ..taken(fit, "text")
        };
        let refused = [Outranked, Outranked, Accepted];
        assert_eq!(fates(&[outranked(Different)], false), refused);
        assert_eq!(fates(&[outranked(Outdated)], false), [Matched; 3]);
    }

    #[test]
    fn each_baseline_is_decided_alone() {
        let mut texts = [taken(Different, "one"), taken(Different, "two")];
        texts[1].file = "case/two.snap".into();
        let decisions = decide(&texts, false, On);
        let fates: Vec<_> = decisions.values().map(|decision| decision.fate).collect();
        assert_eq!(fates, [Accepted; 2]);
    }
}
