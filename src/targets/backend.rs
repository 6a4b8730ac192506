//! What a folder under `targets/` provides.

use std::path::PathBuf;

use super::{Compiler, Target};
use crate::compile::{BuildJob, BuildRequest, Cache};
use crate::debugger::Dialect;
use crate::{Error, Need, Result};

pub(crate) trait Backend: Sync {
    /// The value of `--target`.
    fn name(&self) -> &'static str;

    /// Whether `--target auto` should take this backend, and why or why not.
    /// A set-up that is present but broken counts as chosen, so that `open` reports it.
    fn claim(&self, options: &TargetOptions, cache: &Cache) -> Claim;

    /// Finds the compiler alone, which is enough for `rocgdb-tests build`.
    fn compiler(&self, options: &TargetOptions, cache: &Cache) -> Result<Compiler>;

    /// `options`, completed so that `compiler` need not ask a GPU for its architecture.
    fn without_gpu(&self, options: &TargetOptions) -> TargetOptions {
        options.clone()
    }

    /// Finds the compiler, the debugger and the devices.
    fn open(&self, options: &TargetOptions, cache: &Cache) -> Result<Target>;

    /// Refuses compiler flags that the target cannot honour.
    fn check_flags(&self, _flags: &[String]) -> Result<()> {
        Ok(())
    }

    /// Writes `job.output`. Called on a cache miss only.
    fn build(&self, compiler: &Compiler, request: &BuildRequest, job: &mut BuildJob) -> Result<()>;

    /// Why the target cannot meet `need`. What depends on the machine alone, on the devices'
    /// atomics or on the debugger's Python is answered before this is asked.
    fn lacks(&self, target: &Target, need: Need) -> Option<String>;

    /// How to talk to one new debugger.
    fn dialect(&self) -> Box<dyn Dialect>;

    /// What sets the snapshots of another dialect apart from ROCgdb's.
    fn snapshot_suffix(&self) -> Option<&'static str> {
        None
    }

    /// Whether results come from a model of the hardware, whose snapshots yield to real ones.
    fn is_simulated(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Claim {
    pub chosen: bool,
    pub reason: String,
}

/// The flags that say where to run.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Target")]
pub(crate) struct TargetOptions {
    /// Where to run; `auto` takes the first of the others that this machine is set up for
    #[arg(long, env = "GDBCASES_TARGET", default_value = "auto", value_parser = super::choices(), global = true)]
    pub target: String,

    /// The ROCm installation [default: $ROCM_PATH, $OUTPUT_ARTIFACTS_DIR, /opt/rocm]
    #[arg(long, value_name = "DIR", global = true)]
    pub rocm_path: Option<PathBuf>,

    /// The debugger to test, installed or in its build tree
    #[arg(
        long,
        visible_alias = "rocgdb-bin",
        env = "GDBCASES_GDB",
        value_name = "FILE",
        global = true
    )]
    pub gdb: Option<PathBuf>,

    /// The GPU architectures to compile for [default: those of the visible GPUs]
    #[arg(long, value_name = "GFX", value_delimiter = ',', global = true)]
    pub offload_arch: Vec<String>,

    /// Run each case on AMD's emulator: mi300x, mi350x, mi450x, or the gfx name
    #[arg(long, value_name = "GPU", global = true)]
    pub emulate: Option<String>,

    /// Lanes in a wave of `sim` [default: 64]
    #[arg(long, env = "GDBCASES_WAVE_SIZE", value_name = "32|64", value_parser = wave_size, global = true)]
    pub wave_size: Option<u32>,

    /// Give `sim` this many GPUs in all, leased as real ones are [default: each case has its own]
    #[arg(long, env = "GDBCASES_DEVICES", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64), global = true)]
    pub devices: Option<u32>,
}

impl TargetOptions {
    pub fn has(&self, flag: &str) -> bool {
        match flag {
            "--rocm-path" => self.rocm_path.is_some(),
            "--gdb" => self.gdb.is_some(),
            "--offload-arch" => !self.offload_arch.is_empty(),
            "--emulate" => self.emulate.is_some(),
            "--wave-size" => self.wave_size.is_some(),
            "--devices" => self.devices.is_some(),
            _ => unreachable!("{flag} is no flag of a target"),
        }
    }

    /// Refuses flags that belong to another target, rather than ignoring them.
    pub fn refuse(&self, target: &str, flags: &[&str]) -> Result<()> {
        match flags.iter().find(|flag| self.has(flag)) {
            Some(flag) => Err(Error::Setup(format!(
                "{flag} means nothing on {target}; leave it out, or pass another --target"
            ))),
            None => Ok(()),
        }
    }
}

fn wave_size(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .ok()
        .filter(|size| [32, 64].contains(size))
        .ok_or("a wave has 32 or 64 lanes")
}
