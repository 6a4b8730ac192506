//! `rocm`: ROCgdb, or a GDB with amd-dbgapi, on an AMD GPU or on AMD's emulator.

mod architecture;
mod compiler;
mod debugger;
pub(crate) mod dialect;
mod emulator;
mod gpus;
mod installation;
mod needs;
mod refusals;

use std::path::PathBuf;

use self::debugger::GpuSupport;
use self::gpus::GpuSurvey;
use self::installation::{Installation, variable};
use self::refusals::KfdNode;
use super::{AutoChoice, Backend, TargetOptions, lister};
use crate::gdb::session::Dialect;
use crate::machine::need::TargetNeed;
use crate::machine::target::{Compiler, DebuggerTool, Device, DevicePool, Target};
use crate::sys::cache::Cache;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, Result};

/// What to build for where no GPU can be asked. Every compiler that we accept knows it.
const ANY_ARCHITECTURE: &str = "gfx90a";

pub(crate) struct Rocm;

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct RocmFlags {
    /// The ROCm installation [default: $OUTPUT_ARTIFACTS_DIR, $ROCM_PATH, the debugger's, /opt/rocm]
    #[arg(long, value_name = "DIR")]
    rocm_path: Option<PathBuf>,

    /// Run each case on AMD's emulator: mi300x, mi350x, mi450x, their gfx names, or another of its profiles
    #[arg(long, value_name = "GPU")]
    emulate: Option<String>,

    /// Give each emulated machine this many GPUs, for the cases that need several
    #[arg(long, value_name = "N", requires = "emulate", value_parser = clap::value_parser!(u8).range(1..=64))]
    emulated_gpus: Option<u8>,
}

impl Backend for Rocm {
    fn name(&self) -> &'static str {
        "rocm"
    }

    fn given_flag(&self, options: &TargetOptions) -> Option<&'static str> {
        // --emulated-gpus comes only with --emulate.
        let RocmFlags {
            rocm_path,
            emulate,
            emulated_gpus: _,
        } = &options.rocm;
        let path = rocm_path.as_ref().map(|_| "--rocm-path");
        path.or(emulate.as_ref().map(|_| "--emulate"))
    }

    fn claim(&self, options: &TargetOptions, _: &Cache) -> AutoChoice {
        match installation::sign_of_rocm(options) {
            Some(reason) => AutoChoice {
                chosen: true,
                reason,
            },
            None => AutoChoice {
                chosen: false,
                reason: "there is no rocgdb, and no ROCm option or variable was given".into(),
            },
        }
    }

    fn compiler(&self, options: &TargetOptions, cache: &Cache) -> Result<Compiler> {
        let installation = Installation::find(options)?;
        let compiler = compiler::find(&installation, options, cache)?;
        let mut architectures = named_architectures(options)?;
        if architectures.is_empty() && options.rocm.emulate.is_some() {
            return Ok(self.open(options, cache)?.compiler);
        }
        if architectures.is_empty() {
            let lister = build_lister(&compiler, &[], options, cache)?;
            let environment = installation.running_environment(options);
            let survey = GpuSurvey::of_machine(&lister, &environment, options);
            if let Some(why) = survey.why_none() {
                return Err(Error::Setup(format!(
                    "{why}\nTo build without a GPU, pass --offload-arch."
                )));
            }
            architectures = survey.architectures();
        }
        Ok(compiler::building_for(&compiler, architectures))
    }

    fn without_gpu(&self, options: &TargetOptions) -> TargetOptions {
        options.building_for(ANY_ARCHITECTURE)
    }

    fn debugger(
        &self,
        options: &TargetOptions,
        cache: &Cache,
    ) -> Result<(DebuggerTool, Environment)> {
        options.refuse_foreign_flags(self)?;
        start_debugger(&Installation::find(options)?, options, cache)
    }

    fn open(&self, options: &TargetOptions, cache: &Cache) -> Result<Target> {
        options.refuse_foreign_flags(self)?;
        let installation = Installation::find(options)?;
        let named = named_architectures(options)?;
        let (debugger, mut environment) = start_debugger(&installation, options, cache)?;
        let compiler = compiler::find(&installation, options, cache)?;
        let launcher = match &options.rocm.emulate {
            Some(name) => {
                // mirage loads the emulator through the search path.
                installation.offer_libraries(&mut environment);
                environment = gpus::without_selection(&environment);
                Some(emulator::find(name, &installation, &environment, options)?)
            }
            None => None,
        };
        let lister = build_lister(&compiler, &named, options, cache)?;
        let mut survey = match &launcher {
            Some(emulator) => GpuSurvey::of_emulator(emulator, &lister, &environment, options)?,
            None => GpuSurvey::of_machine(&lister, &environment, options),
        };
        let environment = gpus::without_hip_variables(&environment);
        survey.leave_out(|device| objection(device, &named, &debugger));
        // The driver describes this machine's own GPUs, and not those of a launcher.
        let nodes = match launcher {
            Some(_) => Vec::new(),
            None => KfdNode::all(),
        };
        survey.leave_out(|device| nodes.iter().find_map(|node| node.objection(device)));
        let emulator_name = match &launcher {
            Some(launcher) => Some(emulator::name(launcher, &environment, options)),
            None => emulator::around_this_process(),
        };

        let mut notes = installation.notes;
        let mut support = GpuSupport::default();
        if launcher.is_none() && survey.why_none().is_none() {
            let pool = survey.pool(options)?;
            match debugger::meet_gpus(&debugger, &lister, &pool, &environment, options, cache) {
                Ok(found) => support = found,
                // A broken debugger must fail the cases, and not pass for a machine with no GPU.
                Err(error) => notes.push(format!(
                    "The debugger did not say which GPUs it supports: {error}"
                )),
            }
        }
        survey.leave_out(|device| support.objection(device, &nodes));
        let pool = DevicePool {
            contended: launcher.is_none(),
            refuses_precise_memory: support.refuses_precise_memory,
            emulator: emulator_name,
            ..survey.pool(options)?
        };
        notes.extend(notes_on(&pool, &survey));
        if debugger.is_upstream {
            notes
                .push("This GDB has waves but no lanes, so checks of lanes are UNSUPPORTED".into());
        }
        let architectures = match (named.is_empty(), pool.devices.is_empty()) {
            (false, _) => named,
            (true, false) => survey.architectures(),
            (true, true) => vec![ANY_ARCHITECTURE.into()],
        };
        Ok(Target {
            compiler: compiler::building_for(&compiler, architectures),
            debugger,
            environment: environment.with_sanitizer_files(),
            pool,
            launcher,
            notes,
            replay: None,
        })
    }

    fn open_for_host(&self, options: &TargetOptions, cache: &Cache) -> Result<Target> {
        options.refuse_foreign_flags(self)?;
        let installation = Installation::find(options)?;
        let (debugger, environment) = start_debugger(&installation, options, cache)?;
        Ok(Target {
            compiler: Compiler {
                target: self.name().into(),
                ..Compiler::default()
            },
            debugger,
            environment: environment.with_sanitizer_files(),
            pool: DevicePool {
                why_empty: Some("no GPU in a run of host tests".into()),
                ..DevicePool::new("ROCR_VISIBLE_DEVICES", Vec::new(), options.lock_folder()?)
            },
            launcher: None,
            notes: installation.notes,
            replay: None,
        })
    }

    fn lacks(&self, target: &Target, need: TargetNeed) -> Option<String> {
        needs::lacks(target, need)
    }

    fn testsuite(&self, options: &TargetOptions) -> Result<Option<PathBuf>> {
        let tree = Installation::find(options)?.tree;
        let folder = tree.map(|tree| tree.root.join("tests/rocgdb/gdb/testsuite"));
        Ok(folder.filter(|folder| folder.is_dir()))
    }

    fn dialect(&self) -> Box<dyn Dialect> {
        Box::new(dialect::Rocgdb)
    }
}

