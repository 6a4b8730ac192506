//! The snapshots of one run of one case.
//!
//! A text that differs is stored at once, as held, so a case that is killed leaves nothing that
//! could be accepted in bulk. When the case ends, each is released, held for good or accepted.

use std::collections::BTreeMap;

use super::baselines::keys_of_case;
use super::file::{Hold, SnapshotFile};
use super::key::SnapshotKey;
use super::origin::Origin;
use super::pending::{self, Ending};
use super::repetition::{Outcome, Repetition};
use super::{UpdateMode, advice, diff};
use crate::results::check::Failure;
use crate::snapshot::normalize::{Normalizer, RulesVersion};
use crate::suite::Suite;
use crate::sys::error::Result;

pub(crate) struct CaseSnapshots {
    suite: Suite,
    update: UpdateMode,
    repetition: Repetition,
    seen: BTreeMap<SnapshotKey, Seen>,
}

/// What this run gave one baseline.
struct Seen {
    outcome: Outcome,
    /// What would replace the baseline.
    new: Option<SnapshotFile>,
    is_outranked: bool,
    hold: Option<Hold>,
}

pub(crate) struct Comparison {
    /// The baseline that was in effect.
    pub key: SnapshotKey,
    pub failure: Option<Failure>,
    /// Whether `--update` accepts it, should the case's other checks pass.
    pub may_update: bool,
}

/// What `--update` did with a snapshot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Update {
    Done,
    /// Left to the case's last run.
    Deferred,
    Refused,
}

impl CaseSnapshots {
    pub fn new(suite: &Suite, update: UpdateMode, repetition: &Repetition) -> Self {
        Self {
            suite: suite.clone(),
            update,
            repetition: repetition.clone(),
            seen: BTreeMap::new(),
        }
    }

    /// Compares `raw` with the most specific baseline of `base` that applies to `origin`.
    pub fn compare(
        &mut self,
        base: &SnapshotKey,
        origin: Origin,
        normalizer: &Normalizer,
        raw: &str,
    ) -> Result<Comparison> {
        let key = base.in_effect(&keys_of_case(&self.suite, &base.case), &origin);
        let old = SnapshotFile::read(&self.suite.snapshots.join(key.path()))?;
        let under = |rules| SnapshotFile {
            origin: origin.clone(),
            rules,
            hold: None,
            text: normalizer.normalize(raw, rules),
        };
        let new = under(RulesVersion::CURRENT);
        let matches = old.as_ref().is_some_and(|old| {
            old.agrees_with(&new) || (old.rules < new.rules && old.agrees_with(&under(old.rules)))
        });
        let is_outranked = old.as_ref().is_some_and(|old| old.origin.outranks(&origin));
        // `--update` also renews a baseline that matches: with a higher authority, or newer rules.
        let is_outdated =
            |old: &SnapshotFile| origin.outranks(&old.origin) || old.rules < new.rules;
        let renews = self.update != UpdateMode::Off
            && !is_outranked
            && old.as_ref().is_some_and(is_outdated);

        let is_new = !matches || renews;
        let outcome = match is_new {
            true => Outcome::differing(&new.text),
            false => Outcome::Matched,
        };
        let seen = self.seen.entry(key.clone()).or_insert_with(|| Seen {
            outcome: outcome.clone(),
            new: None,
            is_outranked,
            hold: None,
        });
        let varies = seen.outcome != outcome || self.repetition.contradicts(&key.path(), &outcome);
        if varies {
            seen.hold = Some(Hold::Varies);
        }
        let mut stored = Ok(());
        if is_new {
            seen.new = Some(new.clone());
            let unsettled = SnapshotFile {
                hold: seen.hold.or(Some(Hold::CaseFailed)),
                ..new.clone()
            };
            stored = pending::store(&self.suite, &key, &unsettled, Ending::Held);
        }

        // An earlier text may have passed in the hope of being accepted.
        let fails = !matches || (varies && self.update != UpdateMode::Off);
        let is_allowed = match self.update {
            UpdateMode::Off => false,
            UpdateMode::On => !is_outranked,
            UpdateMode::OverwriteHardware => true,
        };
        let may_update = is_new && is_allowed && !varies && stored.is_ok();
        let failure = fails.then(|| {
            let advice = match &stored {
                _ if varies => advice::for_varying_text(),
                Ok(()) => advice::for_new_text(&self.suite, &key, old.as_ref(), &origin),
                Err(error) => format!("The new text is not saved: {error}"),
            };
            failure(&key, old.as_ref(), &new, advice)
        });
        Ok(Comparison {
            key,
            failure,
            may_update,
        })
    }

    /// Keeps a text that is known to be wrong from becoming the baseline.
    pub fn mark_as_wrong(&mut self, key: &SnapshotKey) {
        if let Some(seen) = self.seen.get_mut(key) {
            seen.hold.get_or_insert(Hold::KnownWrong);
        }
    }

    /// Call it when the case has ended, if anything but a snapshot failed.
    pub fn mark_case_as_failed(&mut self) {
        self.repetition.follows_failure = true;
    }

    fn hold_of(&self, seen: &Seen) -> Option<Hold> {
        seen.hold
            .or(self.repetition.follows_failure.then_some(Hold::CaseFailed))
    }

    /// Gives each pending text its final state.
    pub fn settle(&self) -> Result<()> {
        for (key, seen) in &self.seen {
            let hold = self.hold_of(seen);
            let left = match &seen.new {
                Some(new) => Some(new.clone()),
                // An earlier run's text.
                None if seen.hold == Some(Hold::Varies) => pending::load(&self.suite, key)?,
                None => None,
            };
            let Some(left) = left else {
                pending::discard(&self.suite, key)?;
                continue;
            };
            let ending = match hold.is_some() || seen.is_outranked {
                true => Ending::Held,
                false => Ending::New,
            };
            pending::store(&self.suite, key, &SnapshotFile { hold, ..left }, ending)?;
        }
        Ok(())
    }

    /// Makes the text of a comparison that [may update](Comparison::may_update) the baseline.
    pub fn update(&self, key: &SnapshotKey) -> Result<Update> {
        let unheld = self
            .seen
            .get(key)
            .filter(|seen| self.hold_of(seen).is_none());
        let Some(new) = unheld.and_then(|seen| seen.new.as_ref()) else {
            return Ok(Update::Refused);
        };
        if self.repetition.more_follow {
            return Ok(Update::Deferred);
        }
        pending::write_baseline(&self.suite, key, new)?;
        pending::discard(&self.suite, key)?;
        Ok(Update::Done)
    }
}

fn failure(
    key: &SnapshotKey,
    old: Option<&SnapshotFile>,
    new: &SnapshotFile,
    advice: String,
) -> Failure {
    let (actual, diff) = match old {
        Some(old) if old.agrees_with(new) => ("that text, but not every time", None),
        Some(old) => {
            let [old_text, new_text] = old.comparable(new);
            ("other text", Some(diff::unified(&old_text, &new_text)))
        }
        None => (
            "that there is no such snapshot",
            Some(diff::unified("", &new.text)),
        ),
    };
    Failure {
        expected: format!("the text of snapshots/{key}"),
        actual: actual.into(),
        diff,
        advice: Some(advice),
        ..Failure::default()
    }
}
