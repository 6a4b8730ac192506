//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, CommandFactory, Parser, Subcommand};

use super::testsuite::TestsuiteOptions;
use crate::snapshot::Scope;
use crate::sys::error::Error;
use crate::sys::limits::ReadMode;
use crate::targets::TargetOptions;

const USUAL_OUT_FOLDER: &str = "rocgdb-tests-out";

const EXAMPLES: &str = "\
Examples:
  rocgdb-tests                                  Run every case
  rocgdb-tests --filter lane-info               Run one
  rocgdb-tests --gdb build/gdb/gdb --update     Test a build, and accept its snapshots
  rocgdb-tests debug kernel.cpp                 Debug a HIP program by hand
  rocgdb-tests compare before/ after/           See what a change broke

Exit status: 0 if checks ran and all is as expected, 1 if something failed, 2 if nothing could be tested.";

/// Builds HIP programs, debugs them with ROCgdb, and checks what it says
#[derive(Parser)]
#[command(name = "rocgdb-tests", version, after_help = EXAMPLES, args_override_self = true)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    #[command(flatten)]
    pub common: CommonOptions,
    #[command(flatten)]
    pub run: RunOptions,
    #[command(flatten)]
    pub target: TargetOptions,
}

#[derive(Args)]
pub(super) struct CommonOptions {
    /// Take the cases whose names hold TEXT or match it as a glob; gdb.rocm/NAME.exp takes one
    #[arg(long, short = 'F', value_name = "TEXT", global = true)]
    pub filter: Vec<String>,

    /// Take programs and snapshots from this checkout [default: the one around the working directory, else those built in]
    #[arg(long, value_name = "DIR", global = true)]
    pub suite: Option<PathBuf>,

    /// Where reports and logs go
    #[arg(
        long,
        value_name = "DIR",
        default_value = USUAL_OUT_FOLDER,
        global = true
    )]
    pub out: PathBuf,

    /// Where built programs are kept [default: the user's cache folder]
    #[arg(long, env = "GDBCASES_CACHE_DIR", value_name = "DIR", global = true)]
    pub cache_dir: Option<PathBuf>,

    /// The size that the cache is kept within [default: 2048]
    #[arg(long, env = "GDBCASES_CACHE_MIB", value_name = "MIB", global = true)]
    pub cache_size: Option<u64>,

    /// How many cases or builds run at once [default: one for each CPU]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..), global = true)]
    pub jobs: Option<u16>,

    /// Multiplies every time limit, and the programs' own watchdogs
    #[arg(long, env = "GDBCASES_TIMEOUT_FACTOR", value_name = "X", default_value_t = 1.0, value_parser = factor, global = true)]
    pub timeout_factor: f64,

    /// Compiler flags for every program, such as -O1
    #[arg(
        long,
        visible_alias = "compile-flags",
        value_name = "FLAGS",
        allow_hyphen_values = true,
        global = true
    )]
    pub optimization: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Running")]
pub(super) struct RunOptions {
    /// Run exactly these cases, or files and folders of GDB's testsuite
    #[arg(long, value_name = "CASE", num_args = 1..)]
    pub tests: Vec<String>,

    /// Run the cases that failed or did not run last time, by the output folder
    #[arg(long)]
    pub failed: bool,

    /// Run the Kth of N parts of the selection; `merge` joins their output
    #[arg(long, value_name = "K/N", value_parser = shard)]
    pub shard: Option<(usize, usize)>,

    /// Run the cases against the recording in this output folder or file, with no debugger, compiler or GPU
    #[arg(long, value_name = "OUT", conflicts_with_all = ["interactive", "sanity_check"])]
    pub replay: Option<PathBuf>,

    /// Accept new and changed snapshots of cases whose other checks pass
    #[arg(long)]
    pub update: bool,

    /// With --update, let `sim` replace baselines that hardware recorded
    #[arg(long, requires = "update")]
    pub overwrite_hardware: bool,

    /// Hand over the live debugger at the first failed check
    #[arg(long)]
    pub interactive: bool,

    /// Exit with 125 when nothing could be tested, which `git bisect run` takes as a skip
    #[arg(long)]
    pub bisect: bool,

    /// Run each case N times; one failure fails it
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    pub repeat: u32,

    /// Retry a failed case up to N times; one that then passes is FLAKY
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub max_failed_retries: u32,

    /// Retry cases on the ignore list too
    #[arg(long)]
    pub retry_ignored_tests: bool,

    /// The limit for one reply [default: 30, or 600 with --emulate]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub default_timeout: Option<Duration>,

    /// The limit for one reply, in a retry after a timeout
    #[arg(long, value_name = "SECONDS", default_value = "100", value_parser = seconds)]
    pub retry_timeout: Duration,