/// The debugger, and the environment of all that runs. An inferred tree's libraries join that
/// environment only if the debugger cannot start without them.
fn start_debugger(
    installation: &Installation,
    options: &TargetOptions,
    cache: &Cache,
) -> Result<(DebuggerTool, Environment)> {
    let mut environment = installation.running_environment(options);
    let mut found = debugger::find(installation, &environment, options, cache);
    if found.is_err() && installation.offer_libraries(&mut environment) {
        found = debugger::find(installation, &environment, options, cache);
    }
    let found = found?;
    debugger::refuse_if_unfit(&found)?;
    Ok((found, environment))
}

fn build_lister(
    compiler: &Compiler,
    named: &[String],
    options: &TargetOptions,
    cache: &Cache,
) -> Result<PathBuf> {
    let architecture = named.first().map_or(ANY_ARCHITECTURE, String::as_str);
    let mut compiler = compiler::building_for(compiler, vec![architecture.into()]);
    // It has no device code, and the headers for that would take most of its build's time.
    let host_code_alone = ["--cuda-host-only", "-nohipwrapperinc"];
    compiler.flags.extend(host_code_alone.map(String::from));
    lister::build(&compiler, options, cache)
}

/// Why no case could pass on `device`.
fn objection(device: &Device, named: &[String], debugger: &DebuggerTool) -> Option<String> {
    if !named.is_empty() && !named.iter().any(|name| architecture::runs_on(name, device)) {
        return Some(format!("the programs are built for {}", named.join(", ")));
    }
    debugger::omits_architecture(debugger, &device.architecture)
        .then(|| debugger::UNSUPPORTED.into())
}

fn notes_on(pool: &DevicePool, survey: &GpuSurvey) -> Vec<String> {
    if let Some(why) = &pool.why_empty {
        return vec![format!(
            "Only cases that need no GPU can run, since there is {why}"
        )];
    }
    let mut notes = survey.left_out.clone();
    if let Some(processor) = &pool.serializing_gpu
        && pool.devices.len() > 1
    {
        notes.push(format!(
            "Cases debug one at a time, since a machine with a {processor} allows no more"
        ));
    }
    notes
}

fn named_architectures(options: &TargetOptions) -> Result<Vec<String>> {
    let mut names = options.offload_arch.clone();
    if let Some(emulated) = &options.rocm.emulate
        && let Some((_, processor)) = emulator::usual_profile(emulated)
    {
        if names.is_empty() {
            names.push(processor.into());
        } else if !names
            .iter()
            .any(|name| architecture::covers(name, processor))
        {
            return Err(Error::Setup(format!(
                "--emulate {emulated} runs {processor} code, and --offload-arch asks for {}",
                names.join(", ")
            )));
        }
    }
    if names.is_empty()
        && let Some(list) = variable("HCC_AMDGPU_TARGET")
    {
        let listed = list.split(',').map(str::trim);
        names.extend(listed.filter(|name| !name.is_empty()).map(String::from));
    }
    for name in &names {
        architecture::check_name(name)?;
    }
    Ok(names)
}
