//! The command line: one file for each command.

mod app;
mod arguments;
mod build;

mod debug;
mod doctor;
mod expectations;
mod hang;
mod list;
mod merge;
mod provenance;
mod replay;
mod rerun;
mod review;
mod run;
mod selection;
mod shard;
mod snapshot_warnings;
mod table;
mod testsuite;

use std::io::{Read, Write};
use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches};
use include_dir::Dir;

use self::app::App;
use self::arguments::{Arguments, Command};
use crate::case::Case;
use crate::run::OutFolder;
use crate::suite::Embedded;
use crate::sys::console::say;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::text::{decode, printable};
use crate::targets::{self, TargetOptions};

const NOTHING_TESTED: u8 = 2;
const BISECT_SKIP: u8 = 125;

/// The whole command line of `rocgdb-tests`, around any list of cases.
pub struct Runner {
    cases: Vec<Case>,
    embedded: Option<Embedded>,
    case_sources: Option<&'static Dir<'static>>,
    commit: Option<&'static str>,
    expectations: &'static str,
    sanity_program: Option<&'static str>,
}

impl Runner {
    /// A runner of these cases.
    pub fn new(cases: &[Case]) -> Self {
        Self {
            cases: cases.to_vec(),
            embedded: None,
            case_sources: None,
            commit: None,
            expectations: "",
            sanity_program: None,
        }
    }

    /// The files to use outside a checkout, from `include_dir!`.
    pub fn embed(self, programs: &'static Dir<'static>, snapshots: &'static Dir<'static>) -> Self {
        Self {
            embedded: Some(Embedded {
                programs,
                snapshots,
            }),
            ..self
        }
    }

    /// The sources in `cases/`, from `include_dir!`. With them, a run in a checkout says when the
    /// binary was not built from that checkout's cases.
    pub fn built_from(self, cases: &'static Dir<'static>) -> Self {
        Self {
            case_sources: Some(cases),
            ..self
        }
    }

    /// The commit of the embedded files, if it is known, for reports to name.
    pub fn built_at(self, commit: Option<&'static str>) -> Self {
        Self { commit, ..self }
    }

    /// The text of `expectations.toml`, from `include_str!`. A checkout's own file replaces it.
    pub fn expectations(self, text: &'static str) -> Self {
        Self {
            expectations: text,
            ..self
        }
    }

    /// The known-good program, in `programs/`, that `--sanity-check` runs.
    pub fn sanity_program(self, source: &'static str) -> Self {
        Self {
            sanity_program: Some(source),
            ..self
        }
    }

    /// Reads the command line and does what it says. Each case runs in a new process of this same
    /// program, which comes here too.
    pub fn main(self) -> ExitCode {
        if let Some(outcome) = crate::run::serve(&self.cases) {
            return exit_code(outcome).into();
        }
        let given = arguments::command_line()
            .try_get_matches()
            .unwrap_or_else(|error| refuse_usage(&error));
        let arguments = Arguments::from_arg_matches(&given).unwrap_or_else(|error| error.exit());
        let is_bisecting = arguments.run.bisect;
        match exit_code(self.run_command(arguments, given)) {
            NOTHING_TESTED if is_bisecting => BISECT_SKIP.into(),
            code => code.into(),
        }
    }

    fn run_command(mut self, arguments: Arguments, given: ArgMatches) -> Result<u8> {
        let Arguments {
            command,
            common,
            run,
            mut target,
        } = arguments;
        target.timeout_factor = Some(common.timeout_factor);
        self.cases.sort_by_key(|case| case.name);
        self.check_names()?;
        arguments::refuse_unused_run_options(&given)?;
        let app = App {
            runner: self,
            given,
            common,
            run,
            target,
        };
        match command {
            None => run::run(&app),
            Some(Command::List { snapshots: false }) => list::cases(&app),
            Some(Command::List { snapshots: true }) => list::snapshots(&app),
            Some(Command::Build) => build::build(&app),
            Some(Command::Debug(options)) => debug::debug(&app, &options),
            Some(Command::Record { name, file }) => {
                let settings = app.settings(app.suite()?)?;
                crate::author::record(&name, &file, &app.runner.cases, settings, &app.common.out)
                    .map(|()| 0)
            }
            Some(Command::Review(choice)) => review::review(&app, &choice),
            Some(Command::Accept {
                choice,
                force,
                scope,
            }) => review::accept(&app, &choice, force, scope),
            Some(Command::Reject { filters }) => review::reject(&app, &filters),
            Some(Command::Normalize) => normalize(&app.target),
            Some(Command::Compare { old, new }) => crate::compare::compare(&old, &new),
            Some(Command::Merge { folders }) => merge::merge(&folders, &app.common.out),
            Some(Command::Table { document, folders }) => table::table(&app, &document, &folders),
            Some(Command::Hang { pids }) => hang::hang(&app, &pids),
            Some(Command::Doctor) => doctor::doctor(&app),
            Some(Command::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut arguments::command_line(),
                    "rocgdb-tests",
                    &mut script,
                );
                say!("{}", String::from_utf8_lossy(&script).trim_end());
                Ok(0)
            }
        }
    }

    /// A case's name is also a folder's.
    fn check_names(&self) -> Result<()> {
        let is_plain = |name: &str| {
            !name.is_empty()
                && name
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
        };
        if let Some(odd) = self.cases.iter().find(|case| !is_plain(case.name)) {
            return Err(Error::Setup(format!(
                "the case name {:?} may hold only letters, digits, - and _",
                odd.name
            )));
        }
        match self
            .cases
            .windows(2)
            .find(|pair| pair[0].name == pair[1].name)
        {
            Some(pair) => Err(Error::Setup(format!(
                "two cases are called {}",
                pair[0].name
            ))),
            None => Ok(()),
        }
    }
}

fn exit_code(outcome: Result<u8>) -> u8 {
    outcome.unwrap_or_else(|error| {
        let red = anstyle::AnsiColor::Red.on_default().bold();
        let _ = writeln!(
            anstream::stderr(),
            "{red}error:{red:#} {}",
            printable(&error.to_string())
        );
        NOTHING_TESTED
    })
}

/// A run with a mistyped flag ends early too, so it must not leave the last run's reports either.
fn refuse_usage(error: &clap::Error) -> ! {
    if !error.use_stderr() {
        error.exit();
    }
    if error.kind() != clap::error::ErrorKind::InvalidSubcommand
        && let Some(out) = arguments::out_folder_of_a_run()
        && OutFolder::is_idle(&out)
        && let Ok(out) = OutFolder::claim(&out)
    {
        out.note_early_end(&error.to_string());
    }
    let _ = error.print();
    let is_bisecting = std::env::args_os().any(|word| word == "--bisect");
    let code = if is_bisecting {
        BISECT_SKIP
    } else {
        NOTHING_TESTED
    };
    std::process::exit(code.into())
}

/// ROCgdb's rules, unless `--target` names another dialect: it needs no tool, so it looks for none.
fn normalize(options: &TargetOptions) -> Result<u8> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .read_to_end(&mut bytes)
        .cannot("read standard input")?;
    let backend = targets::named(&options.target).unwrap_or(targets::BACKENDS[0]);
    let text = backend.dialect().normalize(&decode(&bytes));
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(error).cannot("write standard output")
        }
        _ => Ok(0),
    }
}
