//! The flags that can change the result of an attempt.

use std::path::PathBuf;

use clap::Args;

use super::split_words;
use crate::sys::command_error::CommandResult;

#[derive(Args)]
#[command(next_help_heading = "Judging")]
pub(in crate::cli) struct VerdictFlags {
    /// Read known failures from this TOML file too, after the suite's expectations.toml
    #[arg(long, value_name = "FILE")]
    pub expectations: Vec<PathBuf>,

    /// Excuse the failures of the cases in this JSON file [default: the ROCm tree's, if its .exp files run]
    #[arg(long, value_name = "FILE")]
    pub ignore_list_file: Option<PathBuf>,

    /// Excuse and skip nothing: leave out all expectations, and the ignore list
    #[arg(long)]
    pub no_xfail: bool,

    /// Run a known-good kernel between cases, and stop the run if it fails
    #[arg(long)]
    pub sanity_check: bool,

    /// Run the cases against the recording in this output folder or file, with no debugger, compiler or GPU
    #[arg(long, value_name = "OUT", conflicts_with_all = ["interactive", "sanity_check"])]
    pub replay: Option<PathBuf>,

    /// More arguments for runtest, such as --target_board=NAME
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    pub runtestflags: Option<String>,
}

impl VerdictFlags {
    pub fn runtest_flags(&self) -> CommandResult<Vec<String>> {
        split_words("--runtestflags", self.runtestflags.as_deref())
    }
}
