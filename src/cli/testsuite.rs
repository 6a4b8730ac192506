//! Which cases, and which files of GDB's own testsuite, a command line selects.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use globset::GlobBuilder;

use super::App;
use super::selection::{self, canonical, no_match};
use crate::dejagnu::exp_file::ExpFile;
use crate::dejagnu::{Testsuite, check_path, find_runtest, gpus_for};
use crate::machine::target::Target;
use crate::results::format::{CaseResult, RunResults};
use crate::results::test_id::{GPU_FOLDER, TestId};
use crate::results::toolchain::Toolchain;
use crate::run::{Job, JobKind};
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::text::{count, one_line};
use crate::targets;

/// As in `test_rocgdb.py`. Some files of `gdb.base` take many minutes.
const FILE_LIMIT: Duration = Duration::from_secs(3600);
/// ROCgdb's `gdb.rocm` has at least this many files.
const FEWEST_GPU_FILES: usize = 76;
/// Where `test_rocgdb.py` and its list are, from a ROCm tree's testsuite.
const IGNORE_LIST: &str = "../../rocgdb_ignore_list.json";
const NO_TESTSUITE: &str =
    "no ROCm tree with GDB's testsuite was found; name one with --testsuite-dir";

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(super) enum Use {
    /// The Rust case
    #[default]
    Port,
    /// The .exp file
    Original,
    /// Both; the summary lists where they disagree
    Both,
}

#[derive(clap::Args)]
#[command(next_help_heading = "GDB's own testsuite")]
pub(super) struct TestsuiteOptions {
    /// GDB's testsuite, whose .exp files --tests can then name [default: the ROCm tree's]
    #[arg(long, value_name = "DIR", global = true)]
    testsuite_dir: Option<PathBuf>,

    /// What runs of a test that has been ported
    #[arg(long = "use", value_name = "WHICH", default_value = "port")]
    which: Use,

    /// Run all of gdb.rocm
    #[arg(long)]
    gpu_tests: bool,

    /// Run every folder but gdb.rocm
    #[arg(long, conflicts_with_all = ["tests", "gpu_tests", "gpu_corefile_tests"])]
    cpu_tests: bool,

    /// Run gdb.rocm/runtime-core*.exp
    #[arg(long, conflicts_with_all = ["tests", "gpu_tests"])]
    gpu_corefile_tests: bool,

    /// The host compilers that each .exp file runs with in turn, and the lists of --ignore-list-file that count [default: both]
    #[arg(long, value_name = "NAME", num_args = 1..)]
    toolchain: Vec<Toolchain>,

    /// More arguments for runtest, such as --target_board=NAME
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    runtestflags: Option<String>,
}

#[derive(Default)]
pub(super) struct Selection {
    pub jobs: Vec<Job>,
    pub warnings: Vec<String>,
}

/// The jobs of all shards.
pub(super) fn select(app: &App) -> Result<Selection> {
    let options = &app.run.testsuite;
    let mut names = app.run.tests.clone();
    if options.gpu_tests && names.is_empty() {
        names.push(GPU_FOLDER.into());
    }
    if options.gpu_corefile_tests {
        names.push(format!("{GPU_FOLDER}/runtime-core*.exp"));
    }
    let needs_testsuite =
        options.cpu_tests || options.gpu_corefile_tests || options.which != Use::Port;
    if !needs_testsuite && names.is_empty() && options.testsuite_dir.is_none() {
        return cases_alone(app, &[]);
    }
    match options.open(app)? {
        Some(testsuite) => options.select_in(app, &testsuite, &names),
        None if needs_testsuite => Err(Error::Setup(NO_TESTSUITE.into())),
        None => cases_alone(app, &names),
    }
}

