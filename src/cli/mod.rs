//! The command line: one file for each command.

mod arguments;
mod build;
mod compare;
mod debug;
mod doctor;
mod hang;
mod list;
mod merge;
mod review;
mod run;
mod selection;

use std::io::{Read, Write};
use std::process::ExitCode;
use std::time::Duration;

use clap::{CommandFactory, Parser};
use include_dir::Dir;

use self::arguments::{Arguments, Command, CommonOptions};
use crate::case::{CaseSetup, Limits, ReadMode};
use crate::compile::Cache;
use crate::error::IoContext;
use crate::snapshot::UpdateMode;
use crate::suite::{Embedded, Suite};
use crate::targets::{self, Target, TargetOptions};
use crate::text::printable;
use crate::{Case, Error, Result, files};

const NOTHING_TESTED: u8 = 2;
const BISECT_SKIP: u8 = 125;

/// Prints a line. A reader that has gone away, such as `head`, is no error.
macro_rules! say {
    ($($format:tt)*) => {{
        let _ = std::io::Write::write_fmt(&mut anstream::stdout(), format_args!("{}\n", format_args!($($format)*)));
    }};
}
pub(crate) use say;

/// The whole command line of `rocgdb-tests`, around any list of cases.
pub struct Runner {
    cases: Vec<Case>,
    embedded: Option<Embedded>,
    sanity_program: Option<&'static str>,
}

impl Runner {
    /// A runner of these cases.
    pub fn new(cases: &[Case]) -> Self {
        Self {
            cases: cases.to_vec(),
            embedded: None,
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

    /// The known-good program, in `programs/`, that `--sanity-check` runs.
    pub fn sanity_program(self, source: &'static str) -> Self {
        Self {
            sanity_program: Some(source),
            ..self
        }
    }

    /// Reads the command line and does what it says. Call it before starting any thread: each
    /// case runs in a new process of this same program, which comes here too.
    pub fn main(self) -> ExitCode {
        let (outcome, is_bisecting) = match crate::run::serve(&self.cases) {
            Some(outcome) => (outcome, false),
            None => {
                let arguments = Arguments::parse();
                let is_bisecting = arguments.run.bisect;
                (self.obey(arguments), is_bisecting)
            }
        };
        let code = outcome.unwrap_or_else(|error| {
            let red = anstyle::AnsiColor::Red.on_default().bold();
            let _ = writeln!(
                anstream::stderr(),
                "{red}error:{red:#} {}",
                printable(&error.to_string())
            );
            NOTHING_TESTED
        });
        ExitCode::from(if is_bisecting && code == NOTHING_TESTED {
            BISECT_SKIP
        } else {
            code
        })
    }

    fn obey(
        mut self,
        Arguments {
            command,
            common,
            run,
            target,
        }: Arguments,
    ) -> Result<u8> {
        self.cases.sort_by_key(|case| case.name);
        self.check_names()?;
        let app = App {
            runner: self,
            common,
            target,
        };
        match command {
            None => run::run(&app, &run),
            Some(Command::List { snapshots: false }) => list::cases(&app),
            Some(Command::List { snapshots: true }) => list::snapshots(&app),
            Some(Command::Build) => build::build(&app),
            Some(Command::Debug(options)) => debug::debug(&app, &options),
            Some(Command::Record { name, file }) => {
                let taken = app
                    .runner
                    .cases
                    .iter()
                    .any(|case| case.name.replace('_', "-") == name.replace('_', "-"));
                crate::record::record(&name, taken, &file, app.setup(app.suite()?)?)
            }
            Some(Command::Review(choice)) => review::review(&app, &choice),
            Some(Command::Accept { choice, force }) => review::accept(&app, &choice, force),
            Some(Command::Reject { filters }) => review::reject(&app, &filters),
            Some(Command::Normalize) => normalize(&app.target),
            Some(Command::Compare { old, new }) => compare::compare(&old, &new),
            Some(Command::Merge { folders }) => merge::merge(&folders, &app.common.out),
            Some(Command::Hang { pids }) => hang::hang(&app, &pids),
            Some(Command::Doctor) => doctor::doctor(&app),
            Some(Command::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(
                    shell,
                    &mut Arguments::command(),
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

/// What every command starts from.
struct App {
    runner: Runner,
    common: CommonOptions,
    target: TargetOptions,
}

impl App {
    fn cache(&self) -> Result<Cache> {
        Cache::open(self.common.cache_dir.as_deref(), self.common.cache_size)
    }

    fn suite(&self) -> Result<Suite> {
        let out = files::absolute(&self.common.out)?;
        Suite::locate(
            self.common.suite.as_deref(),
            self.runner.embedded,
            &self.cache()?,
            &out,
        )
    }

    fn cases(&self, exact: &[String]) -> Result<Vec<Case>> {
        selection::select(
            self.runner.cases.clone(),
            |case| case.name.into(),
            &self.common.filter,
            exact,
            "case",
        )
    }

    fn compile_flags(&self) -> Result<Vec<String>> {
        let flags = shlex::split(self.common.optimization.as_deref().unwrap_or(""));
        flags.ok_or_else(|| Error::Setup("--optimization has a quote that is not closed".into()))
    }

    fn jobs(&self) -> usize {
        self.common.jobs.map_or_else(
            || std::thread::available_parallelism().map_or(1, usize::from),
            usize::from,
        )
    }

    fn open_target(&self, cache: &Cache) -> Result<Target> {
        let (backend, why) = targets::choose(&self.target, cache)?;
        backend.check_flags(&self.compile_flags()?)?;
        backend
            .open(&self.target, cache)
            .map_err(|error| Error::Setup(format!("target {} ({why}): {error}", backend.name())))
    }

    /// With the defaults of a run.
    fn setup(&self, suite: Suite) -> Result<CaseSetup> {
        let cache = self.cache()?;
        let target = self.open_target(&cache)?;
        let [command, case] = if target.emulator.is_some() {
            [600, 3600]
        } else {
            [30, 600]
        }
        .map(Duration::from_secs);
        Ok(CaseSetup {
            target,
            suite,
            cache,
            out_dir: files::absolute(&self.common.out)?,
            limits: Limits {
                command,
                case,
                factor: self.common.timeout_factor,
            },
            read_mode: ReadMode::Normal,
            update: UpdateMode::Off,
            compile_flags: self.compile_flags()?,
            expect_failures: true,
            interactive: false,
        })
    }
}

/// ROCgdb's rules, unless `--target` names another dialect: it needs no tool, so it looks for none.
fn normalize(options: &TargetOptions) -> Result<u8> {
    let mut bytes = Vec::new();
    std::io::stdin()
        .read_to_end(&mut bytes)
        .cannot("read standard input")?;
    let backend = targets::named(&options.target).unwrap_or(targets::BACKENDS[0]);
    let text = backend
        .dialect()
        .normalize(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'));
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(error).cannot("write standard output")
        }
        _ => Ok(0),
    }
}
