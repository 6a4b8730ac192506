//! What a run found. This is `results.json`, so a change here needs a new format number.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::event::{Check, SnapshotState, Verdict};
use crate::targets::Target;
use crate::{Error, Result, files};

pub(crate) const FORMAT: u32 = 1;
pub(crate) const RESULTS_FILE: &str = "results.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunResults {
    pub format: u32,
    pub target: TargetInfo,
    /// RFC 3339.
    pub started: String,
    pub seconds: f64,
    pub shard: Option<ShardInfo>,
    /// Why the run ended early.
    pub stopped: Option<String>,
    pub warnings: Vec<String>,
    /// By name.
    pub cases: Vec<CaseResult>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct TargetInfo {
    pub name: String,
    pub debugger: String,
    pub architecture: String,
    pub wave_size: u32,
    pub emulator: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ShardInfo {
    /// From 1.
    pub index: usize,
    pub count: usize,
    /// A hash of the names of the cases in all shards.
    pub selection: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    Failed,
    NotRun,
    /// It failed, and passed when it was retried.
    Flaky,
    /// It failed, and the ignore list excuses it.
    Ignored,
    Passed,
    Unsupported,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CaseResult {
    pub name: String,
    pub status: Status,
    /// The command that runs it again.
    pub rerun: String,
    pub attempts: Vec<Attempt>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Attempt {
    /// Relative to the output folder.
    pub folder: PathBuf,
    pub worker: usize,
    /// Seconds since the run began, as are the times of `leases`.
    pub start: f64,
    pub seconds: f64,
    pub seconds_awaiting_lease: f64,
    pub leases: Vec<LeaseSpan>,
    pub builds: Vec<Build>,
    pub checks: Vec<Check>,
    pub duplicate_names: Vec<String>,
    pub names_with_paths: Vec<String>,
    pub snapshots: BTreeMap<PathBuf, SnapshotState>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LeaseSpan {
    pub devices: Vec<String>,
    pub start: f64,
    pub end: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Build {
    pub program: String,
    pub cached: bool,
    pub seconds: f64,
}

impl TargetInfo {
    pub fn of(target: &Target) -> Self {
        let mut architectures: Vec<&str> = target
            .pool
            .devices
            .iter()
            .map(|device| &*device.architecture)
            .collect();
        architectures.sort_unstable();
        architectures.dedup();
        Self {
            name: target.name().into(),
            debugger: target.debugger.version.clone(),
            architecture: architectures.join(","),
            wave_size: target.pool.devices[0].wave_size,
            emulator: target
                .emulator
                .as_ref()
                .map(|emulator| emulator.profile.clone()),
        }
    }
}

impl std::fmt::Display for TargetInfo {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let emulated = self
            .emulator
            .as_ref()
            .map(|profile| format!(", emulated {profile}"))
            .unwrap_or_default();
        let text = format!(
            "{} ({}, wave size {}{emulated}; {})",
            self.name, self.architecture, self.wave_size, self.debugger
        );
        f.write_str(&crate::text::one_line(&text))
    }
}

impl Status {
    pub fn label(self) -> &'static str {
        match self {
            Self::Failed => "FAIL",
            Self::NotRun => "NOT RUN",
            Self::Flaky => "FLAKY",
            Self::Ignored => "IGNORED",
            Self::Passed => "PASS",
            Self::Unsupported => "UNSUPPORTED",
        }
    }
}

impl Attempt {
    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(|check| check.verdict.is_unexpected())
    }

    pub fn has_failed(&self) -> bool {
        self.failures().next().is_some()
    }
}

impl CaseResult {
    /// The attempt that the status rests on.
    pub fn decisive(&self) -> Option<&Attempt> {
        let failed = self.attempts.iter().rfind(|attempt| attempt.has_failed());
        failed
            .filter(|_| self.status != Status::Flaky)
            .or(self.attempts.last())
    }

    pub fn checks(&self) -> &[Check] {
        self.decisive().map_or(&[], |attempt| &attempt.checks)
    }

    pub fn seconds(&self) -> f64 {
        self.attempts.iter().map(|attempt| attempt.seconds).sum()
    }
}

impl RunResults {
    pub fn read(folder: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let path = folder.join(RESULTS_FILE);
        let text = files::read_text(&path)?;
        let broken = |error: serde_json::Error| {
            Error::Setup(format!("{} holds no results: {error}", path.display()))
        };
        match serde_json::from_str::<Version>(&text)
            .map_err(broken)?
            .format
        {
            FORMAT => serde_json::from_str(&text).map_err(broken),
            other => Err(Error::Setup(format!(
                "{} has format {other}, and this release reads up to {FORMAT}",
                path.display()
            ))),
        }
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().filter(move |case| case.status == status)
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.cases
            .iter()
            .flat_map(CaseResult::checks)
            .filter(|check| check.verdict == verdict)
            .count()
    }

    /// 0: checks ran, and all is as expected. 1: something failed. 2: nothing was tested.
    pub fn exit_code(&self) -> u8 {
        if self.stopped.is_some() || self.with_status(Status::Failed).next().is_some() {
            return 1;
        }
        if Verdict::ALL
            .iter()
            .any(|&verdict| verdict.was_tested() && self.count(verdict) > 0)
        {
            0
        } else {
            2
        }
    }
}
