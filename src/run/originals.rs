//! The files of GDB's own testsuite as jobs, and the choice between a port and its original.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::catalog::Catalog;
use super::config::Setup;
use super::selection::SelectedJobs;
use super::{Job, JobKind};
use crate::dejagnu::build_tree::testsuite_of_build;
use crate::dejagnu::{Testsuite, check_path, find_runtest};
use crate::machine::need::Gpus;
use crate::machine::target::Target;
use crate::results::test_id::TestId;
use crate::results::toolchain::Toolchain;
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::text::count;

/// As in `test_rocgdb.py`. Some files of `gdb.base` take many minutes.
const FILE_LIMIT: Duration = Duration::from_secs(3600);
/// Where `test_rocgdb.py` and its list are, from a ROCm tree's testsuite.
const IGNORE_LIST: &str = "../../rocgdb_ignore_list.json";
pub(super) const NO_TESTSUITE: &str = "GDB's testsuite is in neither the debugger's build nor a ROCm tree; name one with --testsuite-dir";

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum TestForm {
    /// The Rust case
    #[default]
    Port,
    /// The .exp file
    Original,
    /// Both; the summary lists where they disagree
    Both,
}

#[derive(Default)]
pub(crate) struct TestsuiteConfig {
    /// `--testsuite-dir`.
    pub folder: Option<PathBuf>,
    /// `--use`, if it was given.
    pub form: Option<TestForm>,
    pub toolchains: BTreeSet<Toolchain>,
    pub runtest_flags: Vec<String>,
    /// Those of `--offload-arch`.
    pub architectures: Vec<String>,
    pub file_limit: Option<Duration>,
}

impl TestsuiteConfig {
    /// The one that is named, else that of the debugger's build, else the ROCm tree's.
    pub fn open(&self, setup: &Setup) -> Result<Option<Testsuite>> {
        let folder = match self.own_folder(setup) {
            Some(folder) => Some(folder),
            None => trees_testsuite(setup)?,
        };
        folder.as_deref().map(Testsuite::open).transpose()
    }

    fn own_folder(&self, setup: &Setup) -> Option<PathBuf> {
        let of_build = || testsuite_of_build(setup.options.gdb.as_ref()?);
        self.folder.clone().or_else(of_build)
    }

    pub fn job(&self, testsuite: &Testsuite, script: &str, toolchain: Toolchain) -> Job {
        let (file, gpus) =
            testsuite.file(script, toolchain, &self.runtest_flags, &self.architectures);
        Job {
            parts: 1,
            id: TestId::of_script(script, toolchain),
            gpus,
            limit: Some(self.file_limit.unwrap_or(FILE_LIMIT)),
            kind: JobKind::DejaGnu(file),
        }
    }

    /// The list that `test_rocgdb.py` would read, if `jobs` has files of the ROCm tree's testsuite.
    pub fn trees_ignore_list(&self, setup: &Setup, jobs: &[&TestId]) -> Result<Option<PathBuf>> {
        if jobs.iter().all(|id| id.is_case()) {
            return Ok(None);
        }
        let Some(testsuite) = trees_testsuite(setup)? else {
            return Ok(None);
        };
        if let Some(own) = self.own_folder(setup)
            && !files::is_same(&own, &testsuite)
        {
            return Ok(None);
        }
        Ok(testsuite.join(IGNORE_LIST).canonicalize().ok())
    }
}

fn trees_testsuite(setup: &Setup) -> Result<Option<PathBuf>> {
    setup.backend()?.testsuite(&setup.options)
}

/// The cases among `wanted`, which holds tests as DejaGnu names them.
pub(super) fn ports_of(wanted: &BTreeSet<String>, catalog: &Catalog) -> Vec<Job> {
    let ports = catalog.cases.iter().map(Job::from);
    ports
        .filter(|port| wanted.contains(&port.id.script()))
        .collect()
}

/// Decides in which form each of `wanted` runs.
pub(super) fn jobs_for(
    wanted: &BTreeSet<String>,
    catalog: &Catalog,
    testsuite: &Testsuite,
    config: &TestsuiteConfig,
) -> CommandResult<SelectedJobs> {
    let form = config.form.unwrap_or_default();
    let mut selected = SelectedJobs::default();
    let mut originals: Vec<&String> = testsuite.scripts.iter().collect();
    originals.retain(|script| wanted.contains(*script));
    if form == TestForm::Port {
        let ported = catalog.ported_scripts();
        originals.retain(|script| !ported.contains(*script));
    } else if originals.is_empty() {
        let root = testsuite.root.display();
        return refuse(format!("{root} has the original of no selected case"));
    } else if originals.len() < wanted.len() {
        let cases = count(wanted.len() - originals.len(), "selected case");
        selected
            .warnings
            .push(format!("the testsuite has no original of {cases}"));
    }
    if form != TestForm::Original {
        selected.jobs = ports_of(wanted, catalog);
    }
    for script in originals {
        for &toolchain in &config.toolchains {
            selected.jobs.push(config.job(testsuite, script, toolchain));
        }
    }
    Ok(selected)
}

/// Whether all of `jobs` are `.exp` files that use no GPU, and so need no HIP compiler either.
pub(super) fn are_host_files(jobs: &[Job]) -> bool {
    jobs.iter()
        .all(|job| !job.id.is_case() && job.gpus == Gpus::None)
}

/// Refuses a run whose files could only fail, or be skipped, for want of a tool.
pub(super) fn check_tools(jobs: &[Job], target: &Target, out: &Path) -> Result<()> {
    let mut needed = BTreeSet::new();
    for job in jobs {
        let Some(toolchain) = job.id.toolchain() else {
            continue;
        };
        let compilers = toolchain.compilers();
        needed.extend([(toolchain, compilers.c), (toolchain, compilers.cxx)]);
        // Offloaded Fortran has a compiler and a gate of its own.
        if job.gpus == Gpus::None && job.id.as_str().contains("fortran") {
            needed.insert((toolchain, compilers.fortran));
        }
    }
    if !needed.is_empty() {
        check_path(out)?;
        find_runtest(&target.environment)?;
    }
    for (toolchain, compiler) in needed {
        if target.environment.find(compiler).is_none() {
            return Err(Error::Setup(format!(
                "the toolchain {} needs {compiler}; install it, or choose the other with --toolchain",
                toolchain.name()
            )));
        }
    }
    Ok(())
}
