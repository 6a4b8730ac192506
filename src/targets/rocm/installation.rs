//! Finds the debugger and a ROCm tree, and sets up the environments that their tools run in.

use std::path::{Path, PathBuf};

use super::Rocm;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::timed_command;
use crate::targets::{Backend, TargetOptions, tools};

const USUAL_ROOT: &str = "/opt/rocm";
/// The build under test comes before a value that may be set for the whole machine.
const ROOT_VARIABLES: [&str; 2] = ["OUTPUT_ARTIFACTS_DIR", "ROCM_PATH"];
const OTHER_VARIABLES: [&str; 2] = ["HIP_COMPILER_FOR_TARGET", "HCC_AMDGPU_TARGET"];
const BUILDING_VARIABLES: &[&str] = &["HIP_*", "HIPCC_*", "HSA_PATH", "ROCSHMEM_ROOT"];
/// Those that configure the runtimes, the emulator, a sanitized build or a relocated Python. `AMD_*`
/// as a whole would also take a CI machine's tokens, and write them into the output folder.
const RUNNING_VARIABLES: &[&str] = &[
    "CUDA_VISIBLE_DEVICES",
    "HIP_*",
    "GPU_*",
    "ROC_*",
    "DEBUG_CLR_*",
    "DEBUG_HIP_*",
    "AMD_LOG_*",
    "AMD_SERIALIZE_*",
    "AMD_DIRECT_DISPATCH",
    "AMD_OPT_FLUSH",
    "AMD_CPU_AFFINITY",
    "AMD_OCL_*",
    "AMD_COMGR_*",
    "ROCR_*",
    "HSA_*",
    "HSAKMT_*",
    "ROCSHMEM_*",
    "ROCM_HOME",
    "MIRAGE_*",
    "ROCJITSU_*",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_RUNTIME_DIR",
    "XDG_STATE_HOME",
    "LD_PRELOAD",
    "PYTHONHOME",
    "PYTHONPATH",
];

pub(super) struct Installation {
    /// `None` where the tools are on `PATH` alone, as Debian's are.
    pub tree: Option<RocmTree>,
    /// Building needs none.
    pub debugger: Option<PathBuf>,
    /// What comes first on `PATH`.
    tool_folders: Vec<PathBuf>,
    pub notes: Vec<String>,
}

pub(super) struct RocmTree {
    pub root: PathBuf,
    pub origin: TreeOrigin,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TreeOrigin {
    /// By a flag or a variable.
    Named,
    /// From where the debugger lies, or by default.
    Inferred,
}

/// An empty variable counts as unset.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// What shows that the user means ROCm.
pub(super) fn sign_of_rocm(options: &TargetOptions) -> Option<String> {
    let flag = if options.gdb.is_some() {
        Some("--gdb")
    } else if !options.offload_arch.is_empty() {
        Some("--offload-arch")
    } else {
        Rocm.given_flag(options)
    };
    if let Some(flag) = flag {
        return Some(format!("{flag} was given"));
    }
    let mut variables = ROOT_VARIABLES.iter().chain(&OTHER_VARIABLES);
    if let Some(name) = variables.find(|name| variable(name).is_some()) {
        return Some(format!("{name} is set"));
    }
    Some(format!("{} was found", installed_debugger()?.display()))
}

/// In the tree that holds this binary, on `PATH`, or in the usual place.
fn installed_debugger() -> Option<PathBuf> {
    let here = std::env::current_exe().unwrap_or_default();
    let trees = here.ancestors().filter(|tree| tree.parent().is_some());
    let mut beside = trees.map(|tree| tree.join("bin/rocgdb"));
    let usual = Path::new(USUAL_ROOT).join("bin/rocgdb");
    beside
        .find(|file| file.exists())
        .or_else(|| files::absolute(&which::which("rocgdb").ok()?).ok())
        .or_else(|| usual.symlink_metadata().is_ok().then_some(usual))
}

impl Installation {
    pub fn find(options: &TargetOptions) -> Result<Self> {
        let mut installation = Self {
            tree: None,
            debugger: None,
            tool_folders: Vec::new(),
            notes: Vec::new(),
        };
        if let Some(root) = installation.named_root(options)? {
            installation.adopt(root, TreeOrigin::Named);
        }
        let environment = installation.building_environment(options);
        installation.debugger = match (&options.gdb, &installation.tree) {
            (Some(name), _) => tools::named(&environment, name, "--gdb").ok(),
            (None, Some(tree)) => environment.find(tree.root.join("bin/rocgdb")),
            (None, None) => installed_debugger(),
        };
        if installation.tree.is_none() {
            installation.infer_tree(options);
        }
        Ok(installation)
    }

    fn named_root(&mut self, options: &TargetOptions) -> Result<Option<PathBuf>> {
        let mut variables = ROOT_VARIABLES;
        if options.try_rocm_path {
            variables.reverse();
        }
        let mut named: Vec<(&str, PathBuf)> = Vec::new();
        match options.rocm.rocm_path.clone() {
            Some(path) => named.push(("--rocm-path", path)),
            None => named.extend(
                variables
                    .into_iter()
                    .filter_map(|name| Some((name, variable(name)?.into()))),
            ),
        }
        let Some((origin, path)) = named.first() else {
            return Ok(None);
        };
        if !path.is_dir() {
            return Err(Error::Setup(format!(
                "{origin} names {}, which is not a folder",
                path.display()
            )));
        }
        if let Some((other, _)) = named.iter().find(|(_, other)| other != path) {
            self.notes.push(format!(
                "{origin} chose the ROCm in {}, and {other} is ignored",
                path.display()
            ));
        }
        files::absolute(path).map(Some)
    }

