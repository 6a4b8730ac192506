//! `cuda`: the same HIP programs on an NVIDIA GPU, built with nvcc, under cuda-gdb.

mod dialect;

use std::path::{Path, PathBuf};

use include_dir::{Dir, include_dir};

use super::{
    Backend, Claim, Compiler, Device, DevicePool, Environment, Target, TargetOptions, tools,
};
use crate::compile::{BuildJob, BuildRequest, Cache};
use crate::debugger::Dialect;
use crate::{Error, Need, Result};

static HEADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/targets/cuda/files");

const VISIBLE: &str = "CUDA_VISIBLE_DEVICES";

pub(crate) struct Cuda;

fn environment() -> Environment {
    let mut environment = Environment::scrubbed(&[
        VISIBLE,
        "CUDA_DEVICE_ORDER",
        "CUDA_GDB_BINARIES",
        "NVCC_CCBIN",
    ]);
    let home = ["CUDA_HOME", "CUDA_PATH"]
        .into_iter()
        .find_map(std::env::var_os)
        .map(PathBuf::from);
    let unlisted = Some("/usr/local/cuda".into()).filter(|_| environment.find("nvcc").is_none());
    environment.prepend("PATH", home.or(unlisted).map(|toolkit| toolkit.join("bin")));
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
    fn nvcc(&self, cache: &Cache) -> Result<Compiler> {
        let environment = environment();
        let program = find(&environment, "nvcc")?;
        let mut identity = tools::compiler_identity(&program, &environment, cache)?;
        if let Some(host) = environment.find(environment.get("NVCC_CCBIN").unwrap_or("g++")) {
            identity += &tools::compiler_identity(&host, &environment, cache)?;
        }
        let flags = vec![
            "-std=c++17".into(),
            format!("-I{}", cache.unpack("include", &HEADERS)?.display()),
        ];
        Ok(Compiler {
            target: self.name().into(),
            program,
            flags,
            identity,
            environment,
        })
    }

    fn devices(&self, cache: &Cache) -> Result<Vec<Device>> {
        let (environment, lister) = (
            environment(),
            tools::device_lister(&self.nvcc(cache)?, cache)?,
        );
        tools::list_devices(&mut environment.command(lister), environment.get(VISIBLE))
    }

    fn nvcc_for<'a>(
        &self,
        architectures: impl Iterator<Item = &'a str>,
        cache: &Cache,
    ) -> Result<Compiler> {
        let mut compiler = self.nvcc(cache)?;
        for name in architectures.collect::<std::collections::BTreeSet<_>>() {
            let number = name
                .strip_prefix("sm_")
                .filter(|number| number.chars().all(|c| c.is_ascii_alphanumeric()));
            let number = number.ok_or_else(|| {
                Error::Setup(format!(
                    "{name:?} is no NVIDIA architecture; they look like sm_90"
                ))
            })?;
            compiler
                .flags
                .push(format!("--generate-code=arch=compute_{number},code={name}"));
        }
        Ok(compiler)
    }
}

impl Backend for Cuda {
    fn name(&self) -> &'static str {
        "cuda"
    }

    fn claim(&self, _: &TargetOptions, cache: &Cache) -> Claim {
        match find(&environment(), "cuda-gdb").and_then(|_| self.devices(cache)) {
            Ok(_) => Claim {
                chosen: true,
                reason: "there is no ROCgdb, and cuda-gdb has a working GPU".into(),
            },
            Err(error) => Claim {
                chosen: false,
                reason: error.to_string(),
            },
        }
    }

    fn compiler(&self, options: &TargetOptions, cache: &Cache) -> Result<Compiler> {
        if options.offload_arch.is_empty() {
            return self.nvcc_for(
                self.devices(cache)?
                    .iter()
                    .map(|device| &*device.architecture),
                cache,
            );
        }
        self.nvcc_for(options.offload_arch.iter().map(String::as_str), cache)
    }

    fn without_gpu(&self, options: &TargetOptions) -> TargetOptions {
        TargetOptions {
            offload_arch: vec!["sm_90".into()],
            ..options.clone()
        }
    }

    fn open(&self, options: &TargetOptions, cache: &Cache) -> Result<Target> {
        options.refuse(
            "cuda",
            &["--rocm-path", "--emulate", "--wave-size", "--devices"],
        )?;
        let environment = environment();
        let program = match &options.gdb {
            Some(path) => tools::named(&environment, path, "--gdb")?,
            None => find(&environment, "cuda-gdb")?,
        };
        let debugger = tools::debugger(program, &environment, cache)?.tool;
        if !debugger.version.contains("cuda-gdb") {
            return Err(Error::Setup(format!(
                "{} ({}) is not cuda-gdb",
                debugger.program.display(),
                debugger.version
            )));
        }
        let devices = self.devices(cache)?;
        let compiler = match options.offload_arch.is_empty() {
            true => self.nvcc_for(devices.iter().map(|device| &*device.architecture), cache)?,
            false => self.compiler(options, cache)?,
        };
        let pool = DevicePool {
            variable: VISIBLE.into(),
            devices,
            contended: true,
        };
        Ok(Target {
            compiler,
            debugger,
            environment,
            pool,
            emulator: None,
        })
    }

    fn build(&self, compiler: &Compiler, request: &BuildRequest, job: &mut BuildJob) -> Result<()> {
        let command = || {
            let mut command = compiler.command();
            command.args(if request.debug_info {
                &["-g", "-G"][..]
            } else {
                &[]
            });
            command.args(request.relocatable_device_code.then_some("-rdc=true"));
            command
        };
        let compile = |source: &Path| {
            let mut command = command();
            request
                .add_compile_flags(&mut command)
                .args(["-c", "-x", "cu"])
                .arg(source);
            command
        };
        let objects = job.compile_each(&request.sources, compile)?;
        job.run(
            command()
                .args(objects)
                .args(&request.link_flags)
                .arg("-o")
                .arg(job.output.clone()),
        )
        .map(drop)
    }

    fn lacks(&self, _: &Target, need: Need) -> Option<String> {
        let reason = match need {
            Need::RocgdbWording | Need::LanesInMi | Need::HipLanguage | Need::AddressSpaces => {
                "cuda-gdb has commands and wording of its own"
            }
            Need::WaveThreads => {
                "cuda-gdb's warps are not threads, and those at a breakpoint share one stop"
            }
            Need::LockStep => "the lanes of a warp run independently",
            Need::NonStop => "cuda-gdb has no non-stop mode",
            Need::LateCodeLoading => {
                "cuda-gdb puts a kernel's breakpoint on its host stub until the kernel loads"
            }
            Need::AmdIsa | Need::AmdRuntime => "this is not an AMD GPU",
            Need::TrapsWhileStepping => "cuda-gdb steps over a trap without reporting it",
            Need::DeviceWatchpoints => "cuda-gdb has no watchpoints on the device",
            Need::MultiInferior => "cuda-gdb debugs one process",
            _ => return None,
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
