//! The command line: flags, and one short function for each command.

mod commands;
mod flags;
mod list;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory, FromArgMatches, Parser};

use self::commands::Subcommands;
use self::flags::{RunFlags, long_name, was_typed};
use crate::case::Case;
use crate::compare::EarlierRun;
use crate::run::catalog::Catalog;
use crate::run::config::RunConfig;
use crate::run::{OutFolder, failed, sequence};
use crate::suite::BuiltIn;
use crate::sys::command_error::{CommandError, CommandResult, refuse};
use crate::sys::console::complain;
use crate::sys::text::printable;

const EXAMPLES: &str = "\
Examples:
  rocgdb-tests                                  Run every case
  rocgdb-tests --filter lane-info               Run one
  rocgdb-tests --gdb build/gdb/gdb --update     Test a build, and accept its snapshots
  rocgdb-tests debug kernel.cpp                 Debug a HIP program by hand
  rocgdb-tests compare before/ after/           See what a change broke

Exit status: 0 if checks ran and all is as expected, 1 if something failed, 2 if nothing could be tested.";

/// What a wrapper script may put before any subcommand.
const FOR_ANY_SUBCOMMAND: [&str; 2] = ["out", "bisect"];

/// Builds HIP programs, debugs them with ROCgdb, and checks what it says
#[derive(Parser)]
#[command(name = "rocgdb-tests", version, after_help = EXAMPLES, args_override_self = true)]
struct CommandLine {
    #[command(subcommand)]
    subcommand: Option<Subcommands>,
    #[command(flatten)]
    run: RunFlags,
}

/// The whole command line of `rocgdb-tests`, around any list of cases.
pub struct Runner {
    cases: Vec<Case>,
    built_in: BuiltIn,
}

impl Runner {
    /// A runner of these cases.
    pub fn new(cases: &[Case]) -> Self {
        Self {
            cases: cases.to_vec(),
            built_in: BuiltIn::default(),
        }
    }

    /// Gives it the files to use outside a checkout.
    pub fn with(self, built_in: BuiltIn) -> Self {
        Self { built_in, ..self }
    }

    /// Reads the command line and does what it says. Each case runs in a new process of this same
    /// program, which comes here too.
    pub fn main(self) -> ExitCode {
        let outcome = match crate::run::serve(&self.cases) {
            Some(Ok(status)) => return status.into(),
            Some(Err(error)) => Err(error.into()),
            None => self.obey(),
        };
        let Err(error) = outcome else {
            return ExitCode::SUCCESS;
        };
        if !error.is_reported() {
            let red = anstyle::AnsiColor::Red.on_default().bold();
            complain!("{red}error:{red:#} {}", printable(&error.to_string()));
        }
        // It also counts on a command line that cannot be parsed.
        let is_bisecting = std::env::args_os().any(|word| word == "--bisect");
        error.exit_status(is_bisecting).into()
    }

    fn obey(self) -> CommandResult {
        let given = command_line().try_get_matches().map_err(report_usage)?;
        let line = CommandLine::from_arg_matches(&given).map_err(report_usage)?;
        let catalog = Catalog::new(self.cases, self.built_in)?;
        match line.subcommand {
            Some(subcommand) => {
                refuse_flags_of_a_run(&given)?;
                // A mistake in a script holds up only the commands that deal with tests.
                match given.subcommand().filter(|_| subcommand.deals_with_tests()) {
                    Some((_, given)) => subcommand.run(&catalog.with_scripts(suite_in(given))?),
                    None => subcommand.run(&catalog),
                }
            }
            None => run(&line.run, catalog, &given),
        }
    }
}

fn suite_in(given: &ArgMatches) -> Option<&Path> {
    let folder: &PathBuf = given.try_get_one("suite").ok()??;
    Some(folder)
}

fn run(flags: &RunFlags, catalog: Catalog, given: &ArgMatches) -> CommandResult {
    let replay = flags.verdict.replay.as_deref();
    // The baseline may be in the output folder, whose reports are about to be set aside.
    let baseline = flags.manner.baseline.as_deref().map(EarlierRun::read);
    let out = sequence::claim_output(&flags.manner.out.out, replay, flags.failed)?;
    let outcome = catalog.with_scripts(suite_in(given)).and_then(|catalog| {
        let config = match flags.failed && replay.is_none() {
            true => resolve_as_last_time(&catalog, given, &out)?,
            false => flags.resolve(&catalog, given)?,
        };
        let baseline = baseline.transpose()?;
        sequence::run(&RunConfig { baseline, ..config }, &out)
    });
    outcome.inspect_err(|error| {
        if !error.is_reported() {
            out.note_early_end(&error.to_string());
        }
    })
}

