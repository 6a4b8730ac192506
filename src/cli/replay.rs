//! `--replay`: which jobs a recording can serve.

use std::path::{Path, PathBuf};

use clap::parser::ValueSource;
use clap::{Args, CommandFactory};

use super::App;
use super::arguments::Arguments;
use crate::replay::format::{RECORDING_FILE, Recording};
use crate::results::format::RunResults;
use crate::run::Job;
use crate::sys::error::{Error, Result};
use crate::sys::text::{count, one_line};
use crate::targets::{self, TargetOptions};

/// Of the cases that a recording lacks.
const MOST_NAMED: usize = 5;

/// The recording that the run is to play back, if any.
pub(super) fn recording(app: &App) -> Result<Option<Recording>> {
    let Some(path) = &app.run.replay else {
        return Ok(None);
    };
    // Variables describe this machine's live runs, so they are no contradiction.
    let was_typed = |id: &str| app.given.value_source(id) == Some(ValueSource::CommandLine);
    for flag in Arguments::command().get_arguments() {
        let id = flag.get_id().as_str();
        if was_typed(id) && chooses_the_machine(id) {
            return Err(Error::Setup(format!(
                "a replay runs no debugger, compiler or GPU; leave out --{} or --replay",
                flag.get_long().unwrap_or(id)
            )));
        }
    }
    let recording = Recording::read(path)?;
    let target = recording.target();
    if targets::named(target.name()).is_none() {
        let name = one_line(target.name());
        return Err(Error::Setup(format!(
            "{} was recorded on {name}, a target that this release lacks",
            path.display()
        )));
    }
    let wanted = app.target.target.as_str();
    if was_typed("target") && !["auto", target.name()].contains(&wanted) {
        return Err(Error::Setup(format!(
            "{} was recorded on {}, not on {wanted}",
            path.display(),
            target.name()
        )));
    }
    Ok(Some(recording))
}

/// Whether a flag chooses what a recording has settled. `--target` may agree with it.
pub(super) fn chooses_the_machine(id: &str) -> bool {
    match id {
        "target" | "lock_dir" => false,
        "optimization" => true,
        _ => {
            let of_targets = TargetOptions::augment_args(clap::Command::new("target"));
            of_targets.get_arguments().any(|flag| flag.get_id() == id)
        }
    }
}

/// The file that the run plays back, if any.
pub(super) fn file(app: &App) -> Option<PathBuf> {
    app.run.replay.as_deref().map(Recording::file_at)
}

/// A report is live or replayed as a whole, so `--failed` must not mix the two.
pub(super) fn check_same_kind(app: &App, earlier: &RunResults) -> Result<()> {
    let (then, now) = match (&earlier.target.replay_of, &app.run.replay) {
        (Some(_), None) => ("a replay", "a live run"),
        (None, Some(_)) => ("a live run", "a replay"),
        _ => return Ok(()),
    };
    Err(Error::Setup(format!(
        "{} holds {then}, which --failed cannot join with {now}; name the cases with --tests",
        app.common.out.display()
    )))
}

/// A replay must not replace the run that it plays.
pub(super) fn check_folders(app: &App) -> Result<()> {
    let real = |path: &Path| path.canonicalize().ok();
    let out = &app.common.out;
    match app.run.replay.as_deref().and_then(real) {
        Some(source)
            if [real(out), real(&out.join(RECORDING_FILE))].contains(&Some(source.clone())) =>
        {
            Err(Error::Setup(format!(
                "{} holds the run that is replayed; pass another --out",
                out.display()
            )))
        }
        _ => Ok(()),
    }
}

/// Leaves out the jobs that were not recorded, and returns a warning about them. One that the user
/// asked for is an error.
pub(super) fn keep_recorded(
    app: &App,
    recording: &Recording,
    jobs: &mut Vec<Job>,
) -> Result<Option<String>> {
    let missing = jobs.extract_if(.., |job| !recording.has(&job.id));
    let missing: Vec<String> = missing.map(|job| job.id.to_string()).collect();
    if missing.is_empty() {
        return Ok(None);
    }
    let (named, others) = missing.split_at(missing.len().min(MOST_NAMED));
    let mut news = format!(
        "the recording lacks {}: {}",
        count(missing.len(), "case"),
        named.join(", ")
    );
    if !others.is_empty() {
        news += &format!(" and {} more", others.len());
    }
    if jobs.is_empty() || !app.run.tests.is_empty() {
        return Err(Error::Setup(news));
    }
    Ok(Some(news))
}
