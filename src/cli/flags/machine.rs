//! The flags that choose the debugger, the compiler and the GPUs. Each target adds its own to
//! `TargetOptions`.

use clap::Args;

use super::places::CacheFlags;
use super::{factor, split_words};
use crate::run::config::Setup;
use crate::sys::cache::Cache;
use crate::sys::command_error::CommandResult;
use crate::sys::error::Result;
use crate::targets::TargetOptions;

#[derive(Args)]
pub(in crate::cli) struct MachineFlags {
    #[command(flatten)]
    cache: CacheFlags,

    #[command(flatten)]
    target: TargetOptions,

    /// Multiplies every time limit, and the programs' own watchdogs
    #[arg(long, env = "GDBCASES_TIMEOUT_FACTOR", value_name = "X", default_value_t = 1.0, value_parser = factor)]
    timeout_factor: f64,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Target")]
pub(in crate::cli) struct CompileFlags {
    /// Compiler flags for every program, such as -O1
    #[arg(
        long,
        visible_alias = "compile-flags",
        value_name = "FLAGS",
        allow_hyphen_values = true
    )]
    optimization: Option<String>,
}

impl MachineFlags {
    pub fn options(&self) -> TargetOptions {
        let mut options = self.target.clone();
        options.timeout_factor = Some(self.timeout_factor);
        options
    }

    pub fn cache(&self) -> Result<Cache> {
        Cache::open(self.cache.cache_dir.as_deref(), self.cache.cache_size)
    }

    pub fn setup(&self, compile: &CompileFlags) -> CommandResult<Setup> {
        Ok(Setup {
            compile_flags: split_words("--optimization", compile.optimization.as_deref())?,
            ..Setup::new(self.options(), self.cache()?)
        })
    }
}
