//! One piece of work for the scheduler.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::health::HealthSteps;
use crate::case::Case;
use crate::dejagnu::exp_file::ExpFile;
use crate::machine::need::Gpus;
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
        }
    }
}
