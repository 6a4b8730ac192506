//! Finds a ROCm tree, and sets up the environment that its tools run in.

use std::path::{Path, PathBuf};

use crate::targets::{Environment, TargetOptions};
use crate::{Error, Result, files};

const ROOT_VARIABLES: [&str; 2] = ["ROCM_PATH", "OUTPUT_ARTIFACTS_DIR"];
const OTHER_VARIABLES: [&str; 2] = ["HIP_COMPILER_FOR_TARGET", "HCC_AMDGPU_TARGET"];
/// Variables that configure the runtime. Those that only make it talk are left out.
const RUNTIME_PREFIXES: &[&str] = &[
    "ROCR_VISIBLE_DEVICES",
    "HSA_",
    "HIP_",
    "GPU_MAX_",
    "ROCSHMEM_",
    "MIRAGE_",
    "XDG_RUNTIME_DIR",
];
const SANITIZERS: [&str; 6] = ["A", "T", "UB", "M", "L", "HWA"];

pub(super) struct Installation {
    /// `None` where the tools are on `PATH` alone, as Debian's are.
    pub root: Option<PathBuf>,
    /// Whether the user named the root.
    pub is_named: bool,
    pub environment: Environment,
}

/// An empty variable counts as unset.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// What shows that the user means ROCm.
pub(super) fn sign_of_rocm(options: &TargetOptions) -> Option<String> {
    let flags = ["--rocm-path", "--gdb", "--offload-arch", "--emulate"];
    let flag = flags
        .iter()
        .find(|flag| options.has(flag))
        .map(|flag| format!("{flag} was given"));
    let mut variables = ROOT_VARIABLES.iter().chain(&OTHER_VARIABLES);
    flag.or_else(|| {
        variables
            .find(|name| variable(name).is_some())
            .map(|name| format!("{name} is set"))
    })
    .or_else(|| Some(format!("{} was found", installed_debugger()?.display())))
}

/// In the tree that holds this binary, on `PATH`, or in the usual place.
fn installed_debugger() -> Option<PathBuf> {
    let here = std::env::current_exe().unwrap_or_default();
    let mut trees = here.ancestors().filter(|tree| tree.parent().is_some());
    let beside = trees.find_map(|tree| Some(tree.join("bin/rocgdb")).filter(|file| file.exists()));
    let usual = || {
        Some(PathBuf::from("/opt/rocm/bin/rocgdb")).filter(|file| file.symlink_metadata().is_ok())
    };
    beside
        .or_else(|| which::which("rocgdb").ok())
        .or_else(usual)
}

fn tree_of(debugger: &Path) -> Option<PathBuf> {
    let tree = debugger.canonicalize().ok()?.parent()?.parent()?.to_owned();
    ["llvm/bin", "lib/llvm/bin"]
        .iter()
        .any(|folder| tree.join(folder).is_dir())
        .then_some(tree)
}

impl Installation {
    pub fn find(options: &TargetOptions) -> Result<Self> {
        let from_variable = || {
            ROOT_VARIABLES
                .iter()
                .find_map(|name| Some((*name, variable(name)?.into())))
        };
        let named = options
            .rocm_path
            .clone()
            .map(|path| ("--rocm-path", path))
            .or_else(from_variable);
        let root = match &named {
            Some((_, path)) if path.is_dir() => Some(files::absolute(path)?),
            Some((origin, path)) => {
                return Err(Error::Setup(format!(
                    "{origin} names {}, which is not a folder",
                    path.display()
                )));
            }
            None => (options
                .gdb
                .iter()
                .cloned()
                .chain(installed_debugger())
                .find_map(|gdb| tree_of(&gdb)))
            .or_else(|| Some(PathBuf::from("/opt/rocm")).filter(|usual| usual.is_dir())),
        };

        let mut environment = Environment::scrubbed(RUNTIME_PREFIXES);
        environment.set("CCACHE_DISABLE", "1");
        if let Some(home) = variable("pythonLocation") {
            environment.set("PYTHONHOME", home);
        }
        for sanitizer in SANITIZERS {
            let name = format!("{sanitizer}SAN_OPTIONS");
            let leaks = if sanitizer == "A" {
                ":detect_leaks=0"
            } else {
                ""
            };
            // A later setting wins, and a report in a file stays out of the transcript.
            let theirs = variable(&name)
                .map(|theirs| format!(":{theirs}"))
                .unwrap_or_default();
            environment.set(
                &name,
                format!("halt_on_error=0:log_path=sanitizer{leaks}{theirs}"),
            );
        }
        if let Some(root) = &root {
            environment.set("ROCM_PATH", root.to_string_lossy());
            environment.prepend(
                "PATH",
                ["bin", "llvm/bin", "lib/llvm/bin"].map(|folder| root.join(folder)),
            );
            let mut libraries = ["lib", "llvm/lib", "lib/llvm/lib"]
                .map(|folder| root.join(folder))
                .to_vec();
            libraries.extend(folders_of_triples(&root.join("lib/llvm/lib")));
            environment.prepend("LD_LIBRARY_PATH", libraries);
        }
        Ok(Self {
            root,
            is_named: named.is_some(),
            environment,
        })
    }
}

/// Such as `x86_64-unknown-linux-gnu`, which holds the compiler's own runtime libraries.
fn folders_of_triples(libraries: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(libraries).into_iter().flatten().flatten();
    let is_host_triple =
        |name: &str| name.starts_with(std::env::consts::ARCH) && name.contains("-linux-");
    entries
        .filter(|entry| is_host_triple(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect()
}
