//! The subcommands: the flags of each, and a short function that hands them to its subject.

use std::ffi::OsString;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use clap::{Args, Subcommand};

use super::flags::{CompileFlags, DialogueFlags, FilterFlag, JobsFlag, MachineFlags, OutFlag};
use super::flags::{SelectionFlags, SuiteFlag, TestsuiteFlag};
use super::list;
use crate::author;
use crate::author::RecordRequest;
use crate::compare;
use crate::compile::program::Program;
use crate::hang::inspector;
use crate::report::table;
use crate::run::adoption;
use crate::run::catalog::Catalog;
use crate::run::config::Setup;
use crate::run::originals::TestsuiteConfig;
use crate::run::{Job, build, debug, health, merge, shard};
use crate::script::ScriptTest;
use crate::snapshot::Scope;
use crate::snapshot::review::{self, ReviewRequest};
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::console::print_now;
use crate::sys::console::say;
use crate::sys::error::IoContext;
use crate::sys::files;
use crate::sys::text::decode;
use crate::targets;
use crate::targets::doctor;

/// For a command that leaves no snapshot pending.
const NO_OUT_FOLDER: &str = ".";

#[derive(Subcommand)]
pub(super) enum Subcommands {
    /// Print the cases, one a line
    List(ListCommand),
    /// Compile the cases' programs; needs no GPU and no debugger
    Build(BuildCommand),
    /// Build a HIP program and open the debugger on it
    #[command(
        after_help = "Example:\n  rocgdb-tests debug saxpy.cpp -DN=8 -- -batch -ex 'break saxpy' -ex run -ex 'info lanes'"
    )]
    Debug(DebugCommand),
    /// Debug a program, and turn what you type into a test
    Record(RecordCommand),
    /// Print a script test as a Rust case
    PrintRust(PrintRustCommand),
    /// Walk through the pending snapshots
    Review(ReviewCommand),
    /// Make pending snapshots the baselines
    Accept(AcceptCommand),
    /// Delete pending snapshots
    Reject(PendingChoice),
    /// Normalise a transcript from standard input, as for a snapshot
    Normalize(NormalizeCommand),
    /// Say what changed between two runs; exits 1 on a regression
    Compare(CompareCommand),
    /// List the tests that failed, flaked or slowed over many runs
    History {
        /// Output folders or gdb.sum files, DejaGnu's too; they are ordered by their dates
        #[arg(required = true, value_name = "OUT")]
        runs: Vec<PathBuf>,
    },
    /// Let the ports that passed beside their originals run alone from now on
    Adopt(AdoptCommand),
    /// Join the output folders of shards into --out
    Merge(MergeCommand),
    /// Print a document's table of cases, updated from the results in output folders
    Table(TableCommand),
    /// Show where the waves of running processes wait, and which process is missing
    Hang(HangCommand),
    /// Run and debug a kernel on each GPU; exits 1 if the debugger is at fault, 2 if the machine is
    Health(HealthCommand),
    /// Say what was found for each target, and how to get what is missing
    Doctor(MachineFlags),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

impl Subcommands {
    pub fn deals_with_tests(&self) -> bool {
        use Subcommands::{Accept, Build, List, Record, Review, Table};
        matches!(
            self,
            List(_) | Build(_) | Record(_) | Review(_) | Accept(_) | Table(_)
        )
    }

    pub fn run(self, catalog: &Catalog) -> CommandResult {
        match self {
            Self::List(command) => command.run(catalog),
            Self::Build(command) => command.run(catalog),
            Self::Debug(command) => command.run(catalog),
            Self::Record(command) => command.run(catalog),
            Self::PrintRust(command) => command.run(catalog),
            Self::Review(command) => review::review(&command.request(catalog, "review")?),
            Self::Accept(command) => command.run(catalog),
            Self::Reject(choice) => review::reject(
                &choice.suite.checkout(catalog, "reject")?,
                &choice.filters(),
            ),
            Self::Normalize(command) => command.run(),
            Self::Compare(command) => command.run(),
            Self::History { runs } => compare::history(&runs),
            Self::Adopt(command) => {
                let suite = command.suite.checkout(catalog, "adopt")?;
                adoption::adopt(&command.from, suite.require_checkout("adopt")?)
            }
            Self::Merge(command) => merge::merge(&command.folders, &command.out.out),
            Self::Table(command) => {
                table::print_table(&catalog.cases, &command.document, &command.folders)
            }
            Self::Hang(command) => command.run(),
            Self::Health(command) => command.run(),
            Self::Doctor(machine) => doctor::doctor(&machine.options(), &machine.cache()?),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut super::command_line(),
                    "rocgdb-tests",
                    &mut script,
                );
                say!("{}", String::from_utf8_lossy(&script).trim_end());
                Ok(())
            }
        }
    }
}

