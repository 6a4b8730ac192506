//! What is the same for every job of a run. The command line fills it in, and nothing else does.

use serde::{Deserialize, Serialize};

use crate::compile::{Builder, mpi};
use crate::expectation::Expectations;
use crate::machine::need::{MachineNeed, Need, NeedSubject};
use crate::machine::target::Target;
use crate::snapshot::{Repetition, SnapshotKey, UpdateMode};
use crate::suite::Suite;
use crate::sys::cache::Cache;
use crate::sys::limits::{Limits, ReadMode};
use crate::sys::system;
use crate::targets::{self, Backend};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub target: Target,
    pub suite: Suite,
    pub cache: Cache,

    pub limits: Limits,
    pub read_mode: ReadMode,
    pub update: UpdateMode,
    pub repetition: Repetition,
    /// For every program, such as `-O1`.
    pub compile_flags: Vec<String>,
    /// In a job's settings, only those about that job.
    pub expectations: Expectations,
    /// Hands the debugger to the user, on `/dev/tty`, at the first failed check.
    pub interactive: bool,
}

impl Settings {
    pub fn builder(&self) -> Builder<'_> {
        Builder {
            cache: &self.cache,
            compiler: &self.target.compiler,
            steps: self.backend(),
            programs: &self.suite.programs,
            flags: &self.compile_flags,
        }
    }

    /// Whether `key` has this run's dialect and wave size.
    pub fn could_use(&self, key: &SnapshotKey) -> bool {
        let devices = &self.target.pool.devices;
        let has_size = |size| devices.iter().all(|device| device.wave_size == size);
        key.dialect.as_deref() == self.backend().snapshot_suffix()
            && key.wave_size.is_none_or(has_size)
    }

    /// Why `need` is unmet here.
    pub fn unmet(&self, need: Need) -> Option<String> {
        let target = &self.target;
        let of_machine = match need.subject() {
            NeedSubject::Target(need) => return self.backend().lacks(target, need),
            NeedSubject::Machine(need) => need,
        };
        match of_machine {
            MachineNeed::Python => {
                (!target.debugger.has_python).then(|| "the debugger has no Python".into())
            }
            MachineNeed::Unoptimized => {
                let mut flags = self.compile_flags.iter();
                let level = flags.rfind(|flag| flag.starts_with("-O"))?;
                (level != "-O0").then(|| format!("the programs are built with {level}"))
            }
            MachineNeed::HostNativeAtomics => {
                let mut devices = target.pool.devices.iter();
                let name = &devices.find(|device| !device.host_native_atomics)?.name;
                Some(format!("{name} has no atomics that are native to the host"))
            }
            MachineNeed::Attach => system::why_no_attaching(),
            MachineNeed::KernelCores => system::why_no_cores(),
            MachineNeed::Mpi => Some(mpi::wrapper(&target.compiler).err()?.to_string()),
        }
    }

    pub fn backend(&self) -> &'static dyn Backend {
        targets::backend_of(&self.target.compiler)
    }
}