    /// The limit for one case [default: 600, or 3600 with --emulate]
    #[arg(long, visible_alias = "one-by-one-test-timeout", value_name = "SECONDS", value_parser = seconds)]
    pub case_timeout: Option<Duration>,

    /// Run a known-good kernel between cases, and stop the run if it fails
    #[arg(long)]
    pub sanity_check: bool,

    /// The limit for that kernel
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub sanity_check_timeout: Duration,

    /// Run one case at a time
    #[arg(long, conflicts_with_all = ["parallel", "jobs_fraction"])]
    pub one_by_one: bool,

    /// Run cases in parallel, which is the default
    #[arg(long)]
    pub parallel: bool,

    /// Use this share of the CPUs
    #[arg(short = 'f', long, visible_alias = "fraction", value_name = "FRACTION", value_parser = factor)]
    pub jobs_fraction: Option<f64>,

    /// How the debugger's output is read
    #[arg(long, value_name = "HOW", default_value = "check")]
    pub check_type: ReadMode,

    /// Read known failures from this TOML file too, after the suite's expectations.toml
    #[arg(long, value_name = "FILE")]
    pub expectations: Vec<PathBuf>,

    /// Write the entries that would excuse this run's failures; - prints them
    #[arg(long, value_name = "FILE")]
    pub output_expectations: Option<PathBuf>,

    /// Excuse the failures of the cases in this JSON file [default: the ROCm tree's, if its .exp files run]
    #[arg(long, value_name = "FILE")]
    pub ignore_list_file: Option<PathBuf>,

    /// Write the failed cases as an ignore list
    #[arg(long, value_name = "FILE")]
    pub output_ignore_list_file: Option<PathBuf>,

    /// Excuse and skip nothing: leave out all expectations, and the ignore list
    #[arg(long)]
    pub no_xfail: bool,

    /// List the cases by their time, and write the list to a file
    #[arg(long)]
    pub timing: bool,

    /// That file [default: rocgdb_timing.log in the output folder]
    #[arg(long, value_name = "FILE")]
    pub timing_log_file: Option<PathBuf>,

    /// Print nothing for a case that passes
    #[arg(long, short)]
    pub quiet: bool,

    // test_rocgdb.py's names for what is always so here.
    #[arg(long, hide = true)]
    group_results: bool,
    #[arg(long, hide = true)]
    skip_failed_test_log: bool,

    #[command(flatten)]
    pub testsuite: TestsuiteOptions,
}

#[derive(Args)]
pub(super) struct Choice {
    /// Cases, as for --filter [default: all]
    #[arg(value_name = "FILTER")]
    pub filters: Vec<String>,

    /// Take the pending snapshots of this output folder, from any machine [default: the checkout's]
    #[arg(long, value_name = "OUT")]
    pub from: Option<PathBuf>,

    /// Let a snapshot from `sim` or the emulator replace one that hardware recorded
    #[arg(long)]
    pub overwrite_hardware: bool,
}

#[derive(Args)]
pub(super) struct DebugOptions {
    /// The program's HIP sources
    #[arg(required = true, value_name = "FILE")]
    pub sources: Vec<PathBuf>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    pub defines: Vec<String>,
    /// Search this folder for headers
    #[arg(short = 'I', value_name = "DIR")]
    pub includes: Vec<PathBuf>,
    /// The level of optimisation
    #[arg(short = 'O', value_name = "LEVEL")]
    pub level: Option<String>,
    /// How many GPUs to lease [default: 1, or on `sim` all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    pub gpus: Option<u8>,
    /// For the debugger, after the program is loaded
    #[arg(last = true, value_name = "GDB ARGS")]
    pub gdb_arguments: Vec<OsString>,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Print the cases, one a line
    List {
        /// Print the snapshots instead, each with what recorded it
        #[arg(long)]
        snapshots: bool,
    },
    /// Compile the cases' programs; needs no GPU and no debugger
    Build,
    /// Build a HIP program and open the debugger on it
    #[command(
        after_help = "Example:\n  rocgdb-tests debug saxpy.cpp -DN=8 -- -batch -ex 'break saxpy' -ex run -ex 'info lanes'"
    )]
    Debug(DebugOptions),
    /// Debug a program, and turn what you type into a case
    Record {
        /// The new case's name, such as my-case
        name: String,
        /// Its HIP program, which is copied to programs/
        file: PathBuf,
    },
    /// Walk through the pending snapshots
    Review(Choice),
    /// Make pending snapshots the baselines
    Accept {
        #[command(flatten)]
        choice: Choice,
        /// Also those that are held, as when other checks of their case failed
        #[arg(long)]
        force: bool,
        /// Which runs the new text is for [default: those of the baseline that it was compared with]
        #[arg(long = "for", value_name = "RUNS")]
        scope: Option<Scope>,
    },
    /// Delete pending snapshots
    Reject {
        /// Cases, as for --filter [default: all]
        #[arg(value_name = "FILTER")]
        filters: Vec<String>,
    },
    /// Normalise a transcript from standard input, as for a snapshot
    Normalize,
    /// Say what changed between two runs; exits 1 on a regression
    Compare {
        /// An output folder or a gdb.sum, DejaGnu's too
        old: PathBuf,
        /// Another
        new: PathBuf,
    },
    /// Join the output folders of shards into --out
    Merge {
        /// One for each shard
        #[arg(required = true, value_name = "DIR")]
        folders: Vec<PathBuf>,
    },
    /// Rewrite a document's table of cases from the results in output folders
    Table {
        /// A Markdown file that has the two marks, such as docs/cases.md
        document: PathBuf,
        /// Of any targets; a cell for which they hold no result stays as it is
        #[arg(value_name = "DIR")]
        folders: Vec<PathBuf>,
    },
    /// Show where the waves of running processes wait, and which process is missing
    Hang {
        /// The processes, which are left running
        #[arg(required = true, value_name = "PID", value_parser = clap::value_parser!(u32).range(1..))]
        pids: Vec<u32>,
    },
    /// Say what was found for each target, and how to get what is missing
    Doctor,
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// The flags of every command that `debug` accepts, and has no use for.
const UNUSED_BY_DEBUG: [&str; 4] = ["filter", "out", "jobs", "testsuite_dir"];