/// What a bare `--failed` chooses among: the cases, and the files that `earlier` has results of.
pub(super) fn as_last_time(app: &App, earlier: &RunResults) -> Result<Vec<Job>> {
    let options = &app.run.testsuite;
    let is_bare = app.run.tests.is_empty()
        && app.common.filter.is_empty()
        && !(options.gpu_tests || options.cpu_tests || options.gpu_corefile_tests);
    if !is_bare || earlier.cases.iter().all(|case| case.id.is_case()) {
        return Ok(Vec::new());
    }
    let testsuite = options
        .open(app)?
        .ok_or_else(|| Error::Setup(NO_TESTSUITE.into()))?;
    let mut jobs = Vec::new();
    for CaseResult { id, .. } in &earlier.cases {
        if let Some(toolchain) = id.toolchain() {
            jobs.push(job(app, &testsuite, &id.script(), toolchain)?);
        }
    }
    Ok(jobs)
}

/// Refuses a run whose files could only fail, or be skipped, for want of a tool.
pub(super) fn check_tools(jobs: &[Job], target: &Target, out: &Path) -> Result<()> {
    let toolchains: BTreeSet<Toolchain> =
        jobs.iter().filter_map(|job| job.id.toolchain()).collect();
    for toolchain in toolchains {
        check_path(out)?;
        find_runtest(&target.environment)?;
        let compilers = toolchain.compilers();
        for compiler in [compilers.c, compilers.cxx] {
            if target.environment.find(compiler).is_none() {
                return Err(Error::Setup(format!(
                    "the toolchain {} needs {compiler}; install it, or choose the other with --toolchain",
                    toolchain.name()
                )));
            }
        }
    }
    Ok(())
}

fn trees_testsuite(app: &App) -> Result<Option<PathBuf>> {
    let (backend, _) = targets::choose(&app.target, &app.cache()?)?;
    backend.testsuite(&app.target)
}

/// The list that `test_rocgdb.py` would read, if `jobs` has files of the ROCm tree's testsuite.
pub(super) fn trees_ignore_list(app: &App, jobs: &[&TestId]) -> Result<Option<PathBuf>> {
    if jobs.iter().all(|id| id.is_case()) {
        return Ok(None);
    }
    let Some(testsuite) = trees_testsuite(app)? else {
        return Ok(None);
    };
    if let Some(named) = &app.run.testsuite.testsuite_dir
        && !files::is_same(named, &testsuite)
    {
        return Ok(None);
    }
    Ok(testsuite.join(IGNORE_LIST).canonicalize().ok())
}

impl TestsuiteOptions {
    /// The one that is named, else the ROCm tree's, if there is one.
    pub fn open(&self, app: &App) -> Result<Option<Testsuite>> {
        let folder = match &self.testsuite_dir {
            Some(folder) => Some(folder.clone()),
            None => trees_testsuite(app)?,
        };
        folder.as_deref().map(Testsuite::open).transpose()
    }

    fn select_in(&self, app: &App, testsuite: &Testsuite, names: &[String]) -> Result<Selection> {
        let mut ports: Vec<Job> = app.runner.cases.iter().map(Job::from).collect();
        let ported = app.ported_scripts();
        let known: BTreeSet<&String> = ported.iter().chain(&testsuite.scripts).collect();

        let mut wanted = BTreeSet::new();
        for name in names {
            wanted.extend(matching(name, &known)?);
        }
        if self.cpu_tests {
            let scripts = testsuite.scripts.iter();
            wanted.extend(
                scripts
                    .filter(|script| folder_of(script) != GPU_FOLDER)
                    .cloned(),
            );
        }
        if !app.common.filter.is_empty() || (names.is_empty() && !self.cpu_tests) {
            wanted.extend(cases(app, &[])?.iter().map(|case| case.id.script()));
        }

        let mut selection = Selection::default();
        ports.retain(|case| wanted.contains(&case.id.script()));
        let mut originals: Vec<&String> = testsuite.scripts.iter().collect();
        originals.retain(|script| wanted.contains(*script));
        match self.which {
            Use::Port => originals.retain(|script| !ported.contains(*script)),
            Use::Original | Use::Both => {
                let lacking = wanted.len() - originals.len();
                if originals.is_empty() {
                    let root = testsuite.root.display();
                    return Err(Error::Setup(format!(
                        "{root} has the original of no selected case"
                    )));
                } else if lacking > 0 {
                    let cases = count(lacking, "selected case");
                    selection
                        .warnings
                        .push(format!("the testsuite has no original of {cases}"));
                }
            }
        }
        if self.which != Use::Original {
            selection.jobs = ports;
        }
        for script in originals {
            for toolchain in self.toolchains() {
                selection.jobs.push(job(app, testsuite, script, toolchain)?);
            }
        }
        Ok(selection)
    }

