//! Where cases run. Each target is one folder and one line in [`BACKENDS`].

mod backend;
mod cuda;
pub(crate) mod doctor;
mod lister;
mod options;
mod rocm;
mod sim;
pub(crate) mod tools;

pub(crate) use backend::{AutoChoice, Backend};
pub(crate) use options::{TargetOptions, choices};

use crate::machine::target::Compiler;
use crate::sys::cache::Cache;
use crate::sys::error::{Error, Result};

/// In the order that `auto` tries them.
pub(crate) const BACKENDS: &[&dyn Backend] = &[&rocm::Rocm, &cuda::Cuda, &sim::Sim];

pub(crate) fn named(name: &str) -> Option<&'static dyn Backend> {
    BACKENDS
        .iter()
        .copied()
        .find(|backend| backend.name() == name)
}

/// The backend that found `compiler`, and so the target that it belongs to.
pub(crate) fn backend_of(compiler: &Compiler) -> &'static dyn Backend {
    named(&compiler.target).expect("a compiler names the backend that made it")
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
