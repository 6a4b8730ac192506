//! `rocm`: ROCgdb on an AMD GPU, or on AMD's emulator.

pub(crate) mod dialect;
mod emulator;
mod installation;

use std::path::{Path, PathBuf};

use self::installation::{Installation, variable};
use super::{
    Backend, Claim, Compiler, DebuggerTool, Device, DevicePool, Emulator, Environment, Target,
    TargetOptions, tools,
};
use crate::compile::{BuildJob, BuildRequest, Cache};
use crate::debugger::Dialect;
use crate::error::IoContext;
use crate::{Error, Need, Result};

const VISIBLE: &str = "ROCR_VISIBLE_DEVICES";
/// Keeps registers where the debugger can unwind them. Older compilers lack it.
const SPILL_FLAG: &str = "-mllvm=-amdgpu-spill-cfi-saved-regs";
const ONE_DEBUGGED_PROCESS: &[&str] = &[
    "gfx900", "gfx906", "gfx908", "gfx1010", "gfx1011", "gfx1012", "gfx1030", "gfx1031", "gfx1032",
];

pub(crate) struct Rocm;

impl Backend for Rocm {
    fn name(&self) -> &'static str {
        "rocm"
    }

    fn claim(&self, options: &TargetOptions, _: &Cache) -> Claim {
        match installation::sign_of_rocm(options) {
            Some(reason) => Claim {
                chosen: true,
                reason,
            },
            None => Claim {
                chosen: false,
                reason: "there is no rocgdb, and no ROCm option or variable was given".into(),
            },
        }
    }

    fn compiler(&self, options: &TargetOptions, cache: &Cache) -> Result<Compiler> {
        let installation = Installation::find(options)?;
        let mut compiler = find_compiler(&installation, cache)?;
        let mut architectures = named_architectures(options)?;
        if architectures.is_empty() {
            let devices =
                devices(&compiler, &installation.environment, None, cache).map_err(|error| {
                    Error::Setup(format!(
                        "{error}\nTo build without a GPU, pass --offload-arch."
                    ))
                })?;
            architectures = devices
                .into_iter()
                .map(|device| device.architecture)
                .collect();
        }
        add_architectures(&mut compiler, architectures);
        Ok(compiler)
    }

    fn without_gpu(&self, options: &TargetOptions) -> TargetOptions {
        TargetOptions {
            offload_arch: vec!["gfx90a".into()],
            ..options.clone()
        }
    }

    fn open(&self, options: &TargetOptions, cache: &Cache) -> Result<Target> {
        options.refuse("rocm", &["--wave-size", "--devices"])?;
        let installation = Installation::find(options)?;
        let mut architectures = named_architectures(options)?;
        let debugger = find_debugger(options, &installation, cache)?;
        let emulator = options
            .emulate
            .as_deref()
            .map(|name| emulator::find(name, &installation))
            .transpose()?;
        let mut compiler = find_compiler(&installation, cache)?;
        add_architectures(&mut compiler, architectures.clone());
        let mut environment = installation.environment;
        let devices = devices(&compiler, &environment, emulator.as_ref(), cache)?;
        if architectures.is_empty() {
            architectures = devices
                .iter()
                .map(|device| device.architecture.clone())
                .collect();
            add_architectures(&mut compiler, architectures);
        }
        // A lease chooses among the devices that this left.
        environment.0.remove("HIP_VISIBLE_DEVICES");
        let pool = DevicePool {
            variable: VISIBLE.into(),
            devices,
            contended: emulator.is_none(),
        };
        Ok(Target {
            compiler,
            debugger,
            environment,
            pool,
            emulator,
        })
    }

    fn build(&self, compiler: &Compiler, request: &BuildRequest, job: &mut BuildJob) -> Result<()> {
        let command = || {
            let mut command = compiler.command();
            command.args(request.debug_info.then_some("-g"));
            command.args(request.relocatable_device_code.then_some("-fgpu-rdc"));
            // hipcc would optimise. A later -O in the request's flags wins.
            command.arg("-O0");
            command
        };
        let objects = job.compile_each(&request.sources, |source| {
            let mut command = command();
            request
                .add_compile_flags(&mut command)
                .args(["-c", "-x", "hip"])
                .arg(source);
            command
        })?;
        let mut link = command();
        link.args(request.flags.iter().filter(|flag| flag.starts_with("-O")));
        link.args(["--hip-link", "-x", "none"])
            .args(objects)
            .args(&request.link_flags);
        job.run(link.arg("-o").arg(job.output.clone())).map(drop)
    }

    fn lacks(&self, target: &Target, need: Need) -> Option<String> {
        let mut architectures = target
            .pool
            .devices
            .iter()
            .map(|device| device.architecture.as_str());
        let exclusive =
            architectures.find(|architecture| ONE_DEBUGGED_PROCESS.contains(architecture));
        exclusive
            .filter(|_| need == Need::SharedDevice)
            .map(|name| format!("{name} debugs one process at a time"))
    }

    fn dialect(&self) -> Box<dyn Dialect> {
        Box::new(dialect::Rocgdb)
    }
}