    pub fn toolchains(&self) -> BTreeSet<Toolchain> {
        if self.toolchain.is_empty() {
            return Toolchain::ALL.into();
        }
        self.toolchain.iter().copied().collect()
    }
}

fn job(app: &App, testsuite: &Testsuite, script: &str, toolchain: Toolchain) -> Result<Job> {
    let flags = app
        .run
        .testsuite
        .runtestflags
        .as_deref()
        .unwrap_or_default();
    let flags = shlex::split(flags)
        .ok_or_else(|| Error::Setup("--runtestflags has a quote that is not closed".into()))?;
    Ok(Job {
        parts: 1,
        id: TestId::of_script(script, toolchain),
        gpus: gpus_for(script, &flags),
        limit: Some(app.run.case_timeout.unwrap_or(FILE_LIMIT)),
        kind: JobKind::DejaGnu(ExpFile {
            testsuite: testsuite.root.clone(),
            path: script.into(),
            toolchain,
            flags,
            shared_probes: None,
        }),
    })
}

/// The cases that `--filter` and `names` take.
fn cases(app: &App, names: &[String]) -> Result<Vec<Job>> {
    let all = app.runner.cases.iter().map(Job::from).collect();
    selection::select(
        all,
        |job| job.id.to_string(),
        &app.common.filter,
        names,
        "case",
    )
}

fn folder_of(script: &str) -> &str {
    script.split('/').next().unwrap_or(script)
}

/// `name` as a pattern of scripts. It may be a case, a file or a folder, with any path before it.
fn pattern_of(name: &str) -> String {
    let parts: Vec<&str> = name.split('/').filter(|part| !part.is_empty()).collect();
    match parts[..] {
        [.., folder] if folder.starts_with("gdb.") && !folder.ends_with(".exp") => {
            format!("{folder}/*.exp")
        }
        [.., folder, file] => TestId::script_named(&format!("{folder}/{file}")),
        _ => TestId::script_named(name),
    }
}

/// A name that takes nothing is an error.
fn matching(name: &str, known: &BTreeSet<&String>) -> Result<Vec<String>> {
    let pattern = pattern_of(name);
    if known.contains(&pattern) {
        return Ok(vec![pattern]);
    }
    let glob = GlobBuilder::new(&canonical(&pattern))
        .literal_separator(true)
        .build();
    let glob = glob.map_err(|error| Error::Setup(format!("--tests has no valid glob: {error}")))?;
    let glob = glob.compile_matcher();
    let hits = known
        .iter()
        .filter(|script| glob.is_match(canonical(script)));
    let hits: Vec<String> = hits.map(|script| script.to_string()).collect();
    if hits.is_empty() {
        let candidates: Vec<&str> = known.iter().map(|script| script.as_str()).collect();
        return Err(no_match("test", name, &pattern, &candidates));
    }
    Ok(hits)
}

/// The selection when there is no testsuite, which must not pass for more than it is.
fn cases_alone(app: &App, names: &[String]) -> Result<Selection> {
    let mut selection = Selection::default();
    let ported = app.ported_scripts();
    let ported: BTreeSet<&String> = ported.iter().collect();
    for name in names
        .iter()
        .filter(|name| name.contains('/') || name.starts_with("gdb."))
    {
        if matching(name, &ported).is_err() {
            return Err(Error::Setup(format!(
                "no case matches '{}', and {NO_TESTSUITE}",
                one_line(name)
            )));
        }
    }
    selection.jobs = cases(app, names)?;
    if names
        .iter()
        .any(|name| pattern_of(name) == pattern_of(GPU_FOLDER))
    {
        let missing = FEWEST_GPU_FILES.saturating_sub(ported.len());
        selection.warnings.push(format!(
            "{GPU_FOLDER} was run only in part, as {}: ROCgdb has at least {missing} more files there, but {NO_TESTSUITE}",
            count(ported.len(), "case")
        ));
    }
    Ok(selection)
}
