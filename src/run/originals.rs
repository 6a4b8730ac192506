//! The files of GDB's own testsuite as jobs, and the choice between a port and its original.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::adoption::{AdoptedPorts, PortsFile};
use super::catalog::Catalog;
use super::config::Setup;
use super::job::ReserveJobs;
use super::selection::SelectedJobs;
use super::{Job, JobKind};
use crate::dejagnu::build_tree::testsuite_of_build;
use crate::dejagnu::{Testsuite, check_path, find_runtest, named_board};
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

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum TestForm {
    /// The Rust case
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
    /// Those of this target.
    pub adopted: AdoptedPorts,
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

    /// Takes the ports that are adopted on the target of `setup` from `file`.
    pub fn take_adopted(&mut self, mut file: PortsFile, setup: &Setup) -> Result<()> {
        if !file.by_target.is_empty() {
            let adopted = file.by_target.remove(setup.backend()?.name());
            self.adopted = adopted.unwrap_or_default();
        }
        Ok(())
    }

    /// Whether `port` was adopted beside the files that `original` has now.
    pub fn is_adopted(&self, port: &str, original: &Job) -> bool {
        self.adopted
            .get(port)
            .is_some_and(|port| original.hash_of_files().as_ref() == Some(&port.original))
    }

    pub fn job(&self, testsuite: &Testsuite, script: &str, toolchain: Toolchain) -> Job {
        let (file, gpus) =
            testsuite.file(script, toolchain, &self.runtest_flags, &self.architectures);
        Job {
            parts: 1,
            reserve: None,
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

/// Decides in which form each of `wanted` runs. With no `form`, a port must have earned its place,
/// unless the request `prefers_ports`.
pub(super) fn jobs_for(
    wanted: &BTreeSet<String>,
    form: Option<TestForm>,
    prefers_ports: bool,
    catalog: &Catalog,
    testsuite: &Testsuite,
    config: &TestsuiteConfig,
) -> CommandResult<SelectedJobs> {
    let mut selected = SelectedJobs::default();
    let mut scripts: Vec<&String> = testsuite.scripts.iter().collect();
    scripts.retain(|script| wanted.contains(*script));
    if matches!(form, Some(TestForm::Original | TestForm::Both)) {
        if scripts.is_empty() {
            let root = testsuite.root.display();
            return refuse(format!("{root} has the original of no selected case"));
        } else if scripts.len() < wanted.len() {
            let cases = count(wanted.len() - scripts.len(), "selected case");
            selected
                .warnings
                .push(format!("the testsuite has no original of {cases}"));
        }
    }
    let mut ports = match form {
        Some(TestForm::Original) => Vec::new(),
        _ => ports_of(wanted, catalog),
    };
    let board = named_board(&config.runtest_flags);
    // A port would pass without whatever these change, so it cannot stand for its original.
    let steers_runtest = !config.runtest_flags.is_empty() || std::env::var_os("DEJAGNU").is_some();
    let mut files = Vec::new();
    for script in scripts {
        let job = |&toolchain| config.job(testsuite, script, toolchain);
        let originals: Vec<Job> = config.toolchains.iter().map(job).collect();
        if let Some(at) = ports.iter().position(|port| port.id.script() == *script) {
            let name = ports[at].id.to_string();
            match form {
                Some(TestForm::Port) => continue,
                None if board.is_some() => drop(ports.remove(at)),
                None if prefers_ports => {
                    ports[at].reserve = Some(ReserveJobs {
                        originals,
                        excused_checks: usize::MAX,
                    });
                    continue;
                }
                None if !steers_runtest
                    && originals.iter().all(|it| config.is_adopted(&name, it)) =>
                {
                    let excused_checks = config.adopted[&name].excused_checks;
                    ports[at].reserve = Some(ReserveJobs {
                        originals,
                        excused_checks,
                    });
                    continue;
                }
                _ => {}
            }
        }
        files.extend(originals);
    }
    if let Some(board) = board.filter(|_| !ports.is_empty()) {
        let cases = count(ports.len(), "case");
        selected.warnings.push(format!(
            "{cases} ran without the board {board}, which only .exp files can use"
        ));
    }
    selected.jobs = [ports, files].concat();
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