#[derive(Args)]
struct CaseChoice {
    #[command(flatten)]
    selection: SelectionFlags,
    /// With --shard, cut the parts by the times in this earlier output folder, as a run does
    #[arg(long, value_name = "OUT")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    testsuite: TestsuiteFlag,
    #[command(flatten)]
    suite: SuiteFlag,
    #[command(flatten)]
    machine: MachineFlags,
}

impl CaseChoice {
    fn testsuite(&self, catalog: &Catalog, setup: &Setup) -> CommandResult<TestsuiteConfig> {
        let mut config = self.selection.testsuite(&self.testsuite);
        config.take_adopted(self.suite.ports(catalog)?, setup)?;
        Ok(config)
    }

    /// Those of this shard.
    fn jobs(&self, catalog: &Catalog, setup: &Setup) -> CommandResult<Vec<Job>> {
        let testsuite = self.testsuite(catalog, setup)?;
        let selected = self
            .selection
            .request()
            .select(catalog, &testsuite, setup)?;
        let baseline = self
            .baseline
            .as_deref()
            .map(compare::EarlierRun::read)
            .transpose()?;
        shard::own_part(&selected.jobs, self.selection.shard, baseline.as_ref())
    }
}

#[derive(Args)]
pub(super) struct ListCommand {
    /// Print the snapshots instead, each with what recorded it
    #[arg(long)]
    snapshots: bool,
    #[command(flatten)]
    choice: CaseChoice,
}

impl ListCommand {
    fn run(self, catalog: &Catalog) -> CommandResult {
        let choice = &self.choice;
        let setup = choice.machine.setup(&CompileFlags::default())?;
        let filters = choice.selection.request().filters;
        if self.snapshots {
            let suite = choice
                .suite
                .locate(catalog, &setup.cache, Path::new(NO_OUT_FOLDER))?;
            return list::snapshots(&suite, &filters);
        }
        let jobs = choice.jobs(catalog, &setup)?;
        list::cases(&catalog.cases_among(&jobs));
        if !filters.is_empty() {
            list::files(&jobs);
        } else if let Some(testsuite) =
            choice.selection.testsuite(&choice.testsuite).open(&setup)?
        {
            list::originals(catalog, &testsuite, &choice.testsuite(catalog, &setup)?);
        }
        Ok(())
    }
}

#[derive(Args)]
pub(super) struct BuildCommand {
    #[command(flatten)]
    choice: CaseChoice,
    #[command(flatten)]
    compile: CompileFlags,
    #[command(flatten)]
    jobs: JobsFlag,
}

impl BuildCommand {
    fn run(self, catalog: &Catalog) -> CommandResult {
        let setup = self.choice.machine.setup(&self.compile)?;
        let cases = catalog.cases_among(&self.choice.jobs(catalog, &setup)?);
        let suite = self
            .choice
            .suite
            .locate(catalog, &setup.cache, Path::new(NO_OUT_FOLDER))?;
        build::build(&cases, &setup, &suite, self.jobs.count())
    }
}

#[derive(Args)]
struct PreprocessorFlags {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// Search this folder for headers
    #[arg(short = 'I', value_name = "DIR")]
    includes: Vec<PathBuf>,
}

#[derive(Args)]
pub(super) struct DebugCommand {
    /// The program's HIP sources
    #[arg(required = true, value_name = "FILE")]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    preprocessor: PreprocessorFlags,
    /// The level of optimisation
    #[arg(short = 'O', value_name = "LEVEL")]
    level: Option<String>,
    /// How many GPUs to lease [default: 1, or on `sim` all]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..))]
    gpus: Option<u8>,
    /// For the debugger, after the program is loaded
    #[arg(last = true, value_name = "GDB ARGS")]
    gdb_arguments: Vec<OsString>,
    // Scripts pass a run and its `debug` the same places.
    #[arg(long, hide = true)]
    out: Option<PathBuf>,
    #[command(flatten)]
    suite: SuiteFlag,
    #[command(flatten)]
    compile: CompileFlags,
    #[command(flatten)]
    machine: MachineFlags,
}

