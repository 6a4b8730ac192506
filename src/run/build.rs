//! `build`: compiles the programs, and runs nothing.

use super::config::Setup;
use crate::case::Case;
use crate::compile::Builder;
use crate::compile::program::Program;
use crate::suite::Suite;
use crate::sys::command_error::{CommandError, CommandResult, fail_if};
use crate::sys::console::say;
use crate::sys::error::Error;
use crate::sys::parallel;
use crate::sys::text::{count, printable};

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
enum BuildOutcome {
    Built,
    Cached,
    Unsupported,
    Failed,
}

pub(crate) fn build(cases: &[Case], setup: &Setup, suite: &Suite, workers: usize) -> CommandResult {
    let backend = setup.backend()?;
    backend.check_flags(&setup.compile_flags)?;
    // Each with the reason why the target cannot compile it, if there is one.
    let mut programs: Vec<(Program, Option<&str>)> = Vec::new();
    for case in cases {
        let mut needs = case.needs.iter();
        let refusal = needs.find_map(|&need| backend.cannot_build_for(need));
        for program in case.declared_programs() {
            let entry = (program, refusal);
            if !programs.contains(&entry) {
                programs.push(entry);
            }
        }
    }
    let compiler = backend.compiler(&setup.options, &setup.cache)?;
    let builder = Builder {
        cache: &setup.cache,
        compiler: &compiler,
        steps: backend,
        programs: &suite.programs,
        flags: &setup.compile_flags,
    };
    let architectures: String = compiler
        .architectures
        .iter()
        .flat_map(|name| [", ", name])
        .collect();
    say!(
        "Target {} ({}{architectures}): {}",
        backend.name(),
        compiler.program.display(),
        count(programs.len(), "program")
    );

    let outcomes = parallel::map(&programs, workers, |(program, refusal)| {
        let built = match refusal {
            Some(reason) => Err(Error::Unsupported(reason.to_string())),
            None => builder.build(program),
        };
        let (outcome, details) = match built {
            Ok(built) => {
                let path = built.executable.path.display().to_string();
                match built.log {
                    Some(_) => (BuildOutcome::Built, path),
                    None => (BuildOutcome::Cached, path),
                }
            }
            Err(Error::Unsupported(reason)) => (BuildOutcome::Unsupported, reason),
            Err(error) => (BuildOutcome::Failed, error.to_string()),
        };
        let defines: String = program
            .defines
            .iter()
            .flat_map(|define| [" -D", define])
            .collect();
        say!(
            "{outcome:<11} {}{defines}: {}",
            program.name(),
            printable(&details)
        );
        outcome
    });

    let total = |kind: BuildOutcome| outcomes.iter().filter(|&&outcome| outcome == kind).count();
    let built = total(BuildOutcome::Built);
    let cached = total(BuildOutcome::Cached);
    let unsupported = total(BuildOutcome::Unsupported);
    let failed = total(BuildOutcome::Failed);
    say!(
        "On {}: {built} built, {cached} cached, {unsupported} unsupported, {failed} failed",
        backend.name()
    );
    fail_if(failed > 0)?;
    match built + cached {
        0 => Err(CommandError::NothingTested),
        _ => Ok(()),
    }
}