pub(super) fn command_line() -> clap::Command {
    let command = Arguments::command();
    let mut hidden = Vec::new();
    for flag in command.get_arguments() {
        if UNUSED_BY_DEBUG.contains(&flag.get_id().as_str()) {
            hidden.push(flag.clone().hide(true));
        }
    }
    // A subcommand's own flag takes the place of a global one with the same id.
    command.mut_subcommand("debug", |debug| debug.args(hidden))
}

/// Refuses an option of a run that the subcommand would ignore.
pub(super) fn refuse_unused_run_options(given: &ArgMatches) -> Result<(), Error> {
    let Some(subcommand) = given.subcommand_name() else {
        return Ok(());
    };
    let used: &[&str] = match subcommand {
        "list" | "build" => &["tests", "shard"],
        "hang" | "record" => &["default_timeout", "check_type"],
        _ => &[],
    };
    for option in RunOptions::augment_args(clap::Command::new("run")).get_arguments() {
        let id = option.get_id().as_str();
        let is_harmless =
            ["bisect", "quiet"].contains(&id) || option.is_hide_set() || option.is_global_set();
        if given.value_source(id) == Some(ValueSource::CommandLine)
            && !used.contains(&id)
            && !is_harmless
        {
            let flag = option.get_long().unwrap_or(id);
            return Err(Error::Setup(format!(
                "--{flag} is an option of a run, and means nothing to `{subcommand}`"
            )));
        }
    }
    Ok(())
}

/// The output folder of a command line that could not be parsed, unless it has a subcommand.
pub(super) fn out_folder_of_a_run() -> Option<PathBuf> {
    let mut command = Arguments::command();
    command.build();
    // A flag's value may be spelled like a subcommand.
    let mut values_left = 0;
    let mut out = Some(USUAL_OUT_FOLDER.into());
    let mut words = std::env::args_os().skip(1);
    while let Some(word) = words.next() {
        let text = word.to_string_lossy();
        if text == "--out" {
            out = words.next().map(PathBuf::from);
            values_left = 0;
        } else if text.starts_with('-') {
            if let Some(folder) = text.strip_prefix("--out=") {
                out = Some(folder.into());
            }
            values_left = most_values_after(&command, &text);
        } else if values_left > 0 {
            values_left -= 1;
        } else if command.find_subcommand(&word).is_some() {
            return None;
        }
    }
    out
}

/// How many of the words that follow `word` can belong to it.
fn most_values_after(command: &clap::Command, word: &str) -> usize {
    for flag in command.get_arguments() {
        let mut longs = flag
            .get_long()
            .into_iter()
            .chain(flag.get_all_aliases().unwrap_or_default());
        if longs.any(|long| word == format!("--{long}"))
            || flag
                .get_short()
                .is_some_and(|short| word == format!("-{short}"))
        {
            return flag.get_num_args().map_or(0, |range| range.max_values());
        }
    }
    0
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|x| *x > 0.0 && *x <= 1000.0)
        .ok_or("it must be a number above 0, and at most 1000")
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|x| *x > 0.0 && *x <= 1e6);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("it must be a number of seconds above 0, and at most 1000000")
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let parts = text
        .split_once('/')
        .and_then(|(index, count)| Some((index.parse().ok()?, count.parse().ok()?)));
    parts
        .filter(|(index, count)| (1..=*count).contains(index))
        .ok_or("it must be K/N, with K from 1 to N")
}
