//! How long each job took when it last ran, so that the longest can start first.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::Job;
use crate::job::Settings;
use crate::results::format::{CaseResult, Status};
use crate::sys::files;

pub(super) struct JobTimes {
    path: PathBuf,
    seconds: BTreeMap<String, f64>,
}

impl JobTimes {
    /// It only orders the work, so a missing or damaged file counts as empty.
    pub fn read(settings: &Settings) -> Self {
        let path = settings
            .cache
            .folder()
            .join(format!("times-{}.json", settings.target.name()));
        let seconds = files::read_text(&path)
            .ok()
            .and_then(|text| serde_json::from_str(&text).ok());
        Self {
            path,
            seconds: seconds.unwrap_or_default(),
        }
    }

    /// A job that has never run may be the longest.
    pub fn order(&self, jobs: &mut [Job]) {
        let seconds = |job: &Job| {
            self.seconds
                .get(job.id.as_str())
                .copied()
                .unwrap_or(f64::INFINITY)
        };
        jobs.sort_by(|a, b| seconds(b).total_cmp(&seconds(a)));
    }

    pub fn save(mut self, results: &[CaseResult]) {
        for case in results.iter().filter(|case| case.status != Status::NotRun) {
            if let Some(attempt) = case.attempts.last() {
                self.seconds
                    .insert(case.id.to_string(), attempt.seconds_testing());
            }
        }
        let _ = serde_json::to_vec(&self.seconds).map(|text| files::replace(&self.path, text));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::case::Case;

    #[test]
    fn the_longest_job_starts_first_and_an_unknown_one_before_it() {
        let times = JobTimes {
            path: PathBuf::new(),
            seconds: [("short".into(), 1.0), ("long".into(), 9.0)].into(),
        };
        let mut jobs = ["short", "long", "new"].map(|name| Job::from(&Case::new(name, |_| Ok(()))));
        times.order(&mut jobs);
        assert_eq!(jobs.map(|job| job.id.to_string()), ["new", "long", "short"]);
    }
}
