//! Which GPUs cases may use. The runtime reads the user's variables; we only ask it what is left.

use std::path::Path;

use super::architecture;
use crate::machine::target::{Device, DevicePool, Launcher};
use crate::sys::environment::Environment;
use crate::sys::error::{Error, Result};
use crate::targets::lister::{self, ListedGpu};
use crate::targets::{TargetOptions, tools};

/// Read by the HSA runtime. Leases set it.
pub(super) const LEASE_VARIABLE: &str = "ROCR_VISIBLE_DEVICES";
/// Read by HIP, which takes the first that is set, and chooses among what the HSA runtime offers.
const HIP_VARIABLES: [&str; 2] = ["HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"];
/// AMD's manual says that HIP reads it too, and Slurm sets it. Only the runtime's answer counts.
const ORDINAL_VARIABLE: &str = "GPU_DEVICE_ORDINAL";
const NARROWING_VARIABLES: [&str; 3] = [HIP_VARIABLES[0], HIP_VARIABLES[1], ORDINAL_VARIABLE];

#[derive(Default)]
pub(super) struct GpuSurvey {
    usable: Vec<ListedGpu>,
    serializing_gpu: Option<String>,
    /// Why the runtime offers none.
    failure: Option<String>,
    /// A sentence on each GPU that was left out.
    pub left_out: Vec<String>,
}

impl GpuSurvey {
    pub fn of_machine(lister: &Path, environment: &Environment, options: &TargetOptions) -> Self {
        Self::ask_runtime(lister, environment, options).unwrap_or_else(|error| Self {
            failure: Some(error.to_string()),
            ..Self::default()
        })
    }

    /// The user's variables speak of real GPUs, so an emulator's are listed without them.
    pub fn of_emulator(
        emulator: &Launcher,
        lister: &Path,
        environment: &Environment,
        options: &TargetOptions,
    ) -> Result<Self> {
        let mut command = emulator.command(environment, lister);
        Ok(Self {
            usable: lister::list(&mut command, None, options)?,
            ..Self::default()
        })
    }

    fn ask_runtime(
        lister: &Path,
        environment: &Environment,
        options: &TargetOptions,
    ) -> Result<Self> {
        let list = |environment: &Environment, selection| {
            lister::list(&mut environment.command(lister), selection, options)
        };
        let environment = &without_slurms_copies(environment);
        if let Some((variable, "")) = hip_selection(environment) {
            return Err(Error::Setup(format!(
                "no usable GPU: {variable} is set, and names none"
            )));
        }
        let selection = environment.get(LEASE_VARIABLE);
        let offered = list(&without_hip_variables(environment), selection)?;
        // The user may have hidden a GPU because it breaks the runtime, so listing all may fail.
        let all = selection.and_then(|_| list(&without_selection(environment), None).ok());
        let all = all.as_ref().unwrap_or(&offered);

        let mut usable = offered.clone();
        if let Some((variable, value)) = hip_selection(environment) {
            let chosen = list(environment, None)?;
            usable = match recognize(&chosen, &offered) {
                Some(gpus) if gpus.len() <= value.split(',').count() => gpus,
                // The chosen GPUs look like others, or the runtime ignored the variable. So go by the
                // positions that the variable lists.
                _ => tools::narrow(usable, variable, value)?,
            };
        } else if environment.get(ORDINAL_VARIABLE).is_some() {
            usable = recognize(&list(environment, None)?, &offered).unwrap_or(usable);
        }
        for gpu in &mut usable {
            gpu.device.lock_name = lock_name(gpu, all);
        }
        if selection.is_none() {
            select_by_uuid(&mut usable, all);
        }
        let mut processors = all.iter().map(|gpu| &gpu.device.architecture);
        Ok(Self {
            usable,
            serializing_gpu: processors
                .find(|processor| architecture::debugs_one_process(processor))
                .cloned(),
            ..Self::default()
        })
    }

    /// Drops each GPU against which `objection` has a reason.
    pub fn leave_out(&mut self, objection: impl Fn(&Device) -> Option<String>) {
        self.usable.retain(|gpu| {
            let Some(reason) = objection(&gpu.device) else {
                return true;
            };
            let Device { id, name, .. } = &gpu.device;
            let mut processor = vec![gpu.device.architecture.as_str()];
            processor.extend(gpu.device.features.iter().map(String::as_str));
            let processor = processor.join(":");
            self.left_out.push(format!(
                "GPU {id} ({name}, {processor}) is left out: {reason}"
            ));
            false
        });
    }

