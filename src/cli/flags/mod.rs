//! The flags of a run, in groups by their role. A subcommand takes the groups that it obeys.
//!
//! A flag's group decides whether a rerun repeats it, whether shards must agree on it, and whether
//! a replay refuses it.

mod aids;
mod attempts;
mod limits;
mod machine;
mod manner;
mod places;
mod selection;
mod verdict;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command};

pub(super) use self::limits::DialogueFlags;
pub(super) use self::machine::{CompileFlags, MachineFlags};
pub(super) use self::manner::{JobsFlag, OutFlag};
pub(super) use self::places::{SuiteFlag, TestsuiteFlag};
pub(super) use self::selection::{FilterFlag, SelectionFlags};

use self::aids::AidFlags;
use self::attempts::AttemptFlags;
use self::limits::LimitFlags;
use self::manner::MannerFlags;
use self::places::PlaceFlags;
use self::verdict::VerdictFlags;
use crate::run::catalog::Catalog;
use crate::run::config::{FlagRole, GivenFlag, ReplayRequest, RunConfig, Setup, WorkerCount};
use crate::run::selection::TestRequest;
use crate::sys::command_error::{CommandResult, refuse};
use crate::targets::TargetOptions;

#[derive(Args)]
pub(super) struct RunFlags {
    #[command(flatten)]
    pub selection: SelectionFlags,
    #[command(flatten)]
    pub testsuite: TestsuiteFlag,
    /// Run the cases that failed or did not run last time, by the output folder
    #[arg(long)]
    pub failed: bool,
    /// With --failed, let failures stand, and only go on with what did not run
    #[arg(long, requires = "failed")]
    pub keep_failures: bool,
    #[command(flatten)]
    pub manner: MannerFlags,
    #[command(flatten)]
    attempts: AttemptFlags,
    #[command(flatten)]
    pub verdict: VerdictFlags,
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    aids: AidFlags,
    #[command(flatten)]
    suite: SuiteFlag,
    #[command(flatten)]
    compile: CompileFlags,
    #[command(flatten)]
    machine: MachineFlags,
}

impl RunFlags {
    /// This is the one route by which a flag reaches a run.
    pub fn resolve<'a>(
        &self,
        catalog: &'a Catalog,
        given: &ArgMatches,
    ) -> CommandResult<RunConfig<'a>> {
        let (manner, attempts, verdict) = (&self.manner, &self.attempts, &self.verdict);
        let setup = Setup {
            job_limit: self.limits.case_timeout,
            update: attempts.update_mode(),
            aids: self.aids.resolve(manner.interactive)?,
            ..self
                .limits
                .dialogue
                .applied_to(self.machine.setup(&self.compile)?)
        };
        let mut testsuite = self.selection.testsuite(&self.testsuite);
        testsuite.runtest_flags = verdict.runtest_flags()?;
        testsuite.architectures = setup.options.offload_arch.clone();
        testsuite.take_adopted(self.suite.ports(catalog)?, &setup)?;
        testsuite.file_limit = self.limits.case_timeout;
        let mut flags = given_flags(given);
        flags.retain(|flag| verdict.replay.is_none() || flag.role != FlagRole::Machine);
        Ok(RunConfig {
            catalog,
            suite: self.suite.locate(catalog, &setup.cache, &manner.out.out)?,
            setup,
            request: TestRequest {
                filters_only_cases: manner.interactive || verdict.replay.is_some(),
                ..self.selection.request()
            },
            testsuite,
            shard: self.selection.shard,
            only_failed: self.failed,
            keeps_failures: self.keep_failures,
            replay: self.replay(given)?,
            workers: match self.aids.pause_before {
                Some(_) => WorkerCount::Exactly(1),
                None => manner.workers(),
            },
            repeats: attempts.repeats(),
            retries: attempts.max_failed_retries,
            retry_timeout: self.limits.retry_timeout,
            retry_ignored: attempts.retry_ignored_tests,
            sanity_limit: verdict
                .sanity_check
                .then_some(self.limits.sanity_check_timeout),
            early_end: manner.early_end(),
            expectation_files: verdict.expectations.clone(),
            ignore_list: verdict.ignore_list_file.clone(),
            excuses_nothing: verdict.no_xfail,
            baseline: None,
            is_quiet: manner.quiet,
            is_bisecting: manner.bisect,
            extras: manner.extras(),
            flags,
        })
    }

    fn replay(&self, given: &ArgMatches) -> CommandResult<Option<ReplayRequest>> {
        let Some(path) = &self.verdict.replay else {
            return Ok(None);
        };
        // Variables describe this machine's live runs, so they are no contradiction.
        let flags = flags_of::<Self>();
        let mut typed = flags.iter().filter(|flag| was_typed(given, flag));
        if let Some(flag) = typed
            .clone()
            .find(|flag| role_of(flag) == FlagRole::Machine)
        {
            return refuse(format!(
                "a replay runs no debugger, compiler or GPU; leave out {} or --replay",
                long_name(flag)
            ));
        }
        let target = typed.any(|flag| flag.get_id() == "target");
        Ok(Some(ReplayRequest {
            path: path.clone(),
            target: target.then(|| self.machine.options().target),
        }))
    }
}

