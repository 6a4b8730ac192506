//! The flags that decide a test's status from its attempts, though no result of one attempt.

use clap::Args;

use crate::run::schedule::Repeats;
use crate::snapshot::UpdateMode;

#[derive(Args)]
#[command(next_help_heading = "Attempts")]
pub(super) struct AttemptFlags {
    /// Accept new and changed snapshots of cases whose other checks pass
    #[arg(long)]
    pub update: bool,

    /// With --update, let `sim` replace baselines that hardware recorded
    #[arg(long, requires = "update")]
    pub overwrite_hardware: bool,

    /// Run each test N times, on all jobs and GPUs; one failure fails it
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    repeat: Option<u32>,

    /// Repeat the tests until one fails, or as often as --repeat says
    #[arg(long, conflicts_with_all = ["update", "max_failed_retries"])]
    until_failure: bool,

    /// Retry a failed case up to N times; one that then passes is FLAKY
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub max_failed_retries: u32,

    /// Retry cases on the ignore list too
    #[arg(long)]
    pub retry_ignored_tests: bool,
}

impl AttemptFlags {
    pub fn repeats(&self) -> Repeats {
        let usual = if self.until_failure { u32::MAX } else { 1 };
        Repeats {
            count: self.repeat.unwrap_or(usual),
            until_failure: self.until_failure,
        }
    }

    pub fn update_mode(&self) -> UpdateMode {
        match (self.update, self.overwrite_hardware) {
            (false, _) => UpdateMode::Off,
            (true, false) => UpdateMode::On,
            (true, true) => UpdateMode::OverwriteHardware,
        }
    }
}
