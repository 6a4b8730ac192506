//! `merge`: joins the output folders of shards.

use std::path::{Path, PathBuf};

use super::sequence::verdict_of;
use super::{JobFolder, OutFolder};
use crate::report;
use crate::results::format::{CaseResult, RunResults, ShardInfo, StopCause};
use crate::snapshot;
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::console::say;
use crate::sys::error::{IoContext, Result};
use crate::sys::files;
use crate::sys::text::count;

/// The output of one shard.
struct ShardOutput<'a> {
    folder: &'a Path,
    shard: ShardInfo,
    results: RunResults,
}

pub(crate) fn merge(folders: &[PathBuf], out: &Path) -> CommandResult {
    if folders.iter().any(|folder| files::is_same(folder, out)) {
        let out = out.display();
        return refuse(format!("{out} is one of the shards; pass another --out"));
    }
    let out = OutFolder::claim(out)?;
    let merged =
        merge_into(folders, &out).inspect_err(|error| out.note_early_end(&error.to_string()))?;
    verdict_of(&merged)
}

fn merge_into(folders: &[PathBuf], out: &OutFolder) -> CommandResult<RunResults> {
    let mut parts = folders
        .iter()
        .map(|folder| ShardOutput::read(folder))
        .collect::<CommandResult<Vec<_>>>()?;
    check_alike(&parts)?;
    check_complete(&parts)?;
    out.check_room()?;
    for case in parts.iter().flat_map(|part| &part.results.cases) {
        JobFolder::inspect(&out.path.join(case.id.folder()))?;
    }

    parts.sort_by(|a, b| a.results.started.cmp(&b.results.started));
    let mut merged = RunResults {
        shard: None,
        stopped: None,
        stopped_by: None,
        warnings: Vec::new(),
        cases: Vec::new(),
        ..parts[0].results.clone()
    };
    let shards: Vec<_> = parts
        .iter()
        .map(|part| (part.folder, part.case_names()))
        .collect();
    snapshot::gather_pending(&shards, &out.path)?;
    for part in parts {
        for case in &part.results.cases {
            copy_logs(part.folder, case, &out.path)?;
        }
        add_results(&mut merged, part);
    }
    merged.cases.sort_by(|a, b| a.id.cmp(&b.id));
    say!(
        "Target {}: {}",
        merged.target,
        count(folders.len(), "shard")
    );
    out.write_reports(&merged)?;
    report::print_summary(&merged, &out.named);
    Ok(merged)
}

impl<'a> ShardOutput<'a> {
    fn case_names(&self) -> Vec<&str> {
        self.results
            .cases
            .iter()
            .map(|case| case.id.as_str())
            .collect()
    }

    fn read(folder: &'a Path) -> CommandResult<Self> {
        let mut results = RunResults::read(folder)?;
        let Some(shard) = results.shard.take() else {
            return refuse(format!("{} was not run with --shard", folder.display()));
        };
        OutFolder::refuse_links(folder, &results)?;
        Ok(Self {
            folder,
            shard,
            results,
        })
    }
}

/// Copies what the driver wrote for `case`: its events, and the files that repeat its dialogues.
fn copy_logs(shard: &Path, case: &CaseResult, out: &Path) -> Result<()> {
    let from = shard.join(case.id.folder());
    let to = out.join(case.id.folder());
    let folder = JobFolder::inspect(&to)?;
    folder.clear()?;
    for file in files::list(&from) {
        let is_plain = file.symlink_metadata().is_ok_and(|file| file.is_file());
        if let Ok(name) = file.strip_prefix(&from)
            && is_plain
            && JobFolder::is_a_log(name)
        {
            let mut original = std::fs::File::open(&file).cannot_at("read", &file)?;
            files::replace_with(&to.join(name), |copy| {
                std::io::copy(&mut original, copy).map(drop)
            })?;
        }
    }
    folder.close()
}

/// Each shard's workers and GPUs stay apart in the timeline.
fn add_results(merged: &mut RunResults, part: ShardOutput) {
    let ShardOutput {
        shard, mut results, ..
    } = part;
    let attempts = merged.cases.iter().flat_map(|case| &case.attempts);
    let first_worker = attempts
        .map(|attempt| attempt.worker + 1)
        .max()
        .unwrap_or(0);
    for attempt in results.cases.iter_mut().flat_map(|case| &mut case.attempts) {
        attempt.worker += first_worker;
        for id in attempt
            .leases
            .iter_mut()
            .flat_map(|lease| &mut lease.devices)
        {
            *id = format!("{}/{id}", shard.index);
        }
    }
    merged.seconds = merged.seconds.max(results.seconds);
    if let Some(why) = results.stopped
        && merged.stopped.is_none()
    {
        let cause = results.stopped_by.unwrap_or(StopCause::Fault);
        merged.stop(cause, format!("in shard {}, {why}", shard.index));
    }
    results
        .warnings
        .retain(|warning| !merged.warnings.contains(warning));
    merged.warnings.extend(results.warnings);
    merged.cases.extend(results.cases);
}

fn check_alike(parts: &[ShardOutput]) -> CommandResult {
    let first = &parts[0];
    let mut problems = Vec::new();
    for part in parts {
        let both = format!("{} and {}", first.folder.display(), part.folder.display());
        if part.results.target != first.results.target {
            problems.push(format!(
                "{both} ran on {} and on {}",
                first.results.target, part.results.target
            ));
        } else if part.shard.count != first.shard.count
            || part.shard.selection != first.shard.selection
        {
            problems.push(format!(
                "{both} are shards of different runs: their selections or their --baseline differ"
            ));
        } else if part.shard.made_with.len() != first.shard.made_with.len() {
            problems.push(format!(
                "{both} were made by different releases of rocgdb-tests"
            ));
        }
        for (what, ours) in &first.shard.made_with {
            if let Some(theirs) = part
                .shard
                .made_with
                .get(what)
                .filter(|theirs| *theirs != ours)
            {
                problems.push(format!(
                    "{both} were made with different {what}: `{ours}` and `{theirs}`"
                ));
            }
        }
    }
    refuse_any(&problems)
}

fn check_complete(parts: &[ShardOutput]) -> CommandResult {
    let count = parts[0].shard.count;
    let mut problems = Vec::new();
    for index in (1..=count).take(1 << 16) {
        let holders = parts.iter().filter(|part| part.shard.index == index);
        let folders: Vec<_> = holders.map(|part| part.folder.to_string_lossy()).collect();
        match folders.len() {
            0 => problems.push(format!("shard {index}/{count} is missing")),
            1 => {}
            _ => problems.push(format!(
                "shard {index}/{count} is doubled: {}",
                folders.join(" and ")
            )),
        }
    }
    refuse_any(&problems)
}

fn refuse_any(problems: &[String]) -> CommandResult {
    match problems {
        [] => Ok(()),
        _ => refuse(problems.join("\n")),
    }
}
