//! The flags that say where to run: those that targets share, and those that each adds.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;

use super::rocm::RocmFlags;
use super::sim::SimFlags;
use super::tools::PROBE_LIMIT;
use super::{BACKENDS, Backend};
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// Not under `TMPDIR`, which differs between the users who must agree on it.
const USUAL_LOCK_FOLDER: &str = "/tmp/gdbcases-leases";

#[derive(Clone, Debug, Default, Args)]
#[command(next_help_heading = "Target")]
pub(crate) struct TargetOptions {
    /// Where to run; `auto` takes the first of the others that this machine is set up for
    #[arg(long, env = "GDBCASES_TARGET", default_value = "auto", value_parser = choices())]
    pub target: String,

    /// The debugger to test, installed or in its build tree
    #[arg(
        long,
        visible_alias = "rocgdb-bin",
        env = "GDBCASES_GDB",
        value_name = "FILE"
    )]
    pub gdb: Option<PathBuf>,

    /// The GPU architectures to compile for [default: those of the visible GPUs]
    #[arg(long, value_name = "GFX", value_delimiter = ',')]
    pub offload_arch: Vec<String>,

    /// The C++ compiler of `sim`, and of programs without device code [default: g++, or ROCm's clang]
    #[arg(long, env = "GDBCASES_CXX", value_name = "FILE")]
    cxx: Option<OsString>,

    /// Let compilers, debuggers and programs see this variable too; NAME* takes all that begin so
    #[arg(long, env = "GDBCASES_PASS_ENV", value_name = "NAME", value_delimiter = ',', value_parser = variable_name)]
    pub pass_env: Vec<String>,

    /// Where GPU leases are kept, for all who share the GPUs [default: /tmp/gdbcases-leases]
    #[arg(long, env = "GDBCASES_LOCK_DIR", value_name = "DIR")]
    lock_dir: Option<OsString>,

    /// Prefer $ROCM_PATH to $OUTPUT_ARTIFACTS_DIR when both are set
    // This flag is not among `rocm`'s own, because scripts pass it whatever the target.
    #[arg(long)]
    pub try_rocm_path: bool,

    /// `--timeout-factor`, which stretches the limit of every question to a tool.
    #[arg(skip)]
    pub timeout_factor: Option<f64>,

    #[command(flatten)]
    pub(super) rocm: RocmFlags,

    #[command(flatten)]
    pub(super) sim: SimFlags,
}

fn variable_name(text: &str) -> Result<String, &'static str> {
    if text.contains('=') {
        return Err("give the variable's name alone, and set its value in your shell");
    }
    Ok(text.trim().into())
}

/// An empty variable counts as unset.
fn path_in(value: &Option<OsString>) -> Option<&Path> {
    value
        .as_ref()
        .filter(|text| !text.is_empty())
        .map(Path::new)
}

impl TargetOptions {
    pub fn cxx(&self) -> Option<&Path> {
        path_in(&self.cxx)
    }

    /// Absolute.
    pub fn lock_folder(&self) -> Result<PathBuf> {
        files::absolute(path_in(&self.lock_dir).unwrap_or(Path::new(USUAL_LOCK_FOLDER)))
    }

    pub fn probe_limit(&self) -> Duration {
        PROBE_LIMIT.mul_f64(self.timeout_factor.unwrap_or(1.0))
    }

    /// Without the options that were meant for the chosen target alone.
    pub fn for_another_target(&self) -> Self {
        Self {
            gdb: None,
            offload_arch: Vec::new(),
            rocm: RocmFlags::default(),
            sim: SimFlags::default(),
            ..self.clone()
        }
    }

    /// These options, building for `architecture`.
    pub fn building_for(&self, architecture: &str) -> Self {
        Self {
            offload_arch: vec![architecture.into()],
            ..self.clone()
        }
    }

    /// Refuses the flags of every other backend, rather than ignoring them.
    pub fn refuse_foreign_flags(&self, backend: &dyn Backend) -> Result<()> {
        let mut others = BACKENDS
            .iter()
            .filter(|other| other.name() != backend.name());
        match others.find_map(|other| other.given_flag(self)) {
            Some(flag) => Err(meaningless_flag(flag, backend)),
            None => Ok(()),
        }
    }
}

pub(super) fn meaningless_flag(flag: &str, backend: &dyn Backend) -> Error {
    Error::Setup(format!(
        "{flag} means nothing on {}; leave it out, or pass another --target",
        backend.name()
    ))
}

pub(crate) fn choices() -> clap::builder::PossibleValuesParser {
    let names = BACKENDS.iter().map(|backend| backend.name());
    clap::builder::PossibleValuesParser::new(std::iter::once("auto").chain(names))
}
