//! `sim`: HIP programs on the CPU, as waves of lanes, under the machine's stock gdb.

mod build;
mod gates;
mod launch_syntax;

use std::path::PathBuf;

use include_dir::{Dir, include_dir};

use super::rocm::dialect::Rocgdb;
use super::{
    Backend, Claim, Compiler, DebuggerTool, Device, DevicePool, Environment, Target, TargetOptions,
    tools,
};
use crate::compile::{BuildJob, BuildRequest, Cache};
use crate::debugger::Dialect;
use crate::{Error, Need, Result};

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/targets/sim/files");

const OLDEST_GDB: u32 = 13;
/// For a case that has devices of its own.
const PRIVATE_DEVICES: u32 = 2;

pub(crate) struct Sim;

fn unpack(cache: &Cache) -> Result<PathBuf> {
    cache.unpack("files", &FILES)
}

impl Backend for Sim {
    fn name(&self) -> &'static str {
        "sim"
    }

    fn claim(&self, _: &TargetOptions, _: &Cache) -> Claim {
        Claim {
            chosen: true,
            reason: "no GPU debugger was found or asked for".into(),
        }
    }

    fn compiler(&self, options: &TargetOptions, cache: &Cache) -> Result<Compiler> {
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            return Err(Error::Setup("sim runs only on Linux x86-64".into()));
        }
        options.refuse("sim", &["--rocm-path", "--offload-arch", "--emulate"])?;
        let environment = Environment::scrubbed(&[]);
        let program = match std::env::var_os("GDBCASES_CXX").filter(|name| !name.is_empty()) {
            Some(name) => tools::named(&environment, name.as_ref(), "GDBCASES_CXX")?,
            None => environment
                .find("g++")
                .or_else(|| environment.find("clang++"))
                .ok_or_else(|| {
                    Error::Setup(
                        "sim needs g++ or clang++; install one with: sudo apt-get install g++"
                            .into(),
                    )
                })?,
        };
        let identity = tools::compiler_identity(&program, &environment, cache)?;
        Ok(Compiler {
            target: self.name().into(),
            identity: format!(
                "{identity}\n{}\n{}",
                unpack(cache)?.display(),
                build::fingerprint()
            ),
            program,
            flags: vec!["-std=gnu++17".into(), "-fdiagnostics-color=never".into()],
            environment,
        })
    }

    fn open(&self, options: &TargetOptions, cache: &Cache) -> Result<Target> {
        let compiler = self.compiler(options, cache)?;
        let wave_size = options.wave_size.unwrap_or(64);
        let mut environment = Environment::scrubbed(&[]);
        environment.set("GDBCASES_SIM_WAVE_SIZE", wave_size.to_string());
        let debugger = debugger(options, &environment, cache)?;

        let all = 0..options.devices.unwrap_or(PRIVATE_DEVICES);
        let devices = all.map(|number| Device {
            id: number.to_string(),
            lock_name: format!("sim-{number}"),
            name: "CPU simulator".into(),
            architecture: "x86-64".into(),
            wave_size,
            host_native_atomics: true,
        });
        let (variable, contended) = ("ROCR_VISIBLE_DEVICES", options.devices.is_some());
        let mut devices: Vec<Device> = devices.collect();
        if contended && let Ok(visible) = std::env::var(variable) {
            devices = tools::narrow(devices, variable, &visible)?;
        }
        let pool = DevicePool {
            variable: variable.into(),
            devices,
            contended,
        };
        Ok(Target {
            compiler,
            debugger,
            environment,
            pool,
            emulator: None,
        })
    }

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

    fn build(&self, compiler: &Compiler, request: &BuildRequest, job: &mut BuildJob) -> Result<()> {
        build::build(compiler, request, job)
    }

    fn lacks(&self, _: &Target, need: Need) -> Option<String> {
        let reason = match need {
            Need::LateCodeLoading => "sim links device code into the executable",
            Need::AmdIsa => "sim runs x86-64 code",
            Need::AmdRuntime => "sim has neither AMD's runtime nor its debug driver",
            Need::AddressSpaces => "sim has one address space",
            Need::HipLanguage => "stock gdb has no hip language",
            Need::LanesInMi => "stock gdb's MI commands and records cannot be given lanes",
            _ => return None,
        };
        Some(reason.into())
    }

    fn dialect(&self) -> Box<dyn Dialect> {
        Box::new(Rocgdb)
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
    let mut debugger = tools::debugger(program, environment, cache)?.tool;
    let name = debugger.program.display();
    if !debugger.has_python {
        return Err(Error::Setup(format!(
            "sim needs a gdb with Python, and {name} has none; {install}"
        )));
    }
    let major = debugger
        .version
        .rsplit(' ')
        .next()
        .and_then(|number| number.split('.').next()?.parse::<u32>().ok());
    if major.is_some_and(|major| major < OLDEST_GDB) {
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
