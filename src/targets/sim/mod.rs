//! `sim`: HIP programs on the CPU, as waves of lanes, under the machine's stock gdb.

mod build;
mod gates;
mod launch_syntax;
mod missing;

use std::path::PathBuf;

use include_dir::{Dir, include_dir};

use super::options::meaningless_flag;
use super::rocm::dialect::Rocgdb;
use super::{AutoChoice, Backend, TargetOptions, tools};
use crate::compile::{BuildRequest, BuildSteps, NO_ROCSHMEM};
use crate::gdb::session::Dialect;
use crate::machine::facts::Version;
use crate::machine::need::{Need, TargetNeed};
use crate::machine::target::{Compiler, DebuggerTool, Device, DevicePool, Target};
use crate::sys::cache::{BuildJob, Cache};
use crate::sys::environment::Environment;
use crate::sys::error::{Error, Result};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/targets/sim/files");

const OLDEST_GDB: u32 = 13;
/// For a case that has devices of its own.
const PRIVATE_DEVICES: u32 = 2;
const NO_GPU_CODE: &str = "sim runs kernels as host code, with no GPU vendor's runtime";
const WAVE_SIZE_VARIABLE: &str = "GDBCASES_SIM_WAVE_SIZE";

pub(crate) struct Sim;

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct SimFlags {
    /// Lanes in a wave of `sim` [default: 64]
    #[arg(long, env = "GDBCASES_WAVE_SIZE", value_name = "32|64", value_parser = wave_size)]
    wave_size: Option<u32>,

    /// Give `sim` this many GPUs in all, leased as real ones are [default: each case has its own]
    #[arg(long, env = "GDBCASES_DEVICES", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=64))]
    devices: Option<u32>,
}

fn wave_size(text: &str) -> Result<u32, &'static str> {
    text.parse()
        .ok()
        .filter(|size| [32, 64].contains(size))
        .ok_or("a wave has 32 or 64 lanes")
}

fn unpack(cache: &Cache) -> Result<PathBuf> {
    cache.unpack("files", &FILES)
}

impl BuildSteps for Sim {
    fn check_flags(&self, flags: &[String]) -> Result<()> {
        match flags
            .iter()
            .find(|flag| flag.starts_with("-O") && *flag != "-O0")
        {
            Some(flag) => Err(Error::Setup(format!(
                "sim cannot run optimised code ({flag}): its lanes and frames would be wrong"
            ))),
            None => Ok(()),
        }
    }

    fn cannot_build_for(&self, need: Need) -> Option<&'static str> {
        matches!(need, Need::GpuCode | Need::AmdIsa | Need::AmdRuntime).then_some(NO_GPU_CODE)
    }

    fn build(&self, compiler: &Compiler, request: &BuildRequest, job: &mut BuildJob) -> Result<()> {
        if request.code_object {
            return Err(Error::Unsupported(NO_GPU_CODE.into()));
        }
        build::build(compiler, request, job)
    }
}