fn named_architectures(options: &TargetOptions) -> Result<Vec<String>> {
    let mut names = options.offload_arch.clone();
    if let Some(emulated) = options.emulate.as_deref().filter(|_| names.is_empty()) {
        names.push(emulator::profile(emulated)?.1.into());
    }
    if let Some(list) = variable("HCC_AMDGPU_TARGET").filter(|_| names.is_empty()) {
        names.extend(
            list.split(',')
                .map(|name| name.trim().to_owned())
                .filter(|name| !name.is_empty()),
        );
    }
    // hipcc passes its arguments through a shell.
    let is_name = |name: &str| {
        name.starts_with("gfx")
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || ":+-".contains(c))
    };
    match names.iter().find(|name| !is_name(name)) {
        Some(odd) => Err(Error::Setup(format!(
            "{odd:?} is no AMD GPU architecture; they look like gfx90a"
        ))),
        None => Ok(names),
    }
}

fn add_architectures(compiler: &mut Compiler, mut architectures: Vec<String>) {
    architectures.sort();
    architectures.dedup();
    compiler.flags.extend(
        architectures
            .iter()
            .map(|name| format!("--offload-arch={name}")),
    );
}

fn find_compiler(installation: &Installation, cache: &Cache) -> Result<Compiler> {
    let environment = installation.environment.clone();
    let in_tree = |path: &str| environment.find(installation.root.as_ref()?.join(path));
    let program = match variable("HIP_COMPILER_FOR_TARGET") {
        Some(name) => tools::named(&environment, name.as_ref(), "HIP_COMPILER_FOR_TARGET")?,
        None => ["lib/llvm/bin/amdclang++", "llvm/bin/amdclang++", "bin/amdclang++", "bin/hipcc"]
            .into_iter()
            .find_map(in_tree)
            .or_else(|| environment.find("amdclang++"))
            .or_else(|| environment.find("hipcc"))
            .ok_or_else(|| {
                Error::Setup("there is no amdclang++ or hipcc; pass --rocm-path, or install one with: sudo apt-get install hipcc libamdhip64-dev".into())
            })?,
    };
    let identity = tools::compiler_identity(&program, &environment, cache)?;
    let mut flags = [
        "-std=gnu++17",
        "-Wno-unused-command-line-argument",
        "-fdiagnostics-color=never",
    ]
    .map(String::from)
    .to_vec();
    if cache.probe(&program, &format!("{SPILL_FLAG}{identity}"), || {
        takes_spill_flag(&program, &environment)
    })? {
        flags.push(SPILL_FLAG.into());
    }
    if let Some(root) = installation.root.as_ref().filter(|_| installation.is_named) {
        flags.push(format!("--rocm-path={}", root.display()));
    }
    Ok(Compiler {
        target: "rocm".into(),
        program,
        flags,
        identity,
        environment,
    })
}

fn takes_spill_flag(compiler: &Path, environment: &Environment) -> Result<bool> {
    let folder = tempfile::tempdir().cannot("create a temporary folder")?;
    crate::files::replace(&folder.path().join("empty.cpp"), "")?;
    let mut command = environment.command(compiler);
    command.current_dir(&folder).args([
        SPILL_FLAG,
        "--offload-arch=gfx90a",
        "-nogpulib",
        "-nogpuinc",
    ]);
    Ok(tools::output_of(command.args(["-c", "-x", "hip", "empty.cpp", "-o", "empty.o"])).is_ok())
}

fn find_debugger(
    options: &TargetOptions,
    installation: &Installation,
    cache: &Cache,
) -> Result<DebuggerTool> {
    let environment = &installation.environment;
    let program: PathBuf = match (
        &options.gdb,
        installation.root.as_ref().filter(|_| installation.is_named),
    ) {
        (Some(path), _) => tools::named(environment, path, "--gdb")?,
        (None, Some(root)) => environment.find(root.join("bin/rocgdb")).ok_or_else(|| {
            Error::Setup(format!(
                "{} has no executable bin/rocgdb; pass --gdb",
                root.display()
            ))
        })?,
        (None, None) => environment.find("rocgdb").ok_or_else(|| {
            Error::Setup(
                "there is no rocgdb; pass --rocm-path or --gdb, or install ROCm's rocm-gdb package"
                    .into(),
            )
        })?,
    };
    let found = tools::debugger(program, environment, cache)?;
    if !found.has_lanes {
        let DebuggerTool {
            program, version, ..
        } = found.tool;
        return Err(Error::Setup(format!(
            "{} ({version}) is not ROCgdb: it has no `info lanes`. To run under a stock gdb, pass --target sim.",
            program.display()
        )));
    }
    Ok(found.tool)
}

fn devices(
    compiler: &Compiler,
    environment: &Environment,
    emulator: Option<&Emulator>,
    cache: &Cache,
) -> Result<Vec<Device>> {
    let lister = tools::device_lister(compiler, cache)?;
    let mut command = match emulator {
        Some(emulator) => emulator.command(environment, &lister),
        None => environment.command(&lister),
    };
    let mut devices = tools::list_devices(
        command.env_remove("HIP_VISIBLE_DEVICES"),
        environment.get(VISIBLE),
    )?;
    // The partitions of one card share its place on the bus.
    let places: Vec<String> = devices
        .iter()
        .map(|device| device.lock_name.clone())
        .collect();
    for (index, device) in devices.iter_mut().enumerate() {
        let earlier = places[..index]
            .iter()
            .filter(|place| **place == device.lock_name)
            .count();
        device.lock_name += &format!(".{earlier}");
    }
    match environment.get("HIP_VISIBLE_DEVICES") {
        Some(list) => tools::narrow(devices, "HIP_VISIBLE_DEVICES", list),
        None => Ok(devices),
    }
}