impl DebugCommand {
    fn run(self, catalog: &Catalog) -> CommandResult {
        if let Some(missing) = self.sources.iter().find(|source| !source.is_file()) {
            return refuse(format!("there is no file {}", missing.display()));
        }
        let setup = self.machine.setup(&self.compile)?;
        let mut includes = self.preprocessor.includes;
        // For `support.h`. It is searched last, so it hides no header of the user's.
        if catalog.built_in.programs.is_some() || self.suite.suite.is_some() {
            let suite = self
                .suite
                .locate(catalog, &setup.cache, Path::new(NO_OUT_FOLDER))?;
            includes.push(suite.programs);
        }
        let mut program = Program::new(&self.sources[0]);
        program.relocatable_device_code = self.sources.len() > 1;
        program.sources = self.sources;
        program.defines = self.preprocessor.defines;
        for folder in &includes {
            program = program.flag(format!("-I{}", files::absolute(folder)?.display()));
        }
        program
            .flags
            .extend(self.level.map(|level| format!("-O{level}")));
        debug::debug(
            &program,
            &setup,
            self.gpus.map(usize::from),
            &self.gdb_arguments,
        )
    }
}

#[derive(Args)]
pub(super) struct RecordCommand {
    /// The new test's name, such as my-case
    name: String,
    /// Its HIP program, which is copied to programs/
    file: PathBuf,
    /// Write programs/NAME.gdb, which runs with no Rust compiler, in place of a Rust case
    #[arg(long)]
    script: bool,
    #[command(flatten)]
    preprocessor: PreprocessorFlags,
    #[command(flatten)]
    out: OutFlag,
    #[command(flatten)]
    dialogue: DialogueFlags,
    #[command(flatten)]
    suite: SuiteFlag,
    #[command(flatten)]
    compile: CompileFlags,
    #[command(flatten)]
    machine: MachineFlags,
}

impl RecordCommand {
    fn run(self, catalog: &Catalog) -> CommandResult {
        let setup = self.dialogue.applied_to(self.machine.setup(&self.compile)?);
        let suite = self.suite.locate(catalog, &setup.cache, &self.out.out)?;
        let settings = setup.settings(setup.open_target()?, suite);
        let request = RecordRequest {
            name: self.name,
            file: self.file,
            defines: self.preprocessor.defines,
            include_folders: self.preprocessor.includes,
            is_script: self.script,
        };
        Ok(author::record(
            &request,
            &catalog.cases,
            settings,
            &self.out.out,
        )?)
    }
}

#[derive(Args)]
pub(super) struct PrintRustCommand {
    /// The test whose script is programs/NAME.gdb
    name: String,
    #[command(flatten)]
    suite: SuiteFlag,
}

impl PrintRustCommand {
    fn run(self, catalog: &Catalog) -> CommandResult {
        let suite = self.suite.checkout(catalog, "print-rust")?;
        let script = ScriptTest::read(&suite.programs, &self.name)?;
        Ok(print_now(&script.as_rust())?)
    }
}

#[derive(Args)]
pub(super) struct PendingChoice {
    /// Cases, as for --filter [default: all]
    #[arg(value_name = "FILTER")]
    cases: Vec<String>,
    #[command(flatten)]
    filter: FilterFlag,
    #[command(flatten)]
    suite: SuiteFlag,
}

impl PendingChoice {
    fn filters(&self) -> Vec<String> {
        [&self.cases[..], &self.filter.filter].concat()
    }
}

#[derive(Args)]
pub(super) struct ReviewCommand {
    /// Take the pending snapshots of this output folder, from any machine [default: the checkout's]
    #[arg(long, value_name = "OUT")]
    from: Option<PathBuf>,
    /// Let a snapshot from `sim` or the emulator replace one that hardware recorded
    #[arg(long)]
    overwrite_hardware: bool,
    #[command(flatten)]
    choice: PendingChoice,
}

