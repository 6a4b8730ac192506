//! What every command starts from: the runner's cases, and the flags turned into settings.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use clap::ArgMatches;

use super::arguments::{CommonOptions, RunOptions};
use super::{Runner, testsuite};
use crate::case::Case;
use crate::expectation::Expectations;
use crate::job::Settings;
use crate::machine::target::{Launcher, Target};
use crate::results::test_id::TestId;
use crate::snapshot::UpdateMode;
use crate::suite::Suite;
use crate::sys::cache::Cache;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::limits::Limits;
use crate::sys::text::printable;
use crate::targets::{self, TargetOptions};

pub(super) struct App {
    pub runner: Runner,
    /// The command line as it was given.
    pub given: ArgMatches,
    pub common: CommonOptions,
    pub run: RunOptions,
    pub target: TargetOptions,
}

impl App {
    pub fn cache(&self) -> Result<Cache> {
        Cache::open(self.common.cache_dir.as_deref(), self.common.cache_size)
    }

    pub fn suite(&self) -> Result<Suite> {
        let out = files::absolute(&self.common.out)?;
        Suite::locate(
            self.common.suite.as_deref(),
            self.runner.embedded,
            &self.cache()?,
            &out,
        )
    }

    /// The cases among the jobs of this shard.
    pub fn cases(&self) -> Result<Vec<Case>> {
        let jobs = super::shard::own_part(&testsuite::select(self)?.jobs, self.run.shard)?;
        let mut cases = self.runner.cases.clone();
        cases.retain(|case| jobs.iter().any(|job| job.id.as_str() == case.name));
        Ok(cases)
    }

    /// What DejaGnu calls each case, selected or not.
    pub fn ported_scripts(&self) -> BTreeSet<String> {
        let cases = self.runner.cases.iter();
        cases.map(|case| TestId::new(case.name).script()).collect()
    }

    pub fn compile_flags(&self) -> Result<Vec<String>> {
        let flags = shlex::split(self.common.optimization.as_deref().unwrap_or(""));
        flags.ok_or_else(|| Error::Setup("--optimization has a quote that is not closed".into()))
    }

    /// How many jobs or builds may run at once.
    pub fn workers(&self) -> usize {
        match self.common.jobs {
            Some(jobs) => jobs.into(),
            None => std::thread::available_parallelism().map_or(1, usize::from),
        }
    }

    pub fn open_target(&self, cache: &Cache) -> Result<Target> {
        let (backend, why) = targets::choose(&self.target, cache)?;
        backend.check_flags(&self.compile_flags()?)?;
        backend
            .open(&self.target, cache)
            .map_err(|error| Error::Setup(format!("target {} ({why}): {error}", backend.name())))
    }

    pub fn limits(&self, launcher: Option<&Launcher>) -> Limits {
        let mut usual = Limits::default();
        if let Some(launcher) = launcher {
            usual.reply = launcher.reply_limit;
            usual.job = launcher.job_limit;
        }
        Limits {
            reply: self.run.default_timeout.unwrap_or(usual.reply),
            job: self.run.case_timeout.unwrap_or(usual.job),
            factor: self.common.timeout_factor,
        }
    }

    /// Opens the target, for jobs to run on.
    pub fn settings(&self, suite: Suite) -> Result<Settings> {
        self.settings_on(self.open_target(&self.cache()?)?, suite)
    }

    /// This is the one route by which a flag reaches a job.
    pub fn settings_on(&self, target: Target, suite: Suite) -> Result<Settings> {
        let cache = self.cache()?;
        Ok(Settings {
            limits: self.limits(target.launcher.as_ref()),
            target,
            suite,
            cache,
            read_mode: self.run.check_type,
            update: match (self.run.update, self.run.overwrite_hardware) {
                (false, _) => UpdateMode::Off,
                (true, false) => UpdateMode::On,
                (true, true) => UpdateMode::OverwriteHardware,
            },
            compile_flags: self.compile_flags()?,
            // Only a run reads them, so that a broken file holds no other command up.
            expectations: Expectations::default(),
            interactive: self.run.interactive,
        })
    }

    /// What may make a run mean less than its user thinks.
    pub fn warnings_about(&self, settings: &Settings) -> Vec<String> {
        let mut warnings = Vec::new();
        let is_in_ci =
            std::env::var("CI").is_ok_and(|value| !["", "0", "false"].contains(&&*value));
        if is_in_ci
            && settings.target.replay.is_none()
            && targets::named(&self.target.target).is_none()
            && settings.backend().is_simulated()
        {
            warnings.push(format!(
                "--target auto found no GPU debugger and fell back to {}, which says nothing about \
                 ROCgdb; in CI, pass --target",
                settings.target.name()
            ));
        }
        if let Some(file) = self.unknown_case_file(&settings.suite) {
            warnings.push(stale_binary(&file));
        }
        warnings
    }

    /// For a run that ends early, as when it is asked for a case that is newer than the binary.
    pub fn warn_if_stale(&self) {
        if let Ok(suite) = self.suite()
            && let Some(file) = self.unknown_case_file(&suite)
        {
            eprintln!("warning: {}", printable(&stale_binary(&file)));
        }
    }

    /// Refuses if `file` is in a checkout whose cases are not this binary's.
    pub fn refuse_if_stale_for(&self, file: &Path) -> Result<()> {
        let file = file.canonicalize().cannot_at("read", file)?;
        let is_checkout =
            |folder: &&Path| folder.join("cases").is_dir() && folder.join("programs").is_dir();
        let checkout = file.ancestors().find(is_checkout);
        match checkout.and_then(|checkout| self.unknown_case_file_in(checkout)) {
            Some(unknown) => Err(Error::Setup(stale_binary(&unknown))),
            None => Ok(()),
        }
    }

    /// A file in the checkout's `cases/` that is not what this binary was built from.
    pub fn unknown_case_file(&self, suite: &Suite) -> Option<PathBuf> {
        self.unknown_case_file_in(suite.checkout.as_ref()?)
    }

    fn unknown_case_file_in(&self, checkout: &Path) -> Option<PathBuf> {
        let built_from = self.runner.case_sources?;
        let cases = checkout.join("cases");
        let is_unknown = |file: &PathBuf| {
            let known = file
                .strip_prefix(&cases)
                .ok()
                .and_then(|name| built_from.get_file(name));
            file.extension().is_some_and(|extension| extension == "rs")
                && known.map(|known| known.contents()) != std::fs::read(file).ok().as_deref()
        };
        let file = files::list(&cases).into_iter().find(is_unknown)?;
        Some(file.strip_prefix(checkout).ok()?.into())
    }
}

fn stale_binary(unknown_case_file: &Path) -> String {
    format!(
        "this binary is older than the checkout, or from another one: it was not built from this \
         {}; use `cargo run`, or install it again; a new file must be named in cases/mod.rs",
        unknown_case_file.display()
    )
}
