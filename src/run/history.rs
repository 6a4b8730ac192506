//! How long each case took when it last ran, so that the longest can start first.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::results::{CaseResult, Status};
use crate::case::CaseSetup;
use crate::{Case, files};

pub(super) struct History {
    path: PathBuf,
    seconds: BTreeMap<String, f64>,
}

impl History {
    /// It only orders the work, so a missing or damaged file is an empty history.
    pub fn read(setup: &CaseSetup) -> Self {
        let path = setup
            .cache
            .folder()
            .join(format!("times-{}.json", setup.target.name()));
        let seconds = files::read_text(&path)
            .ok()
            .and_then(|text| serde_json::from_str(&text).ok());
        Self {
            path,
            seconds: seconds.unwrap_or_default(),
        }
    }

    /// A case that has never run may be the longest.
    pub fn order(&self, cases: &mut [Case]) {
        let seconds = |case: &Case| {
            self.seconds
                .get(case.name)
                .copied()
                .unwrap_or(f64::INFINITY)
        };
        cases.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
    }

    pub fn save(mut self, results: &[CaseResult]) {
        for case in results.iter().filter(|case| case.status != Status::NotRun) {
            if let Some(attempt) = case.attempts.last() {
                let building: f64 = attempt.builds.iter().map(|build| build.seconds).sum();
                self.seconds.insert(
                    case.name.clone(),
                    attempt.seconds - attempt.seconds_awaiting_lease - building,
                );
            }
        }
        let _ = serde_json::to_vec(&self.seconds).map(|text| files::replace(&self.path, text));
    }
}
