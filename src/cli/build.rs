//! `build`: compiles the programs, and runs nothing.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{App, say};
use crate::compile::Builder;
use crate::text::{count, printable};
use crate::{Error, Program, Result, targets};

pub(super) fn build(app: &App) -> Result<u8> {
    let mut programs: Vec<Program> = Vec::new();
    for program in app
        .cases(&[])?
        .iter()
        .flat_map(|case| case.declared_programs())
    {
        if !programs.contains(&program) {
            programs.push(program);
        }
    }
    let (cache, suite, flags) = (app.cache()?, app.suite()?, app.compile_flags()?);
    let (backend, _) = targets::choose(&app.target, &cache)?;
    backend.check_flags(&flags)?;
    let compiler = backend.compiler(&app.target, &cache)?;
    let builder = Builder {
        cache: &cache,
        compiler: &compiler,
        programs: &suite.programs,
        flags: &flags,
    };
    let architectures = compiler
        .flags
        .iter()
        .filter_map(|flag| flag.strip_prefix("--offload-arch="));
    let architectures: String = architectures.flat_map(|name| [", ", name]).collect();
    say!(
        "Target {} ({}{architectures}): {}",
        backend.name(),
        compiler.program.display(),
        count(programs.len(), "program")
    );

    let (next, outcomes) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let work = || {
        while let Some(program) = programs.get(next.fetch_add(1, Ordering::Relaxed)) {
            let (outcome, details) = match builder.build(program) {
                Ok(built) => (
                    if built.log.is_some() {
                        "built"
                    } else {
                        "cached"
                    },
                    built.executable.path.display().to_string(),
                ),
                Err(Error::Unsupported(reason)) => ("unsupported", reason),
                Err(error) => ("failed", error.to_string()),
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
            outcomes
                .lock()
                .unwrap_or_else(|poisoned| poisoned.into_inner())
                .push(outcome);
        }
    };
    std::thread::scope(|scope| (0..app.jobs()).for_each(|_| drop(scope.spawn(work))));

    let outcomes = outcomes.into_inner().unwrap_or_default();
    let [built, cached, unsupported, failed] = ["built", "cached", "unsupported", "failed"]
        .map(|kind| outcomes.iter().filter(|outcome| **outcome == kind).count());
    say!(
        "On {}: {built} built, {cached} cached, {unsupported} unsupported, {failed} failed",
        backend.name()
    );
    Ok(if failed > 0 {
        1
    } else if built + cached == 0 {
        2
    } else {
        0
    })
}