impl ReviewCommand {
    fn request(self, catalog: &Catalog, command: &str) -> CommandResult<ReviewRequest> {
        Ok(ReviewRequest {
            suite: self.choice.suite.checkout(catalog, command)?,
            known_cases: catalog.names(),
            filters: self.choice.filters(),
            from: self.from,
            overwrite_hardware: self.overwrite_hardware,
        })
    }
}

#[derive(Args)]
pub(super) struct AcceptCommand {
    /// Also those that are held, as when other checks of their case failed, or older than their baseline
    #[arg(long)]
    force: bool,
    /// Which runs the new text is for [default: those of the baseline that it was compared with]
    #[arg(long = "for", value_name = "RUNS")]
    scope: Option<Scope>,
    #[command(flatten)]
    review: ReviewCommand,
}

impl AcceptCommand {
    fn run(self, catalog: &Catalog) -> CommandResult {
        review::accept(
            &self.review.request(catalog, "accept")?,
            self.force,
            self.scope,
        )
    }
}

#[derive(Args)]
pub(super) struct NormalizeCommand {
    /// Whose debugger wrote the transcript; `auto` means ROCgdb
    #[arg(long, env = "GDBCASES_TARGET", default_value = "auto", value_parser = targets::choices())]
    target: String,
}

impl NormalizeCommand {
    fn run(self) -> CommandResult {
        let mut bytes = Vec::new();
        std::io::stdin()
            .read_to_end(&mut bytes)
            .cannot("read standard input")?;
        let backend = targets::named(&self.target).unwrap_or(targets::BACKENDS[0]);
        let text = backend.dialect().normalize(&decode(&bytes));
        match std::io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() == std::io::ErrorKind::BrokenPipe => Ok(()),
            written => Ok(written.cannot("write standard output")?),
        }
    }
}

#[derive(Args)]
pub(super) struct CompareCommand {
    /// An output folder or a gdb.sum, DejaGnu's too
    old: PathBuf,
    /// Another
    new: PathBuf,
    /// Compare only the tests whose names hold this text; may be repeated
    #[arg(long, value_name = "TEXT")]
    filter: Vec<String>,
    /// Compare only the tests that both runs have
    #[arg(long)]
    only_common: bool,
}

impl CompareCommand {
    fn run(self) -> CommandResult {
        let scope = compare::TestScope {
            filters: &self.filter,
            only_common: self.only_common,
        };
        compare::compare(&self.old, &self.new, &scope)
    }
}

#[derive(Args)]
pub(super) struct AdoptCommand {
    /// The output folder of a run that had both forms
    #[arg(long, value_name = "OUT")]
    from: PathBuf,
    #[command(flatten)]
    suite: SuiteFlag,
}

#[derive(Args)]
pub(super) struct MergeCommand {
    /// One for each shard
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    #[command(flatten)]
    out: OutFlag,
}

#[derive(Args)]
pub(super) struct TableCommand {
    /// A Markdown file that has the table between its two marks, such as docs/cases.md
    document: PathBuf,
    /// Of any targets; a cell for which they hold no result stays as it is
    #[arg(value_name = "DIR")]
    folders: Vec<PathBuf>,
}

#[derive(Args)]
pub(super) struct HangCommand {
    /// The processes, which are left running
    #[arg(required = true, value_name = "PID", value_parser = clap::value_parser!(u32).range(1..))]
    pids: Vec<u32>,
    #[command(flatten)]
    dialogue: DialogueFlags,
    #[command(flatten)]
    machine: MachineFlags,
}

impl HangCommand {
    fn run(self) -> CommandResult {
        let setup = self
            .dialogue
            .applied_to(self.machine.setup(&CompileFlags::default())?);
        let limits = setup.limits(None);
        inspector::inspect(
            &self.pids,
            &setup.options,
            &setup.cache,
            limits,
            setup.read_mode,
        )
    }
}

#[derive(Args)]
pub(super) struct HealthCommand {
    #[command(flatten)]
    out: OutFlag,
    #[command(flatten)]
    dialogue: DialogueFlags,
    #[command(flatten)]
    machine: MachineFlags,
}

impl HealthCommand {
    fn run(self) -> CommandResult {
        let setup = self.machine.setup(&CompileFlags::default())?;
        health::command::check_every_gpu(&self.dialogue.applied_to(setup), &self.out.out)
    }
}
