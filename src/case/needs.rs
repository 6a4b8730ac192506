//! Whether a need is met here.

use super::Cx;
use crate::compile::mpi;
use crate::job::Settings;
use crate::machine::need::Need;
use crate::sys::error::{Error, Result};
use crate::sys::system;

impl Cx {
    /// Runs `checks` if the target meets `need`. Otherwise `name` is UNSUPPORTED, with the reason.
    pub fn needing(
        &self,
        need: Need,
        name: &str,
        checks: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if self.supports(need, name) {
            checks()?;
        }
        Ok(())
    }

    /// Ends the variant or the case as UNSUPPORTED, through `?`, if the target lacks `need`.
    pub fn require(&self, need: Need) -> Result<()> {
        match self.context().unmet(need) {
            Some(reason) => Err(Error::Unsupported(reason)),
            None => Ok(()),
        }
    }

    /// Whether the target meets `need`.
    pub fn has(&self, need: Need) -> bool {
        self.require(need).is_ok()
    }
}

impl Settings {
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
            Need::Mpi => mpi::wrapper(&target.compiler)
                .err()
                .map(|why| why.to_string()),
            _ => self.backend().lacks(target, need),
        }
    }
}
