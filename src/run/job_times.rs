//! How long each job took when it last ran, and so in which order they start.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use super::Job;
use crate::job::Settings;
use crate::results::format::{CaseResult, Status};
use crate::results::test_id::TestId;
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

    /// Those that failed or were flaky last night come first, since they are the likeliest news.
    /// Then come the longest, and a job that has never run may be the longest. Among those,
    /// the larger `.exp` files go first.
    pub fn order(&self, jobs: &mut [Job], last_night: impl Fn(&TestId) -> Option<Status>) {
        jobs.sort_by_cached_key(|job| {
            let status = last_night(&job.id);
            let was_troubled = matches!(status, Some(Status::Failed | Status::Flaky));
            let seconds = self.seconds.get(job.id.as_str());
            let time = seconds.and_then(|&seconds| Duration::try_from_secs_f64(seconds).ok());
            let size = job.script_bytes().unwrap_or(u64::MAX);
            Reverse((was_troubled, time.unwrap_or(Duration::MAX), size))
        });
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
    use crate::dejagnu::exp_file::ExpFile;
    use crate::results::toolchain::Toolchain;
    use crate::run::job::JobKind;

    #[test]
    fn last_nights_troubles_start_first_and_then_the_longest() {
        let times = JobTimes {
            path: PathBuf::new(),
            seconds: [("short", 1.0), ("long", 9.0), ("flaky", 0.1), ("red", 0.2)]
                .map(|(name, seconds)| (name.into(), seconds))
                .into(),
        };
        let names = ["short", "flaky", "long", "new", "red"];
        let mut jobs = names.map(|name| Job::from(&Case::new(name, |_| Ok(()))));
        times.order(&mut jobs, |id| match id.as_str() {
            "red" => Some(Status::Failed),
            "flaky" => Some(Status::Flaky),
            "new" => None,
            _ => Some(Status::Passed),
        });
        let expected = ["red", "flaky", "new", "long", "short"];
        assert_eq!(jobs.map(|job| job.id.to_string()), expected);
    }

    #[test]
    fn of_the_files_that_have_never_run_the_largest_starts_first() {
        let testsuite = tempfile::tempdir().unwrap();
        let times = JobTimes {
            path: PathBuf::new(),
            seconds: [("timed".into(), 9.0)].into(),
        };
        let mut jobs = [("timed", 900), ("small", 10), ("large", 500)].map(|(name, bytes)| {
            std::fs::write(testsuite.path().join(name), " ".repeat(bytes)).unwrap();
            let file = ExpFile {
                testsuite: testsuite.path().into(),
                path: name.into(),
                toolchain: Toolchain::Gnu,
                flags: Vec::new(),
                architectures: Vec::new(),
                sets_watchpoints: false,
                hash: None,
                shared_probes: None,
                shared_locks: None,
            };
            Job {
                kind: JobKind::DejaGnu(file),
                ..Job::from(&Case::new(name, |_| Ok(())))
            }
        });
        times.order(&mut jobs, |_| None);
        let expected = ["large", "small", "timed"];
        assert_eq!(jobs.map(|job| job.id.to_string()), expected);
    }
}
