//! What one run of a case must know of its earlier runs under `--repeat` and retries.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::key::SnapshotKey;
use super::pending;
use crate::results::event::SnapshotState;
use crate::suite::Suite;

/// The default is a case's only run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Repetition {
    /// Only the last run updates baselines.
    pub more_follow: bool,
    /// Whether an earlier run failed for good, in something other than a snapshot.
    pub follows_failure: bool,
    outcomes: BTreeMap<PathBuf, BTreeSet<Outcome>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Outcome {
    Matched,
    /// With a hash of the text.
    Differed(String),
}

impl Outcome {
    pub fn differing(text: &str) -> Self {
        Self::Differed(blake3::hash(text.trim_end().as_bytes()).to_string())
    }
}

impl Repetition {
    /// Notes the snapshots of a run that has just ended.
    pub fn note(&mut self, suite: &Suite, states: &BTreeMap<PathBuf, SnapshotState>) {
        for (file, state) in states {
            let left = SnapshotKey::of_path(file).and_then(|key| pending::load(suite, &key));
            let outcome = match (state, left) {
                (SnapshotState::Pending, Ok(Some(left))) => Outcome::differing(&left.text),
                (SnapshotState::Pending, _) => continue,
                _ => Outcome::Matched,
            };
            self.outcomes
                .entry(file.clone())
                .or_default()
                .insert(outcome);
        }
    }

    pub(super) fn contradicts(&self, file: &Path, outcome: &Outcome) -> bool {
        self.outcomes
            .get(file)
            .into_iter()
            .flatten()
            .any(|earlier| earlier != outcome)
    }
}
