//! All that the runner hands to the process of one case.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Case;
use crate::compile::Cache;
use crate::snapshot::UpdateMode;
use crate::suite::Suite;
use crate::targets::Target;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CaseSetup {
    pub target: Target,
    pub suite: Suite,
    pub cache: Cache,
    /// An existing, absolute folder of this case alone: the working directory of its processes,
    /// and the home of `gdb.cmd` and `gdb.in`.
    pub out_dir: PathBuf,
    pub limits: Limits,
    pub read_mode: ReadMode,
    pub update: UpdateMode,
    /// `--optimization`, such as `-O1`.
    pub optimization: Option<String>,
    /// False makes expected failures plain failures.
    pub expect_failures: bool,
    /// Hands the debugger to the user, on `/dev/tty`, at the first failed check.
    pub interactive: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Limits {
    /// For one reply, before `factor`.
    pub command: Duration,
    /// For a case that names no limit of its own, before `factor`.
    pub case: Duration,
    pub factor: f64,
}

impl Limits {
    pub fn scale(&self, limit: Duration) -> Duration {
        limit.mul_f64(self.factor)
    }

    /// The case's own process gives up and gathers evidence after this long.
    pub fn for_case(&self, case: &Case) -> Duration {
        self.scale(case.limit.unwrap_or(self.case))
    }
}

/// How the debugger's output is read. The odd ones shake out cases that depend on its chunks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum ReadMode {
    /// As it comes
    #[default]
    #[value(name = "check")]
    Normal,
    /// One byte at a time
    #[value(name = "check-read1")]
    OneByte,
    /// Late and in large pieces
    #[value(name = "check-readmore")]
    Delayed,
}