fn flags_of<Group: Args>() -> Vec<Arg> {
    let command = Group::augment_args(Command::new("group"));
    command.get_arguments().cloned().collect()
}

fn is_in<Group: Args>(flag: &Arg) -> bool {
    flags_of::<Group>().contains(flag)
}

fn role_of(flag: &Arg) -> FlagRole {
    match flag.get_id().as_str() {
        "failed" | "keep_failures" => FlagRole::Selection,
        "target" => FlagRole::Target,
        "debug_log" | "pause_before" => FlagRole::Manner,
        "lock_dir" | "timeout_factor" | "wrap" => FlagRole::Local,
        "check_type" => FlagRole::Verdict,
        _ if is_in::<SelectionFlags>(flag) => FlagRole::Selection,
        _ if is_in::<MannerFlags>(flag) => FlagRole::Manner,
        _ if is_in::<AttemptFlags>(flag) => FlagRole::Attempts,
        _ if is_in::<LimitFlags>(flag) || is_in::<PlaceFlags>(flag) => FlagRole::Local,
        _ if is_in::<TargetOptions>(flag) || is_in::<CompileFlags>(flag) => FlagRole::Machine,
        _ => FlagRole::Verdict,
    }
}

pub(super) fn was_typed(given: &ArgMatches, flag: &Arg) -> bool {
    given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine)
}

pub(super) fn long_name(flag: &Arg) -> String {
    format!("--{}", flag.get_long().unwrap_or_default())
}

/// Those of the command line and of the environment.
pub(super) fn given_flags(given: &ArgMatches) -> Vec<GivenFlag> {
    let mut all = Vec::new();
    for flag in flags_of::<RunFlags>() {
        let id = flag.get_id().as_str();
        if given
            .value_source(id)
            .is_none_or(|source| source == ValueSource::DefaultValue)
        {
            continue;
        }
        let values = given
            .get_raw(id)
            .filter(|_| flag.get_action().takes_values());
        let mut value_names = flag.get_value_names().into_iter().flatten();
        all.push(GivenFlag {
            name: long_name(&flag),
            values: values.into_iter().flatten().map(Into::into).collect(),
            role: role_of(&flag),
            was_typed: was_typed(given, &flag),
            is_local: id == "devices"
                || value_names.any(|name| ["FILE", "DIR", "OUT"].contains(&name.as_str())),
        });
    }
    all
}

fn factor(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|x| *x > 0.0 && *x <= 1000.0)
        .ok_or("it must be a number above 0, and at most 1000")
}

fn split_words(flag: &str, text: Option<&str>) -> CommandResult<Vec<String>> {
    match shlex::split(text.unwrap_or_default()) {
        Some(words) => Ok(words),
        None => refuse(format!("{flag} has a quote that is not closed")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flags_group_gives_its_role() {
        let line =
            "x -j3 --tests a --no-xfail --case-timeout 5 --compile-flags=-O1 --gdb g --repeat 2";
        let command = RunFlags::augment_args(Command::new("x"));
        let flags = given_flags(&command.get_matches_from(line.split(' ')));
        for (name, role, is_local) in [
            ("--jobs", FlagRole::Manner, false),
            ("--tests", FlagRole::Selection, false),
            ("--no-xfail", FlagRole::Verdict, false),
            ("--case-timeout", FlagRole::Local, false),
            ("--optimization", FlagRole::Machine, false),
            ("--gdb", FlagRole::Machine, true),
            ("--repeat", FlagRole::Attempts, false),
        ] {
            let flag = flags.iter().find(|flag| flag.name == name).expect(name);
            assert_eq!((flag.role, flag.is_local), (role, is_local), "{name}");
        }
    }
}
