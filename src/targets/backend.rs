//! What a folder under `targets/` provides.

use std::path::PathBuf;

use super::TargetOptions;
use crate::compile::BuildSteps;
use crate::gdb::session::Dialect;
use crate::machine::need::TargetNeed;
use crate::machine::target::{Compiler, DebuggerTool, Target};
use crate::sys::cache::Cache;
use crate::sys::environment::Environment;
use crate::sys::error::Result;

pub(crate) trait Backend: BuildSteps {
    /// The value of `--target`.
    fn name(&self) -> &'static str;

    /// One of the flags that this target alone takes, if the user gave any.
    fn given_flag(&self, _options: &TargetOptions) -> Option<&'static str> {
        None
    }

    /// Whether `--target auto` should take this backend, and why or why not.
    /// A set-up that is present but broken counts as chosen, so that `open` reports it.
    fn claim(&self, options: &TargetOptions, cache: &Cache) -> AutoChoice;

    /// Finds the compiler alone, which is enough for `rocgdb-tests build`.
    fn compiler(&self, options: &TargetOptions, cache: &Cache) -> Result<Compiler>;

    /// `options`, completed so that `compiler` need not ask a GPU for its architecture.
    fn without_gpu(&self, options: &TargetOptions) -> TargetOptions {
        options.clone()
    }

    /// Finds the debugger alone, with its environment, which is enough for `rocgdb-tests hang`.
    fn debugger(
        &self,
        options: &TargetOptions,
        cache: &Cache,
    ) -> Result<(DebuggerTool, Environment)>;

    /// Finds the compiler, the debugger and the devices.
    fn open(&self, options: &TargetOptions, cache: &Cache) -> Result<Target>;

    /// A target for `.exp` files that use no GPU. It need have neither devices nor a compiler.
    fn open_for_host(&self, options: &TargetOptions, cache: &Cache) -> Result<Target> {
        self.open(options, cache)
    }

    /// Why the target cannot meet `need`. Its `match` has no wildcard, so that a new need does not
    /// compile until each target has answered it.
    fn lacks(&self, target: &Target, need: TargetNeed) -> Option<String>;

    /// GDB's own testsuite, if one is installed with the debugger.
    fn testsuite(&self, _options: &TargetOptions) -> Result<Option<PathBuf>> {
        Ok(None)
    }

    /// How to talk to one new debugger.
    fn dialect(&self) -> Box<dyn Dialect>;

    /// What sets the snapshots of another dialect apart from ROCgdb's.
    fn snapshot_suffix(&self) -> Option<&'static str> {
        None
    }

    /// The same target with the other wave size, where that is a matter of choice.
    fn at_other_wave_size(&self, _: &Target) -> Option<Target> {
        None
    }

    /// Whether results come from a model of the hardware, whose snapshots yield to real ones.
    fn is_simulated(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct AutoChoice {
    pub chosen: bool,
    pub reason: String,
}
