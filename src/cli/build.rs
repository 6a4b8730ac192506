//! `build`: compiles the programs, and runs nothing.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::App;
use crate::compile::Builder;
use crate::compile::program::Program;
use crate::sys::console::say;
use crate::sys::error::{Error, Result};
use crate::sys::text::{count, printable};
use crate::targets;

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Built,
    Cached,
    Unsupported,
    Failed,
}

impl Outcome {
    fn word(self) -> &'static str {
        match self {
            Self::Built => "built",
            Self::Cached => "cached",
            Self::Unsupported => "unsupported",
            Self::Failed => "failed",
        }
    }
}

pub(super) fn build(app: &App) -> Result<u8> {
    let cases = app.cases()?;
    let cache = app.cache()?;
    let suite = app.suite()?;
    let flags = app.compile_flags()?;
    let (backend, _) = targets::choose(&app.target, &cache)?;
    backend.check_flags(&flags)?;
    // Each with the reason why the target cannot compile it, if there is one.
    let mut programs: Vec<(Program, Option<&str>)> = Vec::new();
    for case in &cases {
        let mut needs = case.needs.iter();
        let refusal = needs.find_map(|&need| backend.cannot_build_for(need));
        for program in case.declared_programs() {
            let entry = (program, refusal);
            if !programs.contains(&entry) {
                programs.push(entry);
            }
        }
    }
    let compiler = backend.compiler(&app.target, &cache)?;
    let builder = Builder {
        cache: &cache,
        compiler: &compiler,
        steps: backend,
        programs: &suite.programs,
        flags: &flags,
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

    let next = AtomicUsize::new(0);
    let outcomes = Mutex::new(Vec::new());
    let work = || {
        while let Some((program, refusal)) = programs.get(next.fetch_add(1, Ordering::Relaxed)) {
            let built = match refusal {
                Some(reason) => Err(Error::Unsupported(reason.to_string())),
                None => builder.build(program),
            };
            let (outcome, details) = match built {
                Ok(built) => {
                    let path = built.executable.path.display().to_string();
                    match built.log {
                        Some(_) => (Outcome::Built, path),
                        None => (Outcome::Cached, path),
                    }
                }
                Err(Error::Unsupported(reason)) => (Outcome::Unsupported, reason),
                Err(error) => (Outcome::Failed, error.to_string()),
            };
            let defines: String = program
                .defines
                .iter()
                .flat_map(|define| [" -D", define])
                .collect();
            say!(
                "{:<11} {}{defines}: {}",
                outcome.word(),
                program.name(),
                printable(&details)
            );
            outcomes
                .lock()
                .unwrap_or_else(|poisoned| poisoned.into_inner())
                .push(outcome);
        }
    };
    std::thread::scope(|scope| (0..app.workers()).for_each(|_| drop(scope.spawn(work))));

    let outcomes = outcomes.into_inner().unwrap_or_default();
    let total = |kind: Outcome| outcomes.iter().filter(|&&outcome| outcome == kind).count();
    let built = total(Outcome::Built);
    let cached = total(Outcome::Cached);
    let unsupported = total(Outcome::Unsupported);
    let failed = total(Outcome::Failed);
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