    fn infer_tree(&mut self, options: &TargetOptions) {
        for debugger in [self.debugger.clone(), installed_debugger()]
            .iter()
            .flatten()
        {
            let real = debugger.canonicalize().unwrap_or(debugger.clone());
            let folder = real.parent().unwrap_or(&real);
            // In pip's wheels the debugger is a Python entry point, far from its tree.
            if folder.join("rocm-sdk").is_file() {
                return self.ask_pips_sdk(folder, options);
            }
            let root = folder.parent().unwrap_or(folder);
            if root.join("llvm/bin").is_dir() || root.join("lib/llvm/bin").is_dir() {
                return self.adopt(root.into(), TreeOrigin::Inferred);
            }
        }
        if Path::new(USUAL_ROOT).is_dir() {
            self.adopt(USUAL_ROOT.into(), TreeOrigin::Inferred);
        }
    }

    fn ask_pips_sdk(&mut self, folder: &Path, options: &TargetOptions) {
        let mut command = self
            .running_environment(options)
            .command(folder.join("rocm-sdk"));
        let answer = timed_command::answer(command.args(["path", "--root"]), options.probe_limit());
        let root = answer.and_then(|printed| {
            let mut paths = printed.lines().map(Path::new);
            let root = paths.rfind(|path| path.is_absolute() && path.is_dir());
            let missing = || Error::Setup("rocm-sdk named no folder".into());
            Ok(root.ok_or_else(missing)?.to_owned())
        });
        match root {
            Ok(root) => self.adopt(root, TreeOrigin::Inferred),
            Err(error) => {
                self.tool_folders = vec![folder.into()];
                let folder = folder.display();
                self.notes.push(format!(
                    "Only the tools in {folder} are used, with no ROCm tree: {error}"
                ));
            }
        }
    }

    fn adopt(&mut self, root: PathBuf, origin: TreeOrigin) {
        let folders = ["bin", "llvm/bin", "lib/llvm/bin"];
        self.tool_folders = folders.map(|folder| root.join(folder)).into();
        self.tree = Some(RocmTree { root, origin });
    }

    pub fn building_environment(&self, options: &TargetOptions) -> Environment {
        let mut environment = Environment::for_building(BUILDING_VARIABLES, &options.pass_env);
        environment.remove("HIP_VISIBLE_DEVICES");
        environment.set("CCACHE_DISABLE", "1");
        self.add_tools(&mut environment);
        environment.prepend("LD_LIBRARY_PATH", &self.libraries());
        environment
    }

    /// The search path for libraries beats a debugger's own `RUNPATH`, so the tree must not
    /// displace the `librocm-dbgapi` that a developer's build would load.
    pub fn running_environment(&self, options: &TargetOptions) -> Environment {
        let mut environment = Environment::for_running(RUNNING_VARIABLES, &options.pass_env);
        if let Some(home) = variable("pythonLocation") {
            environment.set("PYTHONHOME", home);
        }
        self.add_tools(&mut environment);
        match self.tree.as_ref().map(|tree| tree.origin) {
            Some(TreeOrigin::Named) if options.gdb.is_none() => {
                environment.prepend("LD_LIBRARY_PATH", &self.libraries());
            }
            Some(TreeOrigin::Named) => environment.append("LD_LIBRARY_PATH", &self.libraries()),
            Some(TreeOrigin::Inferred) | None => {}
        }
        environment
    }

    /// Puts an inferred tree's libraries last on the search path. False if there is no such tree.
    pub fn offer_libraries(&self, environment: &mut Environment) -> bool {
        let tree = self.tree.as_ref();
        let is_inferred = tree.is_some_and(|tree| tree.origin == TreeOrigin::Inferred);
        if is_inferred {
            environment.append("LD_LIBRARY_PATH", &self.libraries());
        }
        is_inferred
    }

    fn add_tools(&self, environment: &mut Environment) {
        environment.prepend("PATH", &self.tool_folders);
        if let Some(tree) = &self.tree {
            environment.set("ROCM_PATH", tree.root.to_string_lossy());
        }
    }

    fn libraries(&self) -> Vec<PathBuf> {
        self.tree.iter().flat_map(RocmTree::libraries).collect()
    }
}

impl RocmTree {
    pub fn libraries(&self) -> Vec<PathBuf> {
        let usual = ["lib", "llvm/lib", "lib/llvm/lib"];
        let mut folders = usual.map(|folder| self.root.join(folder)).to_vec();
        // Such as `x86_64-unknown-linux-gnu`, which holds the compiler's own runtime libraries.
        let entries = std::fs::read_dir(self.root.join("lib/llvm/lib"));
        for entry in entries.into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with(std::env::consts::ARCH) && name.contains("-linux-") {
                folders.push(entry.path());
            }
        }
        folders
    }
}
