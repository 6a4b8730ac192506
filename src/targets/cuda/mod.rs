//! `cuda`: the same HIP programs on an NVIDIA GPU, built with nvcc, under cuda-gdb.

mod dialect;

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::{AutoChoice, Backend, TargetOptions, lister, tools};
use crate::compile::{BuildRequest, BuildSteps, NO_ROCSHMEM, deliver_code_object};
use crate::gdb::session::Dialect;
use crate::machine::need::TargetNeed;
use crate::machine::target::DebuggerTool;
use crate::machine::target::{Compiler, Device, DevicePool, Target};
use crate::sys::cache::{BuildJob, Cache};
use crate::sys::environment::Environment;
use crate::sys::error::{Error, Result};

static HEADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/targets/cuda/files");

const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";

pub(crate) struct Cuda;

fn building_environment(options: &TargetOptions) -> Environment {
    with_toolkit(Environment::for_building(
        &["NVCC_CCBIN"],
        &options.pass_env,
    ))
}

fn running_environment(options: &TargetOptions) -> Environment {
    let own = [VISIBLE, "CUDA_DEVICE_ORDER", "CUDA_GDB_BINARIES"];
    with_toolkit(Environment::for_running(&own, &options.pass_env))
}

fn with_toolkit(mut environment: Environment) -> Environment {
    let home = ["CUDA_HOME", "CUDA_PATH"]
        .into_iter()
        .find_map(std::env::var_os)
        .map(PathBuf::from);
    let unlisted = Some("/usr/local/cuda".into()).filter(|_| environment.find("nvcc").is_none());
    if let Some(toolkit) = home.or(unlisted) {
        environment.prepend("PATH", &[toolkit.join("bin")]);
    }
    environment
}

fn find(environment: &Environment, tool: &str) -> Result<PathBuf> {
    environment.find(tool).ok_or_else(|| {
        Error::Setup(format!(
            "there is no {tool}; install NVIDIA's CUDA toolkit, or set CUDA_HOME"
        ))
    })
}

impl Cuda {
    /// With no architecture chosen.
    fn nvcc(&self, options: &TargetOptions, cache: &Cache) -> Result<Compiler> {
        let environment = building_environment(options);
        let program = find(&environment, "nvcc")?;
        let mut identity = tools::compiler_identity(&program, &environment, options, cache)?;
        let mut host_program = environment.find(environment.get("NVCC_CCBIN").unwrap_or("g++"));
        if let Some(host) = &host_program {
            identity += &tools::compiler_identity(host, &environment, options, cache)?;
        }
        // The steps can change while the package's version stays.
        identity += &blake3::hash(include_bytes!("mod.rs")).to_hex();
        if options.cxx().is_some() {
            host_program = Some(tools::host_compiler(options, &environment)?);
        }
        let flags = vec![
            "-std=c++17".into(),
            format!("-I{}", cache.unpack("include", &HEADERS)?.display()),
        ];
        Ok(Compiler {
            target: self.name().into(),
            program,
            host_program,
            flags,
            architectures: Vec::new(),
            identity,
            environment,
        })
    }

    fn devices(&self, options: &TargetOptions, cache: &Cache) -> Result<Vec<Device>> {
        let environment = running_environment(options);
        let program = lister::build(&self.nvcc(options, cache)?, options, cache)?;
        let mut command = environment.command(program);
        let gpus = lister::list(&mut command, environment.get(VISIBLE), options)?;
        Ok(gpus.into_iter().map(|gpu| gpu.device).collect())
    }

    fn nvcc_for<'a>(
        &self,
        architectures: impl Iterator<Item = &'a str>,
        options: &TargetOptions,
        cache: &Cache,
    ) -> Result<Compiler> {
        let mut compiler = self.nvcc(options, cache)?;
        for name in architectures.collect::<std::collections::BTreeSet<_>>() {
            let number = name
                .strip_prefix("sm_")
                .filter(|number| number.chars().all(|c| c.is_ascii_alphanumeric()));
            let number = number.ok_or_else(|| {
                Error::Setup(format!(
                    "{name:?} is no NVIDIA architecture; they look like sm_90"
                ))
            })?;
            compiler.architectures.push(name.into());
            compiler
                .flags
                .push(format!("--generate-code=arch=compute_{number},code={name}"));
        }
        Ok(compiler)
    }
}

/// nvcc refuses the host compiler's flags, unless told whose they are.
fn spelled_for_nvcc(flags: &[String]) -> Vec<String> {
    const HOST_FLAGS: [&str; 4] = ["-pthread", "-fPIE", "-pie", "-no-pie"];
    let spell = |flag: &String| match flag.strip_prefix("-Wl,") {
        Some(for_linker) => format!("-Xlinker={for_linker}"),
        None if HOST_FLAGS.contains(&flag.as_str()) => format!("-Xcompiler={flag}"),
        None => flag.clone(),
    };
    flags.iter().map(spell).collect()
}

