//! One piece of work for the scheduler.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::adoption::excused_checks;
use super::health::HealthSteps;
use crate::case::Case;
use crate::dejagnu::exp_file::ExpFile;
use crate::machine::need::Gpus;
use crate::results::format::{CaseResult, Status};
use crate::results::test_id::TestId;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub id: TestId,
    pub kind: JobKind,
    pub gpus: Gpus,
    /// Replaces the run's limit for a job.
    pub limit: Option<Duration>,
    /// How many parts of it can run at once.
    pub parts: usize,
    /// Set for an adopted port.
    #[serde(skip)]
    pub reserve: Option<ReserveJobs>,
}

/// The originals of an adopted port, which run only if the port shows less than when it was adopted.
#[derive(Clone, Debug)]
pub(crate) struct ReserveJobs {
    pub originals: Vec<Job>,
    pub excused_checks: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum JobKind {
    /// The runner's case of that name.
    Case,
    /// A file of GDB's own testsuite.
    DejaGnu(ExpFile),
    Health(HealthSteps),
}

impl Job {
    pub fn hash_of_files(&self) -> Option<String> {
        match &self.kind {
            JobKind::DejaGnu(script) => script.hash.clone(),
            _ => None,
        }
    }

    /// The size of a `.exp` file, which hints at how long it runs.
    pub fn script_bytes(&self) -> Option<u64> {
        match &self.kind {
            JobKind::DejaGnu(script) => {
                Some(script.testsuite.join(&script.path).metadata().ok()?.len())
            }
            _ => None,
        }
    }

    pub fn reserves(&self) -> impl Iterator<Item = &Self> {
        self.reserve.iter().flat_map(|reserve| &reserve.originals)
    }

    /// The originals that must run because this port has come to `result`.
    pub fn reserves_needed_after(&self, result: &CaseResult) -> &[Self] {
        match &self.reserve {
            Some(reserve)
                if result.status == Status::Unsupported
                    || result.is_cut_short()
                    || excused_checks(result) > reserve.excused_checks =>
            {
                &reserve.originals
            }
            _ => &[],
        }
    }

    pub fn exp_file(&mut self) -> Option<&mut ExpFile> {
        match &mut self.kind {
            JobKind::DejaGnu(script) => Some(script),
            _ => None,
        }
    }
}

impl From<&Case> for Job {
    fn from(case: &Case) -> Self {
        Self {
            id: TestId::new(case.name),
            kind: JobKind::Case,
            gpus: case.gpus,
            limit: case.limit,
            parts: case.parts,
            reserve: None,
        }
    }
}
