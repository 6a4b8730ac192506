//! `--shard`: this machine's part of a run, and what all the parts must have in common.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::{App, replay, rerun};
use crate::job::Settings;
use crate::results::format::ShardInfo;
use crate::run::Job;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::count;

/// By id alone, so that every machine makes the same cut.
pub(super) fn own_part(jobs: &[Job], shard: Option<(usize, usize)>) -> Result<Vec<Job>> {
    let (index, shards) = shard.unwrap_or((1, 1));
    if jobs.is_empty() {
        return Err(Error::Setup("there are no cases".into()));
    }
    if shards > jobs.len() {
        let cases = count(jobs.len(), "case");
        return Err(Error::Setup(format!(
            "{shards} shards are too many for {cases}"
        )));
    }
    Ok(jobs
        .iter()
        .skip(index - 1)
        .step_by(shards)
        .cloned()
        .collect())
}

/// `selection` is the jobs of all shards.
pub(super) fn describe(
    app: &App,
    selection: &[Job],
    settings: &Settings,
) -> Result<Option<ShardInfo>> {
    let Some((index, count)) = app.run.shard else {
        return Ok(None);
    };
    let ids: Vec<&str> = selection.iter().map(|job| job.id.as_str()).collect();
    Ok(Some(ShardInfo {
        index,
        count,
        selection: hash(ids.join(" ")),
        made_with: made_with(app, settings)?,
    }))
}

/// After `--failed`, a shard's results come from two runs, and `merge` must know of both.
pub(super) fn note_rerun(shard: &mut ShardInfo, app: &App, settings: &Settings) -> Result<()> {
    for (what, now) in made_with(app, settings)? {
        if let Some(before) = shard.made_with.get_mut(&what)
            && *before != now
        {
            *before += &format!(", then {now}");
        }
    }
    Ok(())
}

fn made_with(app: &App, settings: &Settings) -> Result<BTreeMap<String, String>> {
    let compiler = settings.target.compiler.identity.lines().next();
    let debugger = match replay::file(app) {
        Some(recording) => hash_files(&recording)?,
        None => hash_debugger(&settings.target.debugger.program)?,
    };
    // Contents, and no paths: each machine may have these in a place of its own.
    let made_with = BTreeMap::from([
        ("debugger builds", debugger),
        ("compilers", compiler.unwrap_or_default().into()),
        ("cases", hash_cases(app)),
        ("programs", hash_files(&settings.suite.programs)?),
        ("flags", rerun::portable_flags(&app.given)),
        (
            "expectations or ignore lists",
            hash(settings.expectations.contents()),
        ),
    ]);
    let owned = made_with
        .into_iter()
        .map(|(what, value)| (what.into(), value));
    Ok(owned.collect())
}

/// ROCm's `rocgdb` is a script that stays the same while the `rocgdb-py...` beside it change.
fn hash_debugger(program: &Path) -> Result<String> {
    let real = program.canonicalize().cannot_at("locate", program)?;
    let beginning = format!("{}-py", real.display());
    let folder = real.parent().unwrap_or(&real);
    let mut builds = BTreeSet::from([hash_files(&real)?]);
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.path().to_string_lossy().starts_with(&beginning) {
            builds.insert(hash_files(&entry.path())?);
        }
    }
    Ok(hash(String::from_iter(builds)))
}

/// The release, and the sources of the cases that are built in.
fn hash_cases(app: &App) -> String {
    let sources = app
        .runner
        .case_sources
        .iter()
        .flat_map(|cases| cases.files());
    let hashes: BTreeSet<String> = sources.map(|file| hash(file.contents())).collect();
    format!(
        "{} {}",
        env!("CARGO_PKG_VERSION"),
        hash(String::from_iter(hashes))
    )
}

fn hash(bytes: impl AsRef<[u8]>) -> String {
    blake3::hash(bytes.as_ref()).to_hex()[..16].into()
}

/// Of a file, or of the files in a folder.
fn hash_files(path: &Path) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    for file in files::list(path) {
        let contents = std::fs::File::open(&file).cannot_at("read", &file)?;
        hasher.update_reader(contents).cannot_at("read", &file)?;
    }
    Ok(hash(hasher.finalize().as_bytes()))
}
