//! `--shard`: this machine's part of a run, and what all the parts must have in common.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::config::RunConfig;
use super::rerun;
use super::{Job, JobKind};
use crate::dejagnu::Testsuite;
use crate::job::Settings;
use crate::replay::Recording;
use crate::results::format::ShardInfo;
use crate::snapshot::{self, UpdateMode};
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::error::{IoContext, Result};
use crate::sys::files;
use crate::sys::text::count;

#[derive(Clone, Copy)]
pub(crate) struct Shard {
    /// From 1.
    pub index: usize,
    pub count: usize,
}

/// By id alone, so that every machine makes the same cut.
pub(crate) fn own_part(jobs: &[Job], shard: Option<Shard>) -> CommandResult<Vec<Job>> {
    let (index, shards) = shard.map_or((1, 1), |shard| (shard.index, shard.count));
    if jobs.is_empty() {
        return refuse("there are no cases");
    }
    if shards > jobs.len() {
        let cases = count(jobs.len(), "case");
        return refuse(format!("{shards} shards are too many for {cases}"));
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
    config: &RunConfig,
    selection: &[Job],
    settings: &Settings,
) -> Result<Option<ShardInfo>> {
    let Some(Shard { index, count }) = config.shard else {
        return Ok(None);
    };
    let ids: Vec<&str> = selection.iter().map(|job| job.id.as_str()).collect();
    Ok(Some(ShardInfo {
        index,
        count,
        selection: hash(ids.join(" ")),
        made_with: made_with(config, selection, settings)?,
    }))
}

/// After `--failed`, a shard's results come from two runs, and `merge` must know of both.
pub(super) fn note_rerun(
    shard: &mut ShardInfo,
    config: &RunConfig,
    jobs: &[Job],
    settings: &Settings,
) -> Result<()> {
    for (what, now) in made_with(config, jobs, settings)? {
        if let Some(before) = shard.made_with.get_mut(&what)
            && *before != now
        {
            *before += &format!(", then {now}");
        }
    }
    Ok(())
}

fn made_with(
    config: &RunConfig,
    jobs: &[Job],
    settings: &Settings,
) -> Result<BTreeMap<String, String>> {
    let compiler = settings.target.compiler.identity.lines().next();
    let debugger = match &config.replay {
        Some(replay) => hash_files(&Recording::file_at(&replay.path))?,
        None => hash_debugger(&settings.target.debugger.program)?,
    };
    // Contents, and no paths: each machine may have these in a place of its own.
    let made_with = BTreeMap::from([
        ("debugger builds", debugger),
        ("compilers", compiler.unwrap_or_default().into()),
        ("cases", hash_cases(config)),
        ("programs", hash_files(&settings.suite.programs)?),
        ("baselines", hash_baselines(settings)),
        ("flags", rerun::portable_flags(config)),
        (
            "expectations or ignore lists",
            hash(settings.expectations.contents()),
        ),
    ]);
    let owned = made_with
        .into_iter()
        .chain(hash_testsuite(jobs)?.map(|hash| ("testsuites", hash)))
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

/// Shards that share a checkout change each other's baselines under `--update`, and are held to none.
fn hash_baselines(settings: &Settings) -> String {
    match settings.update {
        UpdateMode::Off => hash(format!("{:?}", snapshot::baseline_hashes(&settings.suite))),
        _ => "updated".into(),
    }
}

/// Of the tests and the library of the testsuite, if `.exp` files run. What a run of `make check`
/// leaves beside them does not count.
fn hash_testsuite(jobs: &[Job]) -> Result<Option<String>> {
    let Some(root) = jobs.iter().find_map(|job| match &job.kind {
        JobKind::DejaGnu(file) => Some(&file.testsuite),
        _ => None,
    }) else {
        return Ok(None);
    };
    let scripts = Testsuite::open(root)?.scripts;
    let of_tests = scripts.iter().filter_map(|script| script.split('/').next());
    let folders: BTreeSet<&str> = of_tests.chain(["lib", "config", "boards"]).collect();
    let hashes = folders.iter().map(|folder| hash_files(&root.join(folder)));
    Ok(Some(hash(hashes.collect::<Result<String>>()?)))
}

/// The release, and the sources of the cases that are built in.
fn hash_cases(config: &RunConfig) -> String {
    let sources = config
        .catalog
        .built_in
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
        let name = file.strip_prefix(path).unwrap_or(&file);
        // Python leaves these beside the files that a test has loaded.
        if name.iter().any(|part| part == "__pycache__") {
            continue;
        }
        hasher.update(name.as_os_str().as_encoded_bytes());
        let contents = std::fs::File::open(&file).cannot_at("read", &file)?;
        hasher.update_reader(contents).cannot_at("read", &file)?;
    }
    Ok(hash(hasher.finalize().as_bytes()))
}
