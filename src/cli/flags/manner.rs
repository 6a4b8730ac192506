//! The flags that change no result: how many jobs run at once, and what is shown and written.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;

use super::factor;
use super::limits::seconds;
use crate::run::config::{ExtraReports, WorkerCount};
use crate::run::plan::EarlyEnd;

const USUAL_OUT_FOLDER: &str = "rocgdb-tests-out";

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(in crate::cli) struct OutFlag {
    /// Where reports and logs go
    #[arg(
        long,
        value_name = "DIR",
        default_value = USUAL_OUT_FOLDER
    )]
    pub out: PathBuf,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(in crate::cli) struct JobsFlag {
    /// How many cases or builds run at once [default: one for each CPU]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub jobs: Option<u16>,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(in crate::cli) struct MannerFlags {
    #[command(flatten)]
    pub out: OutFlag,

    #[command(flatten)]
    pub jobs: JobsFlag,

    /// Use this share of the machine's CPUs
    #[arg(short = 'f', long, visible_alias = "fraction", value_name = "FRACTION", value_parser = factor)]
    pub jobs_fraction: Option<f64>,

    /// Run one case at a time
    #[arg(long, conflicts_with_all = ["parallel", "jobs_fraction"])]
    pub one_by_one: bool,

    /// Run cases in parallel, which is the default
    #[arg(long)]
    pub parallel: bool,

    /// Hand over the live debugger at the first failed check
    #[arg(long)]
    pub interactive: bool,

    /// Never check or give up a GPU on which tests keep timing out or crashing
    #[arg(long)]
    pub keep_going: bool,

    /// End the run once N tests have failed
    #[arg(long, value_name = "N")]
    pub max_failures: Option<NonZeroUsize>,

    /// End the run, with whole reports, this long after its start
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub run_timeout: Option<Duration>,

    /// Exit with 125 when nothing could be tested, which `git bisect run` takes as a skip
    #[arg(long)]
    pub bisect: bool,

    /// Fail only for failures that this earlier output folder or gdb.sum does not have
    #[arg(long, value_name = "OUT")]
    pub baseline: Option<PathBuf>,

    /// Print nothing for a case that passes
    #[arg(long, short)]
    pub quiet: bool,

    /// List the cases by their time, and write the list to a file
    #[arg(long)]
    pub timing: bool,

    /// That file [default: rocgdb_timing.log in the output folder]
    #[arg(long, value_name = "FILE")]
    pub timing_log_file: Option<PathBuf>,

    /// Write the entries that would excuse this run's failures; - prints them
    #[arg(long, value_name = "FILE")]
    pub output_expectations: Option<PathBuf>,

    /// Write the failed cases as an ignore list
    #[arg(long, value_name = "FILE")]
    pub output_ignore_list_file: Option<PathBuf>,

    // test_rocgdb.py's names for what is always so here.
    #[arg(long, hide = true)]
    group_results: bool,
    #[arg(long, hide = true)]
    skip_failed_test_log: bool,
}

impl JobsFlag {
    pub fn count(&self) -> usize {
        match self.jobs {
            Some(jobs) => jobs.into(),
            None => {
                let allowed = std::thread::available_parallelism().map_or(1, usize::from);
                // Slurm enforces this only where it is set up to.
                let given = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"]
                    .into_iter()
                    .find_map(|name| std::env::var(name).ok()?.parse().ok());
                given.unwrap_or(allowed).clamp(1, allowed)
            }
        }
    }
}

impl MannerFlags {
    pub fn workers(&self) -> WorkerCount {
        if self.one_by_one || self.interactive {
            return WorkerCount::Exactly(1);
        }
        if self.jobs.jobs.is_some() {
            return WorkerCount::Exactly(self.jobs.count());
        }
        let allowed = self.jobs.count();
        // SAFETY: sysconf only reads a number.
        let present = unsafe { libc::sysconf(libc::_SC_NPROCESSORS_ONLN) };
        let present = usize::try_from(present).unwrap_or(allowed);
        WorkerCount::AtMost(
            self.jobs_fraction
                .map_or(allowed, |it| share_of_cpus(it, present, allowed)),
        )
    }

    pub fn early_end(&self) -> EarlyEnd {
        EarlyEnd {
            checks_health: !self.keep_going && !self.interactive,
            max_failures: self.max_failures.map(usize::from),
            deadline: self.run_timeout.map(|limit| Instant::now() + limit),
        }
    }

    pub fn extras(&self) -> ExtraReports {
        ExtraReports {
            timing: self.timing,
            timing_file: self.timing_log_file.clone(),
            expectations: self.output_expectations.clone(),
            ignore_list: self.output_ignore_list_file.clone(),
        }
    }
}

/// As in `test_rocgdb.py`, a share of all the machine's CPUs. A container or a batch job that was
/// given fewer keeps to those, unless the share is above 1.
fn share_of_cpus(fraction: f64, present: usize, allowed: usize) -> usize {
    let share = (present as f64 * fraction).min(allowed as f64 * fraction.max(1.0));
    (share as usize).max(1)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_fraction_is_of_the_machine_and_within_what_is_allowed() {
        let jobs = [(0.25, 128), (0.25, 40), (0.25, 8), (2.0, 8), (0.001, 8)];
        let jobs = jobs.map(|(fraction, allowed)| super::share_of_cpus(fraction, 128, allowed));
        assert_eq!(jobs, [32, 32, 8, 16, 1]);
    }
}
