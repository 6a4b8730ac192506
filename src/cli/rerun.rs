//! The command that runs one job again, made from the flags that the run was given.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, CommandFactory};

use super::arguments::Arguments;
use super::{App, replay};
use crate::results::test_id::TestId;
use crate::sys::text::{invoked_as, quote};

/// The flags that choose jobs or say what becomes of their results. Every other flag may change a
/// result, so a new flag is repeated unless it is listed here.
const LEFT_OUT: &[&str] = &[
    "bisect",
    "cpu_tests",
    "failed",
    "filter",
    "gpu_corefile_tests",
    "gpu_tests",
    "interactive",
    "jobs",
    "jobs_fraction",
    "one_by_one",
    "out",
    "output_expectations",
    "output_ignore_list_file",
    "overwrite_hardware",
    "parallel",
    "quiet",
    "shard",
    "target",
    "tests",
    "timing",
    "timing_log_file",
    "which",
];

/// The flags that decide a job's status, though no result of one attempt. A rerun does without them.
const OVER_ATTEMPTS: &[&str] = &["max_failed_retries", "repeat", "update"];

/// The flags that say where things are on one machine, or how patient it must be.
const LOCAL: &[&str] = &[
    "cache_dir",
    "cache_size",
    "case_timeout",
    "cxx",
    "default_timeout",
    "devices",
    "expectations",
    "gdb",
    "ignore_list_file",
    "lock_dir",
    "replay",
    "retry_timeout",
    "rocm_path",
    "sanity_check_timeout",
    "suite",
    "testsuite_dir",
    "timeout_factor",
];

pub(super) fn command(app: &App, target: &str, id: &TestId) -> String {
    let mut others = app.runner.cases.iter().map(|case| case.name);
    let is_ambiguous = others.any(|other| other != id.as_str() && other.contains(id.as_str()));
    let ending = if is_ambiguous { ".exp" } else { "" };
    let program = quote(invoked_as());
    let line = match id.toolchain() {
        None => format!(
            "{program} --filter {id}{ending} --target {target} {}",
            flags(&app.given, OVER_ATTEMPTS)
        ),
        Some(toolchain) => format!(
            "{program} --tests {} --use original --toolchain {} --target {target} {}",
            quote(id.script()),
            toolchain.name(),
            flags(&app.given, &[OVER_ATTEMPTS, &["toolchain"]].concat())
        ),
    };
    line.trim_end().into()
}

/// The flags that can change a result, and that mean the same on every machine.
pub(super) fn portable_flags(given: &ArgMatches) -> String {
    flags(given, LOCAL)
}

/// The flags from the command line or the environment that a rerun needs, less `unwanted`.
fn flags(given: &ArgMatches, unwanted: &[&str]) -> String {
    let mut words = Vec::new();
    for flag in Arguments::command().get_arguments() {
        let id = flag.get_id().as_str();
        let was_given = matches!(
            given.value_source(id),
            Some(ValueSource::CommandLine | ValueSource::EnvVariable)
        );
        let is_replayed = || given.contains_id("replay") && replay::chooses_the_machine(id);
        if was_given && !LEFT_OUT.contains(&id) && !unwanted.contains(&id) && !is_replayed() {
            words.extend(spell(flag, given));
        }
    }
    words.join(" ")
}

fn spell(flag: &Arg, given: &ArgMatches) -> Vec<String> {
    let name = format!("--{}", flag.get_long().unwrap_or_default());
    if !flag.get_action().takes_values() {
        return vec![name];
    }
    let values = given.get_raw(flag.get_id().as_str()).into_iter().flatten();
    values
        .map(|value| format!("{name} {}", quote(value)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_can_change_a_result_is_repeated() {
        let line = "x -j3 --tests a --no-xfail --case-timeout 5 --compile-flags=-O1 --gdb 'my gdb'";
        let given = Arguments::command().get_matches_from(shlex::split(line).unwrap());
        let flags = flags(&given, &[]);
        for part in [
            "--no-xfail",
            "--case-timeout 5",
            "--optimization -O1",
            "--gdb 'my gdb'",
        ] {
            assert!(flags.contains(part), "{flags}");
        }
        assert!(
            !flags.contains("--jobs") && !flags.contains("--tests"),
            "{flags}"
        );
    }

    #[test]
    fn every_flag_that_is_left_out_exists() {
        let command = Arguments::command();
        for &id in LEFT_OUT.iter().chain(LOCAL).chain(OVER_ATTEMPTS) {
            assert!(
                command.get_arguments().any(|flag| flag.get_id() == id),
                "{id}"
            );
        }
    }
}
