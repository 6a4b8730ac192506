//! Where cases run. Each target is one folder and one line in [`BACKENDS`].

mod backend;
mod cuda;
pub(crate) mod rocm;
mod sim;
mod target;
pub(crate) mod tools;

pub(crate) use backend::{Backend, Claim, TargetOptions};
pub(crate) use target::{
    Compiler, DebuggerTool, Device, DevicePool, Emulator, Environment, Target,
};

use crate::compile::Cache;
use crate::{Error, Result};

/// In the order that `auto` tries them.
pub(crate) const BACKENDS: &[&dyn Backend] = &[&rocm::Rocm, &cuda::Cuda, &sim::Sim];

pub(crate) fn named(name: &str) -> Option<&'static dyn Backend> {
    BACKENDS
        .iter()
        .copied()
        .find(|backend| backend.name() == name)
}

fn choices() -> clap::builder::PossibleValuesParser {
    let names = BACKENDS.iter().map(|backend| backend.name());
    clap::builder::PossibleValuesParser::new(std::iter::once("auto").chain(names))
}

/// The backend that `--target` means on this machine, and why.
pub(crate) fn choose(
    options: &TargetOptions,
    cache: &Cache,
) -> Result<(&'static dyn Backend, String)> {
    if let Some(backend) = named(&options.target) {
        return Ok((backend, format!("--target {} was given", options.target)));
    }
    let mut refusals = Vec::new();
    for &backend in BACKENDS {
        let claim = backend.claim(options, cache);
        if claim.chosen {
            return Ok((backend, claim.reason));
        }
        refusals.push(format!("{}: {}", backend.name(), claim.reason));
    }
    Err(Error::Setup(format!(
        "no target can run here\n{}",
        refusals.join("\n")
    )))
}
