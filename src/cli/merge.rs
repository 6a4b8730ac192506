//! `merge`: joins the output folders of shards.

use std::path::{Component, Path, PathBuf};

use super::say;
use crate::error::IoContext;
use crate::run::EVENTS_FILE;
use crate::run::results::RunResults;
use crate::{Error, Result, files, report};

pub(super) fn merge(folders: &[PathBuf], out: &Path) -> Result<u8> {
    let parts = folders
        .iter()
        .map(|folder| Ok((folder.as_path(), RunResults::read(folder)?)));
    let mut parts = parts.collect::<Result<Vec<_>>>()?;
    check_complete(&parts)?;
    if out.canonicalize().is_ok_and(|out| {
        folders
            .iter()
            .any(|folder| folder.canonicalize().is_ok_and(|folder| folder == out))
    }) {
        return Err(Error::Setup(format!(
            "{} is one of the shards; pass another --out",
            out.display()
        )));
    }
    let _only_run = super::run::claim(out)?;

    parts.sort_by(|(_, a), (_, b)| a.started.cmp(&b.started));
    let mut merged = RunResults {
        shard: None,
        stopped: None,
        warnings: Vec::new(),
        cases: Vec::new(),
        ..parts[0].1.clone()
    };
    let mut workers = 0;
    for (folder, mut part) in parts {
        let (first_worker, shard) = (workers, part.shard.as_ref().map_or(0, |shard| shard.index));
        for attempt in part.cases.iter_mut().flat_map(|case| &mut case.attempts) {
            if !attempt
                .folder
                .components()
                .all(|part| matches!(part, Component::Normal(_)))
            {
                return Err(Error::Setup(format!(
                    "the results in {} name a log outside that folder",
                    folder.display()
                )));
            }
            let log = attempt.folder.join(EVENTS_FILE);
            if let Ok(mut original) = std::fs::File::open(folder.join(&log)) {
                files::replace_with(&out.join(&log), |copy| {
                    std::io::copy(&mut original, copy).map(drop)
                })?;
            }
            attempt.worker += first_worker;
            workers = workers.max(attempt.worker + 1);
            attempt
                .leases
                .iter_mut()
                .flat_map(|lease| &mut lease.devices)
                .for_each(|id| *id = format!("{shard}/{id}"));
        }
        merged.seconds = merged.seconds.max(part.seconds);
        merged.stopped = merged
            .stopped
            .or(part.stopped.map(|why| format!("in shard {shard}, {why}")));
        part.warnings
            .retain(|warning| !merged.warnings.contains(warning));
        merged.warnings.extend(part.warnings);
        merged.cases.extend(part.cases);
    }
    merged.cases.sort_by(|a, b| a.name.cmp(&b.name));
    say!(
        "Target {}: {}",
        merged.target,
        crate::text::count(folders.len(), "shard")
    );
    report::write_all(&merged, &out.canonicalize().cannot_at("open", out)?)?;
    report::print_summary(&merged, out);
    Ok(merged.exit_code())
}

fn check_complete(parts: &[(&Path, RunResults)]) -> Result<()> {
    let (first_folder, first) = &parts[0];
    let whole = |results: &RunResults| {
        results
            .shard
            .as_ref()
            .map(|shard| (shard.count, shard.selection.clone()))
    };
    let mut problems = Vec::new();
    for (folder, part) in parts {
        let (folder, other) = (folder.display(), first_folder.display());
        if part.shard.is_none() {
            problems.push(format!("{folder} was not run with --shard"));
        } else if part.target != first.target {
            problems.push(format!(
                "{folder} ran on {}, and {other} on {}",
                part.target, first.target
            ));
        } else if first.shard.is_some() && whole(part) != whole(first) {
            problems.push(format!("{folder} and {other} are shards of different runs"));
        }
    }
    let count = whole(first)
        .filter(|_| problems.is_empty())
        .map_or(0, |(count, _)| count);
    for index in (1..=count).take(1 << 16) {
        let holders = parts.iter().filter(|(_, part)| {
            part.shard
                .as_ref()
                .is_some_and(|shard| shard.index == index)
        });
        match &holders
            .map(|(folder, _)| folder.display().to_string())
            .collect::<Vec<_>>()[..]
        {
            [] => problems.push(format!("shard {index}/{count} is missing")),
            [_] => {}
            several => problems.push(format!(
                "shard {index}/{count} is doubled: {}",
                several.join(" and ")
            )),
        }
    }
    if problems.is_empty() {
        Ok(())
    } else {
        Err(Error::Setup(problems.join("\n")))
    }
}
