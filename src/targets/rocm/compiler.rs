//! Finds ROCm's compiler, and builds with it.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::Rocm;
use super::installation::{Installation, TreeOrigin, variable};
use crate::compile::program::Library;
use crate::compile::{BuildRequest, BuildSteps, LibraryFlags, deliver_code_object, mpi};
use crate::machine::target::Compiler;
use crate::sys::cache::{BuildJob, Cache};
use crate::sys::environment::Environment;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::timed_command;
use crate::targets::{TargetOptions, tools};

/// Keeps registers where the debugger can unwind them. Older compilers lack it.
const SPILL_FLAG: &str = "-mllvm=-amdgpu-spill-cfi-saved-regs";
const PLACES_IN_TREE: [&str; 4] = [
    "lib/llvm/bin/amdclang++",
    "llvm/bin/amdclang++",
    "bin/amdclang++",
    "bin/hipcc",
];

impl BuildSteps for Rocm {
    fn library(&self, library: Library, compiler: &Compiler) -> Result<LibraryFlags> {
        match library {
            Library::Mpi => mpi::flags(compiler),
            Library::RocShmem => rocshmem(compiler),
        }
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
        // clang's dependency file holds the host pass's headers alone. Every pass adds to this list.
        let headers = job.scratch.join("headers");
        files::replace(&headers, "")?;
        let compile = |source: &Path| {
            let mut command = command();
            command.env("CC_PRINT_HEADERS", "1");
            command.env("CC_PRINT_HEADERS_FILE", &headers);
            request.add_compile_flags(&mut command);
            command.args(request.code_object.then_some("--cuda-device-only"));
            command.args(["-c", "-x", "hip"]).arg(source);
            command
        };
        let objects = match request.code_object {
            true => compile_device_code(job, &request.sources, compile)?,
            false => job.compile_each(&request.sources, compile)?,
        };
        for line in files::read_text(&headers)?.lines() {
            // It spells a name as in a C string.
            let name = line.replace("\\\"", "\"").replace("\\\\", "\\");
            job.dependencies.insert(name.into());
        }
        if request.code_object {
            return deliver_code_object(&objects, job);
        }
        let mut link = command();
        link.args(&request.flags)
            .args(["--hip-link", "-x", "none"])
            .args(objects)
            .args(&request.link_flags);
        job.run(link.arg("-o").arg(job.output.clone())).map(drop)
    }
}

/// With no host pass and several architectures, clang writes no dependency file.
fn compile_device_code(
    job: &mut BuildJob,
    sources: &[PathBuf],
    compile: impl Fn(&Path) -> Command,
) -> Result<Vec<PathBuf>> {
    let mut objects = Vec::new();
    for (number, source) in sources.iter().enumerate() {
        let object = job.scratch.join(format!("{number}.o"));
        job.run(compile(source).arg("-o").arg(&object))?;
        objects.push(object);
    }
    Ok(objects)
}

pub(super) fn rocshmem(compiler: &Compiler) -> Result<LibraryFlags> {
    let roots = ["ROCSHMEM_ROOT", "ROCM_PATH"].map(|name| compiler.environment.get(name));
    let mut roots = roots.into_iter().flatten();
    let root = roots
        .find(|root| {
            Path::new(root)
                .join("include/rocshmem/rocshmem.hpp")
                .exists()
        })
        .ok_or_else(|| Error::Unsupported("rocSHMEM is not installed".into()))?;
    // It is a static library, so what it uses must be named too.
    let libraries = ["-lrocshmem", "-lhsa-runtime64", "-lnuma"];
    let mut link = vec![format!("-L{root}/lib")];
    link.extend(libraries.map(String::from));
    Ok(LibraryFlags {
        compile: vec![format!("-I{root}/include")],
        link,
    })
}

/// With no architecture chosen.
pub(super) fn find(
    installation: &Installation,
    options: &TargetOptions,
    cache: &Cache,
) -> Result<Compiler> {
    let environment = installation.building_environment(options);
    let program = locate(installation, &environment)?;
    let identity = tools::compiler_identity(&program, &environment, options, cache)?;
    let mut flags = [
        "-std=gnu++17",
        "-Wno-unused-command-line-argument",
        "-fdiagnostics-color=never",
    ]
    .map(String::from)
    .to_vec();
    if takes_spill_flag(&program, &identity, &environment, options, cache)? {
        flags.push(SPILL_FLAG.into());
    }
    match &installation.tree {
        Some(tree) if tree.origin == TreeOrigin::Named => {
            flags.push(format!("--rocm-path={}", tree.root.display()));
        }
        // Its libraries are not on the search path, so the programs must know where they are.
        Some(tree) => {
            let folders = tree.libraries().into_iter();
            flags.extend(folders.map(|folder| format!("-Wl,-rpath,{}", folder.display())));
        }
        None => {}
    }
    // hipcc links the HIP runtime into everything.
    let host_program = match options.cxx() {
        Some(_) => Some(tools::host_compiler(options, &environment)?),
        None if program.ends_with("hipcc") => tools::host_compiler(options, &environment).ok(),
        None => Some(program.clone()),
    };
    // The steps can change while the package's version stays.
    let steps = blake3::hash(include_bytes!("compiler.rs"));
    Ok(Compiler {
        target: "rocm".into(),
        program,
        host_program,
        flags,
        architectures: Vec::new(),
        identity: format!("{identity}\n{steps}"),
        environment,
    })
}

/// `compiler`, building for `architectures`.
pub(super) fn building_for(compiler: &Compiler, mut architectures: Vec<String>) -> Compiler {
    architectures.sort();
    architectures.dedup();
    let mut compiler = compiler.clone();
    for name in architectures {
        compiler.flags.push(format!("--offload-arch={name}"));
        compiler.architectures.push(name);
    }
    compiler
}

fn locate(installation: &Installation, environment: &Environment) -> Result<PathBuf> {
    if let Some(name) = variable("HIP_COMPILER_FOR_TARGET") {
        return tools::named(environment, name.as_ref(), "HIP_COMPILER_FOR_TARGET");
    }
    let mut candidates = Vec::new();
    if let Some(tree) = &installation.tree {
        candidates.extend(PLACES_IN_TREE.map(|place| tree.root.join(place)));
    }
    candidates.extend(["amdclang++".into(), "hipcc".into()]);
    let found = candidates.iter().find_map(|name| environment.find(name));
    found.ok_or_else(|| {
        Error::Setup(
            "there is no amdclang++ or hipcc; pass --rocm-path, or install one with: \
             sudo apt-get install hipcc libamdhip64-dev"
                .into(),
        )
    })
}

fn takes_spill_flag(
    program: &Path,
    identity: &str,
    environment: &Environment,
    options: &TargetOptions,
    cache: &Cache,
) -> Result<bool> {
    let entry = cache.entry("spill-flag", identity, |job| {
        files::replace(&job.scratch.join("empty.cpp"), "")?;
        let mut command = environment.command(program);
        command
            .current_dir(&job.scratch)
            .env("TMPDIR", &job.scratch)
            .args([
                SPILL_FLAG,
                "--offload-arch=gfx90a",
                "-nogpulib",
                "-nogpuinc",
            ])
            .args(["-c", "-x", "hip", "empty.cpp", "-o", "empty.o"]);
        let output = timed_command::run(&mut command, options.probe_limit())?;
        files::replace(&job.output, output.status.success().to_string())
    })?;
    Ok(files::read_text(&entry.path)? == "true")
}