    pub fn architectures(&self) -> Vec<String> {
        let devices = self.usable.iter().map(|gpu| &gpu.device);
        devices.map(|device| device.architecture.clone()).collect()
    }

    pub fn why_none(&self) -> Option<String> {
        let all_left_out = || format!("no usable GPU: {}", self.left_out.join("; "));
        self.usable
            .is_empty()
            .then(|| self.failure.clone().unwrap_or_else(all_left_out))
    }

    pub fn pool(&self, options: &TargetOptions) -> Result<DevicePool> {
        let devices: Vec<Device> = self.usable.iter().map(|gpu| gpu.device.clone()).collect();
        let reaches_all = |gpu: &ListedGpu| {
            let mut others = devices.iter().filter(|other| other.id != gpu.device.id);
            others.all(|other| gpu.peers.contains(&other.id))
        };
        Ok(DevicePool {
            obeyed_variables: NARROWING_VARIABLES.map(String::from).into(),
            why_empty: self.why_none(),
            serializing_gpu: self.serializing_gpu.clone(),
            has_peer_access: devices.len() > 1 && self.usable.iter().all(reaches_all),
            ..DevicePool::new(LEASE_VARIABLE, devices.clone(), options.lock_folder()?)
        })
    }
}

/// The pool has obeyed these variables already. Left set, they would narrow each lease again.
pub(super) fn without_hip_variables(environment: &Environment) -> Environment {
    let mut environment = environment.clone();
    for name in NARROWING_VARIABLES {
        environment.remove(name);
    }
    environment
}

/// By default Slurm writes a job's GPUs into the variable of every vendor. HIP would read the copies
/// as positions among the GPUs that are left, and so lose some or all of them.
fn without_slurms_copies(environment: &Environment) -> Environment {
    let mut rest = environment.clone();
    if std::env::var_os("SLURM_JOB_ID").is_some() {
        for name in [HIP_VARIABLES[1], ORDINAL_VARIABLE] {
            if environment.get(name) == environment.get(LEASE_VARIABLE) {
                rest.remove(name);
            }
        }
    }
    rest
}

pub(super) fn without_selection(environment: &Environment) -> Environment {
    let mut environment = without_hip_variables(environment);
    environment.remove(LEASE_VARIABLE);
    environment
}

fn hip_selection(environment: &Environment) -> Option<(&'static str, &str)> {
    let mut names = HIP_VARIABLES.into_iter();
    names.find_map(|name| Some((name, environment.get(name)?)))
}

/// Those of `gpus` that cannot be told from `gpu`, such as the partitions of one card.
fn twins<'a>(gpu: &ListedGpu, gpus: &'a [ListedGpu]) -> Vec<&'a ListedGpu> {
    let is_alike = |other: &&ListedGpu| {
        other.uuid == gpu.uuid && other.device.lock_name == gpu.device.lock_name
    };
    gpus.iter().filter(is_alike).collect()
}

/// The entries of `offered` that `chosen` lists again. `None` if one of them is in doubt.
fn recognize(chosen: &[ListedGpu], offered: &[ListedGpu]) -> Option<Vec<ListedGpu>> {
    let only_twin = |gpu| match twins(gpu, offered)[..] {
        [same] => Some(same.clone()),
        _ => None,
    };
    chosen.iter().map(only_twin).collect()
}

/// A name for the GPU's lock that is the same for every runner, whichever GPUs that sees.
fn lock_name(gpu: &ListedGpu, all: &[ListedGpu]) -> String {
    let is_same = |twin: &&ListedGpu| twin.device.id == gpu.device.id;
    let rank = twins(gpu, all).iter().position(is_same).unwrap_or(0);
    let place = &gpu.device.lock_name;
    match &gpu.uuid {
        Some(uuid) => format!("{place}-{uuid}.{rank}"),
        None => format!("{place}.{rank}"),
    }
}

/// HIP skips GPUs that it does not support, so its positions may not be the HSA runtime's.
fn select_by_uuid(usable: &mut [ListedGpu], all: &[ListedGpu]) {
    let better = |id: &mut String| {
        let gpu = all.iter().find(|gpu| gpu.device.id == *id);
        if let Some(uuid) = gpu.and_then(|gpu| gpu.uuid.as_ref())
            && all
                .iter()
                .filter(|gpu| gpu.uuid.as_ref() == Some(uuid))
                .count()
                == 1
        {
            id.clone_from(uuid);
        }
    };
    for gpu in usable {
        better(&mut gpu.device.id);
        gpu.peers.iter_mut().for_each(better);
    }
}
