//! What a run found. This is `results.json`, so a new field needs a default, and any other
//! change a new format number.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::machine::facts::Facts;
use crate::machine::target::{Target, TargetInfo};
use crate::results::check::{Check, Verdict};
use crate::results::event::SnapshotState;
use crate::results::setup::RunSetup;
use crate::results::test_id::{GPU_FOLDER, TestId, path_inside};
use crate::sys::error::{Error, Result};
use crate::sys::files;

pub(crate) const FORMAT: u32 = 1;
/// Every event of an attempt, as lines of JSON, in the attempt's folder.
pub(crate) const EVENTS_FILE: &str = "events.jsonl";
pub(crate) const RESULTS_FILE: &str = "results.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RunResults {
    pub format: u32,
    pub target: TargetInfo,
    /// RFC 3339.
    pub started: String,
    pub seconds: f64,
    pub shard: Option<ShardInfo>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub setup: Option<RunSetup>,
    /// A hash of each baseline's text, as the run found it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baselines: Option<BTreeMap<PathBuf, String>>,
    /// Why the run ended early.
    pub stopped: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<StopCause>,
    /// Set if a GPU failed the health check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_fault: Option<Culprit>,
    /// The earlier run that `--baseline` named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<String>,
    pub warnings: Vec<String>,
    /// Sorted by name.
    pub cases: Vec<CaseResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum StopCause {
    Signal,
    /// A sanity or health check failed, the run reached a limit, or the runner could not go on.
    Fault,
}

/// Where GPUs fail for different reasons, the greater counts.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Culprit {
    Machine,
    Debugger,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ShardInfo {
    /// From 1.
    pub index: usize,
    pub count: usize,
    /// A hash of the names of the cases in all shards.
    pub selection: String,
    /// What must be the same in all shards, such as the debugger's build and the flags.
    #[serde(default)]
    pub made_with: BTreeMap<String, String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "UPPERCASE")]
pub(crate) enum Status {
    #[strum(to_string = "FAIL")]
    Failed,
    #[strum(to_string = "NOT RUN")]
    NotRun,
    /// It failed, and passed when it was retried.
    Flaky,
    /// It failed, and the ignore list excuses it.
    Ignored,
    #[strum(to_string = "PASS")]
    Passed,
    Unsupported,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CaseResult {
    #[serde(rename = "name")]
    pub id: TestId,
    pub status: Status,
    /// The command that runs it again.
    pub rerun: String,
    pub attempts: Vec<Attempt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub made_by: Option<Provenance>,
    /// For a `.exp` file that uses a GPU: that of its script and programs, which `adopt` records.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hash_of_files: Option<String>,
    /// `--failed` did not run it again.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_from_earlier_run: bool,
}

/// What made a result. The results in one report may come from several machines and runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Provenance {
    pub host: String,
    pub device: String,
    pub compiler: String,
    /// The commit of the suite.
    pub suite: String,
}

impl std::fmt::Display for Provenance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self {
            host,
            device,
            compiler,
            suite,
        } = self;
        let text = format!("host {host}; device {device}; compiler {compiler}; suite {suite}");
        f.write_str(&crate::sys::text::one_line(&text))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Attempt {
    /// Relative to the output folder.
    #[serde(deserialize_with = "path_inside")]
    pub folder: PathBuf,
    pub worker: usize,
    /// Seconds since the run began, as are the times of `leases`.
    pub start: f64,
    pub seconds: f64,
    pub seconds_awaiting_lease: f64,
    /// When it waited for a GPU. A spread case waits only while none of its parts works.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<Span>,
    /// For a spread case: the work of its parts added up, with each of `builds` counted once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds_of_parts: Option<f64>,
    pub leases: Vec<LeaseSpan>,
    pub builds: Vec<Build>,
    pub checks: Vec<Check>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    pub duplicate_names: Vec<String>,
    pub names_with_paths: Vec<String>,
    pub snapshots: BTreeMap<PathBuf, SnapshotState>,
}

