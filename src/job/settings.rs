//! What is fixed for a run, and what belongs to one attempt.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::DebuggingAids;
use crate::compile::{Builder, mpi};
use crate::expectation::Expectations;
use crate::machine::need::{MachineNeed, Need, NeedSubject};
use crate::machine::target::{Device, Target, TargetInfo};
use crate::results::test_id::TestId;
use crate::snapshot::{SnapshotKey, UpdateMode};
use crate::suite::Suite;
use crate::sys::cache::Cache;
use crate::sys::limits::{Limits, ReadMode};
use crate::sys::system;
use crate::targets::{self, Backend};

/// The command line fills these in. An attempt gets them [narrowed](Self::for_attempt) to its terms.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub target: Target,
    pub suite: Suite,
    pub cache: Cache,

    pub limits: Limits,
    pub read_mode: ReadMode,
    pub update: UpdateMode,
    /// For every program, such as `-O1`.
    pub compile_flags: Vec<String>,
    pub expectations: Expectations,
    pub aids: DebuggingAids,
}

/// All in which one attempt may differ from the others of its run.
pub(crate) struct AttemptTerms {
    /// Those about its job alone.
    pub expectations: Expectations,
    pub reply_limit: Duration,
    /// The GPUs that it may lease.
    pub devices: Vec<Device>,
    pub aids: DebuggingAids,
}

impl AttemptTerms {
    pub fn usual(settings: &Settings, job: &TestId) -> Self {
        Self {
            expectations: settings.expectations.of_job(job),
            reply_limit: settings.limits.reply,
            devices: settings.target.pool.devices.clone(),
            aids: settings.aids.clone(),
        }
    }
}

impl Settings {
    pub fn for_attempt(&self, terms: AttemptTerms) -> Self {
        let mut settings = self.clone();
        settings.expectations = terms.expectations;
        settings.limits.reply = terms.reply_limit;
        settings.target.pool.devices = terms.devices;
        settings.aids = terms.aids;
        settings
    }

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
        key.dialect.as_deref() == self.snapshot_suffix() && key.wave_size.is_none_or(has_size)
    }

    /// Why `need` is unmet here.
    pub fn unmet(&self, need: Need) -> Option<String> {
        let target = &self.target;
        let of_machine = match need.subject() {
            NeedSubject::Target(need) => return self.backend().lacks(target, need),
            NeedSubject::AllOf(parts) => return parts.iter().find_map(|&part| self.unmet(part)),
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

    /// What sets this debugger's baselines apart from ROCgdb's. Upstream GDB has its own, so that
    /// ROCgdb is never held to its wording.
    pub fn snapshot_suffix(&self) -> Option<&'static str> {
        match TargetInfo::of(&self.target).upstream_gdb {
            true => Some("upstream"),
            false => self.backend().snapshot_suffix(),
        }
    }

    pub fn backend(&self) -> &'static dyn Backend {
        targets::backend_of(&self.target.compiler)
    }
}