impl Backend for Sim {
    fn name(&self) -> &'static str {
        "sim"
    }

    fn given_flag(&self, options: &TargetOptions) -> Option<&'static str> {
        let SimFlags { wave_size, devices } = options.sim;
        wave_size
            .map(|_| "--wave-size")
            .or(devices.map(|_| "--devices"))
    }

    fn claim(&self, _: &TargetOptions, _: &Cache) -> AutoChoice {
        AutoChoice {
            chosen: true,
            reason: "no GPU debugger was found or asked for".into(),
        }
    }

    fn compiler(&self, options: &TargetOptions, cache: &Cache) -> Result<Compiler> {
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            return Err(Error::Setup("sim runs only on Linux x86-64".into()));
        }
        options.refuse_foreign_flags(self)?;
        if !options.offload_arch.is_empty() {
            return Err(meaningless_flag("--offload-arch", self));
        }
        let environment = Environment::for_building(&[], &options.pass_env);
        let program = tools::host_compiler(options, &environment)?;
        let identity = tools::compiler_identity(&program, &environment, options, cache)?;
        Ok(Compiler {
            target: self.name().into(),
            identity: format!(
                "{identity}\n{}\n{}",
                unpack(cache)?.display(),
                build::fingerprint()
            ),
            host_program: Some(program.clone()),
            program,
            architectures: Vec::new(),
            flags: vec!["-std=gnu++17".into(), "-fdiagnostics-color=never".into()],
            environment,
        })
    }

    fn debugger(
        &self,
        options: &TargetOptions,
        cache: &Cache,
    ) -> Result<(DebuggerTool, Environment)> {
        options.refuse_foreign_flags(self)?;
        let environment = Environment::for_running(&[], &options.pass_env);
        Ok((debugger(options, &environment, cache)?, environment))
    }

    fn open(&self, options: &TargetOptions, cache: &Cache) -> Result<Target> {
        let compiler = self.compiler(options, cache)?;
        let flags = &options.sim;
        let wave_size = flags.wave_size.unwrap_or(64);
        let (debugger, mut environment) = self.debugger(options, cache)?;
        environment.set(WAVE_SIZE_VARIABLE, wave_size.to_string());

        let all = 0..flags.devices.unwrap_or(PRIVATE_DEVICES);
        let devices = all.map(|number| Device {
            id: number.to_string(),
            lock_name: format!("sim-{number}"),
            name: "CPU simulator".into(),
            architecture: "x86-64".into(),
            features: Vec::new(),
            wave_size,
            host_native_atomics: true,
        });
        let variable = "ROCR_VISIBLE_DEVICES";
        let contended = flags.devices.is_some();
        let mut devices: Vec<Device> = devices.collect();
        if contended && let Ok(visible) = std::env::var(variable) {
            devices = tools::narrow(devices, variable, &visible)?;
        }
        let pool = DevicePool {
            contended,
            ..DevicePool::new(variable, devices, options.lock_folder()?)
        };
        Ok(Target {
            compiler,
            debugger,
            environment: environment.with_sanitizer_files(),
            pool,
            launcher: None,
            notes: Vec::new(),
            replay: None,
        })
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn lacks(&self, target: &Target, need: TargetNeed) -> Option<String> {
        let reason = match need {
            TargetNeed::LateCodeLoading => "sim links device code into the executable",
            TargetNeed::GpuCode => NO_GPU_CODE,
            TargetNeed::PeerAccess if target.pool.devices.len() < 2 => "needs several GPUs",
            TargetNeed::AmdIsa => "sim runs x86-64 code",
            TargetNeed::AmdRuntime => "sim has neither AMD's runtime nor its debug driver",
            TargetNeed::AddressSpaces => "sim has one address space",
            TargetNeed::HipLanguage => "stock gdb has no hip language",
            TargetNeed::LanesInMi => "stock gdb's MI commands and records cannot be given lanes",
            TargetNeed::AmdgpuSettings | TargetNeed::PreciseMemory => {
                "sim's gdb has no amdgpu settings"
            }
            TargetNeed::RocShmem => NO_ROCSHMEM,
            TargetNeed::RocgdbWording
            | TargetNeed::Lanes
            | TargetNeed::WaveNames
            | TargetNeed::RepeatedStopRequests
            | TargetNeed::WaveThreads
            | TargetNeed::LockStep
            | TargetNeed::NonStop
            | TargetNeed::TrapsWhileStepping
            | TargetNeed::DeviceWatchpoints
            | TargetNeed::MultiInferior
            | TargetNeed::SharedDevice
            | TargetNeed::PeerAccess
            | TargetNeed::CooperativeLaunch => return None,
        };
        Some(reason.into())
    }

    fn dialect(&self) -> Box<dyn Dialect> {
        Box::new(Rocgdb)
    }

    fn at_other_wave_size(&self, target: &Target) -> Option<Target> {
        let size = match target.pool.typical().wave_size {
            64 => 32,
            _ => 64,
        };
        let mut other = target.clone();
        other.environment.set(WAVE_SIZE_VARIABLE, size.to_string());
        for device in &mut other.pool.devices {
            device.wave_size = size;
        }
        Some(other)
    }

    fn is_simulated(&self) -> bool {
        true
    }
}

fn debugger(
    options: &TargetOptions,
    environment: &Environment,
    cache: &Cache,
) -> Result<DebuggerTool> {
    let install = "install it with: sudo apt-get install gdb";
    let program = match &options.gdb {
        Some(path) => tools::named(environment, path, "--gdb")?,
        None => environment
            .find("gdb")
            .ok_or_else(|| Error::Setup(format!("sim needs gdb; {install}")))?,
    };
    let mut debugger = tools::debugger(program, &[], environment, options, cache)?;
    let name = debugger.program.display();
    if !debugger.has_python {
        return Err(Error::Setup(format!(
            "sim needs a gdb with Python, and {name} has none; {install}"
        )));
    }
    if Version::in_line(&debugger.version).is_some_and(|version| version.major < OLDEST_GDB) {
        return Err(Error::Setup(format!(
            "sim needs gdb {OLDEST_GDB} or later, and {name} is {}",
            debugger.version
        )));
    }
    let script = unpack(cache)?.join("gdb/start.py");
    // Reading the C library's debug information would double the time of a short case.
    let settings = ["-iex", "set debug-file-directory", "-ix"];
    debugger.arguments.extend(
        settings
            .map(String::from)
            .into_iter()
            .chain([script.to_string_lossy().into()]),
    );
    Ok(debugger)
}
