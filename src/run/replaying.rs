//! `--replay`: which jobs a recording can serve.

use std::path::Path;

use super::Job;
use super::config::{ReplayRequest, RunConfig};
use crate::replay::{RECORDING_FILE, Recording};
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::text::{count, one_line};
use crate::targets;

/// Of the cases that a recording lacks.
const MOST_NAMED: usize = 5;

pub(super) fn open(request: &ReplayRequest) -> CommandResult<Recording> {
    let path = &request.path;
    let recording = Recording::read(path)?;
    let target = recording.target();
    if targets::named(target.name()).is_none() {
        let name = one_line(target.name());
        return refuse(format!(
            "{} was recorded on {name}, a target that this release lacks",
            path.display()
        ));
    }
    if let Some(wanted) = request.target.as_deref()
        && !["auto", target.name()].contains(&wanted)
    {
        return refuse(format!(
            "{} was recorded on {}, not on {wanted}",
            path.display(),
            target.name()
        ));
    }
    Ok(recording)
}

/// A replay must not replace the run that it plays.
pub(super) fn check_folders(replay: Option<&Path>, out: &Path) -> CommandResult {
    let real = |path: &Path| path.canonicalize().ok();
    match replay.and_then(real) {
        Some(source)
            if [real(out), real(&out.join(RECORDING_FILE))].contains(&Some(source.clone())) =>
        {
            refuse(format!(
                "{} holds the run that is replayed; pass another --out",
                out.display()
            ))
        }
        _ => Ok(()),
    }
}

/// Leaves out the jobs that were not recorded, and returns a warning about them. One that the user
/// asked for is an error.
pub(super) fn keep_recorded(
    config: &RunConfig,
    recording: &Recording,
    jobs: &mut Vec<Job>,
) -> CommandResult<Option<String>> {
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
    if jobs.is_empty() || !config.request.names.is_empty() {
        return refuse(news);
    }
    Ok(Some(news))
}