impl BuildSteps for Cuda {
    fn build(&self, compiler: &Compiler, request: &BuildRequest, job: &mut BuildJob) -> Result<()> {
        let command = || {
            let mut command = compiler.command();
            command.args(if request.debug_info {
                &["-g", "-G"][..]
            } else {
                &[]
            });
            command.args(request.relocatable_device_code.then_some("-rdc=true"));
            command.args(request.defines.iter().map(|define| format!("-D{define}")));
            command.args(spelled_for_nvcc(&request.flags));
            command
        };
        let compile = |source: &Path| {
            let mut command = command();
            if request.code_object {
                // Like HIP's, the bundle then holds a plain ELF file.
                command.args(["-fatbin", "--no-compress"]);
            } else {
                command.arg("-c");
            }
            command.args(["-x", "cu"]).arg(source);
            command
        };
        let objects = job.compile_each(&request.sources, compile)?;
        if request.code_object {
            return deliver_code_object(&objects, job);
        }
        job.run(
            command()
                .args(objects)
                .args(spelled_for_nvcc(&request.link_flags))
                .arg("-o")
                .arg(job.output.clone()),
        )
        .map(drop)
    }
}

impl Backend for Cuda {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn claim(&self, options: &TargetOptions, cache: &Cache) -> AutoChoice {
        match find(&running_environment(options), "cuda-gdb")
            .and_then(|_| self.devices(options, cache))
        {
            Ok(_) => AutoChoice {
                chosen: true,
                reason: "there is no ROCgdb, and cuda-gdb has a working GPU".into(),
            },
            Err(error) => AutoChoice {
                chosen: false,
                reason: error.to_string(),
            },
        }
    }

    fn compiler(&self, options: &TargetOptions, cache: &Cache) -> Result<Compiler> {
        if options.offload_arch.is_empty() {
            return self.nvcc_for(
                self.devices(options, cache)?
                    .iter()
                    .map(|device| &*device.architecture),
                options,
                cache,
            );
        }
        self.nvcc_for(
            options.offload_arch.iter().map(String::as_str),
            options,
            cache,
        )
    }

    fn without_gpu(&self, options: &TargetOptions) -> TargetOptions {
        options.building_for("sm_90")
    }

    fn debugger(
        &self,
        options: &TargetOptions,
        cache: &Cache,
    ) -> Result<(DebuggerTool, Environment)> {
        options.refuse_foreign_flags(self)?;
        let environment = running_environment(options);
        let program = match &options.gdb {
            Some(path) => tools::named(&environment, path, "--gdb")?,
            None => find(&environment, "cuda-gdb")?,
        };
        let debugger = tools::debugger(program, &[], &environment, options, cache)?;
        if !debugger.version.contains("cuda-gdb") {
            return Err(Error::Setup(format!(
                "{} ({}) is not cuda-gdb",
                debugger.program.display(),
                debugger.version
            )));
        }
        Ok((debugger, environment))
    }

    fn open(&self, options: &TargetOptions, cache: &Cache) -> Result<Target> {
        let (debugger, environment) = self.debugger(options, cache)?;

        let devices = self.devices(options, cache)?;
        let compiler = match options.offload_arch.is_empty() {
            true => self.nvcc_for(
                devices.iter().map(|device| &*device.architecture),
                options,
                cache,
            )?,
            false => self.compiler(options, cache)?,
        };
        Ok(Target {
            compiler,
            debugger,
            environment: environment.with_sanitizer_files(),
            pool: DevicePool::new(VISIBLE, devices, options.lock_folder()?),
            launcher: None,
            notes: Vec::new(),
            replay: None,
        })
    }

    #[deny(clippy::wildcard_enum_match_arm)]
    fn lacks(&self, _: &Target, need: TargetNeed) -> Option<String> {
        let reason = match need {
            TargetNeed::RocgdbWording
            | TargetNeed::LanesInMi
            | TargetNeed::HipLanguage
            | TargetNeed::AddressSpaces => "cuda-gdb has commands and wording of its own",
            TargetNeed::WaveThreads => {
                "cuda-gdb's warps are not threads, and those at a breakpoint share one stop"
            }
            TargetNeed::LockStep => "the lanes of a warp run independently",
            TargetNeed::NonStop => "cuda-gdb has no non-stop mode",
            TargetNeed::LateCodeLoading => {
                "cuda-gdb puts a kernel's breakpoint on its host stub until the kernel loads"
            }
            TargetNeed::AmdIsa | TargetNeed::AmdRuntime => "this is not an AMD GPU",
            TargetNeed::TrapsWhileStepping => "cuda-gdb steps over a trap without reporting it",
            TargetNeed::DeviceWatchpoints => "cuda-gdb has no watchpoints on the device",
            TargetNeed::MultiInferior => "cuda-gdb debugs one process",
            TargetNeed::WaveNames => "cuda-gdb's warps have no names",
            TargetNeed::AmdgpuSettings | TargetNeed::PreciseMemory => {
                "cuda-gdb has no amdgpu settings"
            }
            TargetNeed::RocShmem => NO_ROCSHMEM,
            TargetNeed::PeerAccess => "access between NVIDIA GPUs is not mapped to HIP's calls",
            TargetNeed::SharedDevice
            | TargetNeed::GpuCode
            | TargetNeed::CooperativeLaunch
            | TargetNeed::Lanes
            | TargetNeed::RepeatedStopRequests => return None,
        };
        Some(reason.into())
    }

    fn dialect(&self) -> Box<dyn Dialect> {
        Box::new(dialect::CudaGdb::default())
    }

    fn snapshot_suffix(&self) -> Option<&'static str> {
        Some("cuda")
    }
}
