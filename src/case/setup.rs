//! All that the runner hands to the process of one case.

use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Case, Need};
use crate::compile::{Builder, Cache, missing_library};
use crate::snapshot::UpdateMode;
use crate::suite::Suite;
use crate::system;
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
    /// For every program, such as `-O1`.
    pub compile_flags: Vec<String>,
    /// False makes expected failures plain failures.
    pub expect_failures: bool,
    /// Hands the debugger to the user, on `/dev/tty`, at the first failed check.
    pub interactive: bool,
}

impl CaseSetup {
    pub fn builder(&self) -> Builder<'_> {
        Builder {
            cache: &self.cache,
            compiler: &self.target.compiler,
            programs: &self.suite.programs,
            flags: &self.compile_flags,
        }
    }

    /// Why `need` is unmet here.
    pub fn unmet(&self, need: Need) -> Option<String> {
        let target = &self.target;
        match need {
            Need::Python => {
                (!target.debugger.has_python).then(|| "the debugger has no Python".into())
            }
            Need::Unoptimized => {
                let level = self
                    .compile_flags
                    .iter()
                    .rfind(|flag| flag.starts_with("-O"));
                level
                    .filter(|flag| *flag != "-O0")
                    .map(|flag| format!("the programs are built with {flag}"))
            }
            Need::HostNativeAtomics => {
                let without = target
                    .pool
                    .devices
                    .iter()
                    .find(|device| !device.host_native_atomics);
                without.map(|device| {
                    format!("{} has no atomics that are native to the host", device.name)
                })
            }
            Need::Attach => system::why_no_attaching(),
            Need::KernelCores => system::why_no_cores(),
            Need::Mpi | Need::RocShmem => missing_library(&target.compiler, need),
            _ => target.backend().lacks(target, need),
        }
    }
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
