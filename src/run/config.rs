//! What the command line asked for, in plain values.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use super::catalog::Catalog;
use super::originals::TestsuiteConfig;
use super::plan::EarlyEnd;
use super::schedule::Repeats;
use super::selection::TestRequest;
use super::shard::Shard;
use crate::compare::EarlierRun;
use crate::expectation::Expectations;
use crate::job::{DebuggingAids, Settings};
use crate::machine::target::{Launcher, Target};
use crate::snapshot::UpdateMode;
use crate::suite::Suite;
use crate::sys::cache::Cache;
use crate::sys::error::{Error, Result};
use crate::sys::limits::{Limits, ReadMode};
use crate::targets::{self, Backend, TargetOptions};

/// valgrind slows a debugger down about this much.
const WRAPPED_TIMEOUT_FACTOR: f64 = 20.0;
const NO_LIMIT: Duration = Duration::from_secs(30 * 24 * 3600);

pub(crate) struct RunConfig<'a> {
    pub catalog: &'a Catalog,
    pub suite: Suite,
    pub setup: Setup,

    pub request: TestRequest,
    pub testsuite: TestsuiteConfig,
    pub shard: Option<Shard>,
    pub only_failed: bool,
    /// With `only_failed`: what failed stands, and only what did not run is run.
    pub keeps_failures: bool,
    pub replay: Option<ReplayRequest>,

    pub workers: WorkerCount,
    pub repeats: Repeats,
    pub retries: u32,
    /// For one reply, in a retry that follows a timeout.
    pub retry_timeout: Duration,
    pub retry_ignored: bool,
    /// `None` if no sanity check was asked for.
    pub sanity_limit: Option<Duration>,
    pub early_end: EarlyEnd,

    pub expectation_files: Vec<PathBuf>,
    pub ignore_list: Option<PathBuf>,
    /// `--no-xfail`.
    pub excuses_nothing: bool,
    pub baseline: Option<EarlierRun>,

    pub is_quiet: bool,
    pub is_bisecting: bool,
    pub extras: ExtraReports,
    /// In a replay, without those that the recording has settled.
    pub flags: Vec<GivenFlag>,
}

pub(crate) struct ReplayRequest {
    /// An output folder or a recording.
    pub path: PathBuf,
    /// A `--target` that was typed, which must agree with the recording.
    pub target: Option<String>,
}

/// How many jobs run at once.
#[derive(Clone, Copy)]
pub(crate) enum WorkerCount {
    Exactly(usize),
    /// Fewer under an emulator.
    AtMost(usize),
}

/// What is written only on request.
pub(crate) struct ExtraReports {
    pub timing: bool,
    pub timing_file: Option<PathBuf>,
    pub expectations: Option<PathBuf>,
    pub ignore_list: Option<PathBuf>,
}

/// A flag from the command line or the environment, for repeating it.
#[derive(Clone, Debug)]
pub(crate) struct GivenFlag {
    /// Such as `--gdb`.
    pub name: String,
    /// Empty for a switch.
    pub values: Vec<OsString>,
    pub role: FlagRole,
    /// Whether its value differs from one machine to the next, as a path does.
    pub is_local: bool,
    /// False if it came from a variable.
    pub was_typed: bool,
}

impl GivenFlag {
    /// One for each value, such as `--gdb=build/gdb/gdb`.
    pub fn words(&self) -> Vec<String> {
        if self.values.is_empty() {
            return vec![self.name.clone()];
        }
        let word = |value: &OsString| format!("{}={}", self.name, value.display());
        self.values.iter().map(word).collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FlagRole {
    /// It chooses tests.
    Selection,
    /// It changes no result, as `--jobs` and `--out`.
    Manner,
    /// It decides a test's status from its attempts, as `--repeat`.
    Attempts,
    /// It can change the result of an attempt.
    Verdict,
    /// `--target`.
    Target,
    /// It chooses the debugger, the compiler or the GPUs.
    Machine,
    /// It says where things are on one machine, or how patient that must be.
    Local,
}

/// Where and how programs are built and debugged, in a run or by any other command.
pub(crate) struct Setup {
    pub options: TargetOptions,
    pub cache: Cache,
    /// For every program, such as `-O1`.
    pub compile_flags: Vec<String>,
    pub reply_limit: Option<Duration>,
    pub job_limit: Option<Duration>,
    pub read_mode: ReadMode,
    pub update: UpdateMode,
    pub aids: DebuggingAids,
}

impl Setup {
    pub fn new(options: TargetOptions, cache: Cache) -> Self {
        Self {
            options,
            cache,
            compile_flags: Vec::new(),
            reply_limit: None,
            job_limit: None,
            read_mode: ReadMode::default(),
            update: UpdateMode::Off,
            aids: DebuggingAids::default(),
        }
    }

    pub fn backend(&self) -> Result<&'static dyn Backend> {
        Ok(targets::choose(&self.options, &self.cache)?.0)
    }

    pub fn open_target(&self) -> Result<Target> {
        let (backend, why) = targets::choose(&self.options, &self.cache)?;
        backend.check_flags(&self.compile_flags)?;
        backend
            .open(&self.options, &self.cache)
            .map_err(|error| Error::Setup(format!("target {} ({why}): {error}", backend.name())))
    }

    pub fn open_target_for_host(&self) -> Result<Target> {
        self.backend()?.open_for_host(&self.options, &self.cache)
    }

    pub fn limits(&self, launcher: Option<&Launcher>) -> Limits {
        let mut usual = Limits::default();
        if let Some(launcher) = launcher {
            usual.reply = launcher.reply_limit;
            usual.job = launcher.job_limit;
        }
        if !self.aids.wrapper.is_empty() {
            usual.factor = WRAPPED_TIMEOUT_FACTOR;
        }
        if self.aids.pause_before.is_some() {
            // Whoever attaches may hold the debugger at a breakpoint in any later command.
            return Limits {
                reply: NO_LIMIT,
                job: NO_LIMIT,
                ..usual
            };
        }
        Limits {
            reply: self.reply_limit.unwrap_or(usual.reply),
            job: self.job_limit.unwrap_or(usual.job),
            factor: self.options.timeout_factor.unwrap_or(usual.factor),
        }
    }

    pub fn settings(&self, target: Target, suite: Suite) -> Settings {
        Settings {
            limits: self.limits(target.launcher.as_ref()),
            target,
            suite,
            cache: self.cache.clone(),
            read_mode: self.read_mode,
            update: self.update,
            compile_flags: self.compile_flags.clone(),
            // Only a run reads them, so that a broken file holds no other command up.
            expectations: Expectations::default(),
            aids: self.aids.clone(),
        }
    }
}