/// Reads the command line again, after the flags of the run whose failures are to be cleared.
fn resolve_as_last_time<'a>(
    catalog: &'a Catalog,
    given: &ArgMatches,
    out: &OutFolder,
) -> CommandResult<RunConfig<'a>> {
    let earlier = failed::flags_to_take_over(out, &flags::given_flags(given));
    let mut words: Vec<OsString> = std::env::args_os().collect();
    words.splice(1..1, earlier.into_iter().map(OsString::from));
    let given = command_line()
        .try_get_matches_from(words)
        .map_err(report_usage)?;
    RunFlags::from_arg_matches(&given)
        .map_err(report_usage)?
        .resolve(catalog, &given)
}

fn command_line() -> clap::Command {
    let command = CommandLine::command();
    let of_a_run: Vec<Arg> = command.get_arguments().cloned().collect();
    // A subcommand's global flag may also stand before the subcommand's name.
    command.mut_subcommands(|subcommand| {
        subcommand.mut_args(|flag| {
            let is_shared = !flag.is_positional() && of_a_run.contains(&flag);
            flag.global(is_shared)
        })
    })
}

/// Refuses a flag before the subcommand's name that the subcommand lacks.
fn refuse_flags_of_a_run(given: &ArgMatches) -> CommandResult {
    let command = command_line();
    let name = given.subcommand_name().unwrap_or_default();
    let subcommand = command.find_subcommand(name).unwrap_or(&command);
    for flag in command
        .get_arguments()
        .filter(|flag| was_typed(given, flag))
    {
        if !subcommand.get_arguments().any(|own| own == flag)
            && !FOR_ANY_SUBCOMMAND.contains(&flag.get_id().as_str())
        {
            let flag = long_name(flag);
            return refuse(format!(
                "{flag} is an option of a run, and means nothing to `{name}`"
            ));
        }
    }
    Ok(())
}

/// A run with a mistyped flag ends early too, so it must not leave the last run's reports either.
fn report_usage(error: clap::Error) -> CommandError {
    if !error.use_stderr() {
        error.exit();
    }
    let words: Vec<OsString> = std::env::args_os().skip(1).collect();
    if error.kind() != clap::error::ErrorKind::InvalidSubcommand
        && let Some(out) = out_folder_of_a_run(&words)
        && OutFolder::is_idle(&out)
        && let Ok(out) = OutFolder::claim(&out)
    {
        out.note_early_end(&error.to_string());
    }
    let _ = error.print();
    CommandError::NothingTested
}

/// The output folder of a command line that has an error, unless it has a subcommand.
fn out_folder_of_a_run(words: &[OsString]) -> Option<PathBuf> {
    let mut lenient = command_line().ignore_errors(true).no_binary_name(true);
    let mut out = None;
    // Even so clap stops at an error, so it is started again at each flag.
    for (place, word) in words.iter().enumerate() {
        if (place == 0 || word.as_encoded_bytes().starts_with(b"-"))
            && let Ok(given) = lenient.try_get_matches_from_mut(&words[place..])
        {
            if given.subcommand_name().is_some() {
                return None;
            }
            if out.is_none() || given.value_source("out") == Some(ValueSource::CommandLine) {
                out = given.get_one("out").cloned();
            }
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each subcommand is shown by its own flags and the names of those that it shares with a run.
    #[test]
    fn help() {
        let hide_values = |flag: Arg| flag.hide_env_values(true);
        let mut run = command_line().term_width(0).mut_args(hide_values);
        insta::assert_snapshot!("run", run.render_help());
        let mut subcommands = String::new();
        for subcommand in command_line().get_subcommands() {
            let flags = subcommand.get_arguments();
            let shared = flags.filter(|flag| flag.is_global_set() && !flag.is_hide_set());
            let shared: Vec<String> = shared.map(long_name).collect();
            let mut own = subcommand.clone().term_width(0).mut_args(|flag| {
                let is_shared = flag.is_global_set();
                flag.hide(is_shared)
            });
            subcommands += &format!("{}\nAlso: {}\n\n", own.render_help(), shared.join(" "));
        }
        insta::assert_snapshot!("subcommands", subcommands);
    }

    #[test]
    fn a_broken_command_line_still_names_its_output_folder() {
        for (line, out) in [
            ("--typo", Some("rocgdb-tests-out")),
            ("--out a --typo", Some("a")),
            ("--typo --out=a", Some("a")),
            ("--repeat x --out a --out b", Some("b")),
            ("--filter list --typo --out a", Some("a")),
            ("--out a list --typo", None),
            ("--typo --out a merge", None),
        ] {
            let words: Vec<OsString> = line.split(' ').map(Into::into).collect();
            assert_eq!(
                out_folder_of_a_run(&words),
                out.map(PathBuf::from),
                "{line}"
            );
        }
    }

    #[test]
    fn a_subcommands_flag_may_stand_on_either_side_of_its_name() {
        let given = |line: &str| command_line().get_matches_from(line.split(' '));
        for line in ["x --filter a list", "x list --filter a"] {
            let given = given(line);
            let of_list = given.subcommand_matches("list").unwrap();
            assert_eq!(of_list.get_one::<String>("filter").unwrap(), "a");
            refuse_flags_of_a_run(&given).unwrap();
        }
        assert!(refuse_flags_of_a_run(&given("x --gdb g compare a b")).is_err());
    }
}