/// A line of DejaGnu's summary that is no result, such as `ERROR: ...`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Note {
    /// How many checks came before it.
    pub after: usize,
    pub line: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    pub fn seconds(self) -> f64 {
        self.end - self.start
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LeaseSpan {
    pub devices: Vec<String>,
    /// How long it was waited for, up to `start`.
    #[serde(default)]
    pub awaited: f64,
    pub start: f64,
    pub end: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Build {
    pub program: String,
    pub cached: bool,
    pub seconds: f64,
}

impl Attempt {
    /// Where it ran, on the GPU that it used last.
    pub fn facts(&self, target: &Target) -> Facts {
        let mut leases = self.leases.iter().rev();
        let id = leases.find_map(|lease| lease.devices.first());
        let mut devices = target.pool.devices.iter();
        match devices.find(|device| Some(&device.id) == id) {
            Some(device) => Facts::of(target, device),
            None => Facts::of(target, &target.pool.typical()),
        }
    }

    pub fn failures(&self) -> impl Iterator<Item = &Check> {
        self.checks
            .iter()
            .filter(|check| check.verdict.is_unexpected())
    }

    /// Its time without the waits for a GPU, which say nothing about the job.
    pub fn seconds_at_work(&self) -> f64 {
        let own = self.seconds - self.seconds_awaiting_lease;
        self.seconds_of_parts.unwrap_or(own).max(0.0)
    }

    pub fn seconds_building(&self) -> f64 {
        self.builds.iter().map(|build| build.seconds).sum()
    }

    /// Its work without its builds, which depend on what the cache held.
    pub fn seconds_testing(&self) -> f64 {
        (self.seconds_at_work() - self.seconds_building()).max(0.0)
    }

    pub fn add_wait(&mut self, wait: Span) {
        self.seconds_awaiting_lease += wait.seconds();
        match self.waits.last_mut() {
            Some(last) if last.end == wait.start => last.end = wait.end,
            _ => self.waits.push(wait),
        }
    }

    pub fn has_tested(&self) -> bool {
        self.checks.iter().any(|check| check.verdict.was_tested())
    }

    pub fn has_failed(&self) -> bool {
        self.failures().next().is_some()
    }

    /// Whether it failed in more than being cut short.
    pub fn has_failed_by_itself(&self) -> bool {
        self.failures().any(|check| !check.is_of_a_stopped_run())
    }

    pub fn has_crashed(&self) -> bool {
        self.failures().any(Check::is_a_crash)
    }
}

impl CaseResult {
    /// A result of which only the checks are known, as from a `gdb.sum`.
    pub fn of_attempts(id: TestId, attempts: Vec<Attempt>) -> Self {
        let status = if attempts.iter().any(Attempt::has_failed) {
            Status::Failed
        } else if attempts.iter().any(Attempt::has_tested) {
            Status::Passed
        } else {
            Status::Unsupported
        };
        Self {
            id,
            status,
            rerun: String::new(),
            attempts,
            made_by: None,
            hash_of_files: None,
            is_from_earlier_run: false,
        }
    }

    /// The attempt that the status rests on.
    pub fn decisive(&self) -> Option<&Attempt> {
        let failed = self.attempts.iter().rfind(|it| it.has_failed_by_itself());
        failed
            .filter(|_| !matches!(self.status, Status::Flaky | Status::NotRun))
            .or(self.attempts.last())
    }

    /// Whether it failed, and only in ways in which it failed in the baseline.
    pub fn fails_as_before(&self) -> bool {
        let mut failures = self.attempts.iter().flat_map(Attempt::failures);
        self.status == Status::Failed
            && failures.all(|check| check.is_old || check.is_of_a_stopped_run())
    }

    pub fn fails_the_run(&self) -> bool {
        self.is_red() && !self.fails_as_before()
    }

    /// Whether it failed or did not run, and so is one that `--failed` runs again.
    pub fn is_red(&self) -> bool {
        matches!(self.status, Status::Failed | Status::NotRun)
    }

    /// Whether an excused crash, timeout or error kept it from making its other checks.
    pub fn is_cut_short(&self) -> bool {
        let is_cut = |check: &Check| check.verdict.is_excused() && check.breakdown().is_some();
        self.checks().iter().any(is_cut)
    }

    pub fn checks(&self) -> &[Check] {
        self.decisive().map_or(&[], |attempt| &attempt.checks)
    }

    pub fn seconds(&self) -> f64 {
        self.attempts.iter().map(Attempt::seconds_at_work).sum()
    }
}

impl RunResults {
    pub fn starting_now(target: &Target) -> Self {
        Self {
            format: FORMAT,
            target: TargetInfo::of(target),
            started: jiff::Timestamp::now().to_string(),
            seconds: 0.0,
            shard: None,
            setup: None,
            baselines: None,
            stopped: None,
            stopped_by: None,
            at_fault: None,
            baseline: None,
            warnings: Vec::new(),
            cases: Vec::new(),
        }
    }

    pub fn stop(&mut self, cause: StopCause, why: String) {
        self.stopped = Some(why);
        self.stopped_by = Some(cause);
    }

    pub fn read(folder: &Path) -> Result<Self> {
        Self::read_file(&folder.join(RESULTS_FILE))
    }

    pub fn read_file(path: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct FormatField {
            format: u32,
        }
        let text = files::read_text(path)?;
        let results = serde_json::from_str::<Self>(&text);
        // A later format may not parse, and then its number is the news.
        let format = match &results {
            Ok(results) => results.format,
            Err(_) => serde_json::from_str(&text).map_or(FORMAT, |it: FormatField| it.format),
        };
        let path = path.display();
        if format != FORMAT {
            return Err(Error::BadFile(format!(
                "{path} has format {format}, and this release reads up to {FORMAT}"
            )));
        }
        results.map_err(|error| Error::BadFile(format!("{path} holds no results: {error}")))
    }

    pub fn provenances(&self) -> BTreeSet<&Provenance> {
        self.cases
            .iter()
            .filter_map(|case| case.made_by.as_ref())
            .collect()
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &CaseResult> {
        self.cases.iter().filter(move |case| case.status == status)
    }

    pub fn checks(&self) -> impl Iterator<Item = &Check> {
        self.cases.iter().flat_map(CaseResult::checks)
    }

    /// A line for each original that ran beside its port and came out otherwise.
    pub fn disagreements(&self) -> Vec<String> {
        let outcome = |case: &CaseResult| match case.status {
            Status::Passed | Status::Flaky if case.is_cut_short() => Some("was cut short"),
            Status::Passed | Status::Flaky => Some("passed"),
            Status::Failed | Status::Ignored => Some("failed"),
            Status::Unsupported => Some("was skipped"),
            Status::NotRun => None,
        };
        let ports = self.cases.iter().filter(|case| case.id.is_case());
        let ports: BTreeMap<String, &CaseResult> =
            ports.map(|port| (port.id.script(), port)).collect();
        let mut lines = Vec::new();
        for original in &self.cases {
            let script = original.id.script();
            if let Some(toolchain) = original.id.toolchain()
                && let Some(of_port) = ports.get(&script).and_then(|port| outcome(port))
                && let Some(of_original) = outcome(original)
                && of_port != of_original
            {
                let toolchain = toolchain.name();
                lines.push(format!(
                    "{script}: the port {of_port}, and the original {of_original} ({toolchain})"
                ));
            }
        }
        lines
    }

    /// Why a run in which nothing failed is still no success.
    pub fn why_untested(&self) -> Option<&'static str> {
        let is_for_gpu = |case: &CaseResult| case.id.script().starts_with(GPU_FOLDER);
        let has_skipped = self.with_status(Status::Unsupported).any(is_for_gpu);
        // These pass a few checks before they find that no core file has appeared.
        let has_missed_its_core = |case: &CaseResult| {
            case.id
                .script()
                .starts_with(&format!("{GPU_FOLDER}/runtime-core"))
                && case
                    .checks()
                    .iter()
                    .any(|check| !check.verdict.was_tested())
        };
        let has_passed_now = |case: &CaseResult| {
            let is_pass = |check: &Check| check.verdict == Verdict::Pass;
            !case.is_from_earlier_run && case.checks().iter().any(is_pass)
        };
        if self.target.architecture.is_empty() && has_skipped {
            Some("there is no usable GPU, and some cases need one")
        } else if !self.cases.iter().any(has_passed_now) {
            Some("no check passed")
        } else if self.cases.iter().all(has_missed_its_core) {
            Some("every test of core files skipped a part, as it does where no core file appears")
        } else {
            None
        }
    }

    /// 0: checks passed, and all is as expected. 1: something failed. 2: too little was tested.
    pub fn exit_code(&self) -> u8 {
        if self.stopped.is_some() || self.cases.iter().any(CaseResult::fails_the_run) {
            1
        } else if self.why_untested().is_some() {
            2
        } else {
            0
        }
    }
}

/// What the scheduler tells the console while a run goes on.
pub(crate) enum RunEvent {
    CaseStarted(TestId),
    /// Whether it now does nothing but wait for a GPU.
    AwaitsGpu(TestId, bool),
    CaseFinished(CaseResult),
}
