//! `--shard`: this machine's part of a run, and what all the parts must have in common.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::config::RunConfig;
use super::rerun;
use super::{Job, JobKind};
use crate::compare::EarlierRun;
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

/// The cut rests on the ids and on `baseline` alone, so that every machine makes the same.
pub(crate) fn own_part(
    jobs: &[Job],
    shard: Option<Shard>,
    baseline: Option<&EarlierRun>,
) -> CommandResult<Vec<Job>> {
    let (index, shards) = shard.map_or((1, 1), |shard| (shard.index, shard.count));
    if jobs.is_empty() {
        return refuse("there are no cases");
    }
    if shards > jobs.len() {
        let cases = count(jobs.len(), "case");
        return refuse(format!("{shards} shards are too many for {cases}"));
    }
    let seconds = |job: &Job| Some(baseline?.result_of(&job.id)?.seconds());
    let places = cut(&Vec::from_iter(jobs.iter().map(seconds)), shards);
    let own = jobs
        .iter()
        .zip(places)
        .filter(|(_, place)| place + 1 == index);
    Ok(own.map(|(job, _)| job.clone()).collect())
}

/// The shard of each job, from 0. The longest job that is left goes to the shard with the least
/// work, so jobs of equal length are dealt out in turn. One with no time counts as average.
fn cut(seconds: &[Option<f64>], shards: usize) -> Vec<usize> {
    let known = |time: &Option<f64>| time.filter(|time| time.is_finite() && *time > 0.0);
    let times: Vec<f64> = seconds.iter().filter_map(known).collect();
    let average = match times.len() {
        0 => 1.0,
        number => times.iter().sum::<f64>() / number as f64,
    };
    let mut jobs: Vec<(usize, f64)> = seconds
        .iter()
        .map(|time| known(time).unwrap_or(average))
        .enumerate()
        .collect();
    jobs.sort_by(|a, b| b.1.total_cmp(&a.1));

    let mut work = vec![0.0_f64; shards];
    let mut places = vec![0; jobs.len()];
    for (job, time) in jobs {
        let lightest = (0..shards).min_by(|&a, &b| work[a].total_cmp(&work[b]));
        places[job] = lightest.unwrap_or_default();
        work[places[job]] += time;
    }
    places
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
    // The baseline decides both the cut and which failures are new.
    let entry = |job: &Job| match config
        .baseline
        .as_ref()
        .and_then(|run| run.result_of(&job.id))
    {
        Some(earlier) => format!("{}={:?},{}", job.id, earlier.status, earlier.seconds()),
        None => job.id.to_string(),
    };
    let entries: Vec<String> = selection.iter().map(entry).collect();
    Ok(Some(ShardInfo {
        index,
        count,
        selection: hash(entries.join(" ")),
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn without_times_jobs_are_dealt_out_in_turn() {
        assert_eq!(
            cut(&[None, Some(0.0), None, None, None], 3),
            [0, 1, 2, 0, 1]
        );
    }

    #[test]
    fn a_new_job_counts_as_average() {
        assert_eq!(
            cut(&[Some(1.0), None, Some(9.0), Some(2.0)], 2),
            [1, 1, 0, 1]
        );
    }

    #[test]
    fn four_shards_share_a_real_gpus_work_evenly() {
        let leases: BTreeMap<String, Vec<Vec<f64>>> =
            serde_json::from_str(include_str!("../../benches/gpu/leases.json")).unwrap();
        let times: Vec<f64> = leases
            .values()
            .map(|parts| parts.concat().iter().sum())
            .collect();
        let places = cut(&Vec::from_iter(times.iter().copied().map(Some)), 4);
        let mut work = [0.0; 4];
        for (time, place) in times.iter().zip(places) {
            work[place] += time;
        }
        let gain = times.iter().sum::<f64>() / work.into_iter().fold(0.0, f64::max);
        assert!(gain >= 3.8, "{gain}");
    }
}
