//! `--failed`: runs again what was red, and keeps the other results.

use std::collections::BTreeSet;

use super::config::RunConfig;
use super::originals::NO_TESTSUITE;
use super::{Job, OutFolder};
use crate::results::format::{CaseResult, RunResults};
use crate::sys::command_error::{CommandError, CommandResult, refuse};
use crate::sys::text::count;

/// Narrows `jobs` to those that failed or did not run last time, and returns that run.
pub(super) fn keep_failed(
    config: &RunConfig,
    jobs: &mut Vec<Job>,
    out: &OutFolder,
) -> CommandResult<RunResults> {
    let earlier = out.previous_results().map_err(|error| {
        CommandError::Refused(format!("--failed needs an earlier run: {error}"))
    })?;
    check_same_kind(config, &earlier, out)?;
    let failed = earlier.cases.iter().filter(|case| case.is_red());
    let failed: BTreeSet<_> = failed.map(|case| &case.id).collect();
    let files = files_of(config, &earlier)?;
    jobs.retain(|job| files.iter().all(|file| file.id != job.id));
    jobs.extend(files);
    jobs.retain(|job| failed.contains(&job.id));
    if jobs.is_empty() {
        return refuse("no such case failed last time");
    }
    Ok(earlier)
}

/// Adds the results that `--failed` did not make again, so that the reports stay whole.
pub(super) fn keep_earlier_results(results: &mut RunResults, earlier: RunResults) {
    let rerun: BTreeSet<_> = results.cases.iter().map(|case| case.id.clone()).collect();
    let mut kept = earlier.cases;
    kept.retain(|case| !rerun.contains(&case.id));
    if !kept.is_empty() && earlier.target != results.target {
        let cases = count(kept.len(), "case");
        results.warnings.push(format!(
            "{cases} that did not fail ran on {}",
            earlier.target
        ));
    }
    for case in kept {
        results.cases.push(CaseResult {
            is_from_earlier_run: true,
            ..case
        });
    }
    results.cases.sort_by(|a, b| a.id.cmp(&b.id));
    results.shard = earlier.shard;
}

/// What a bare `--failed` chooses among, besides the cases: the files that `earlier` has results of.
fn files_of(config: &RunConfig, earlier: &RunResults) -> CommandResult<Vec<Job>> {
    if !config.request.is_bare() || earlier.cases.iter().all(|case| case.id.is_case()) {
        return Ok(Vec::new());
    }
    let Some(testsuite) = config.testsuite.open(&config.setup)? else {
        return refuse(NO_TESTSUITE);
    };
    let job = |CaseResult { id, .. }: &CaseResult| {
        Some(
            config
                .testsuite
                .job(&testsuite, &id.script(), id.toolchain()?),
        )
    };
    Ok(earlier.cases.iter().filter_map(job).collect())
}

/// A report is live or replayed as a whole, so `--failed` must not mix the two.
fn check_same_kind(config: &RunConfig, earlier: &RunResults, out: &OutFolder) -> CommandResult {
    let (then, now) = match (&earlier.target.replay_of, &config.replay) {
        (Some(_), None) => ("a replay", "a live run"),
        (None, Some(_)) => ("a live run", "a replay"),
        _ => return Ok(()),
    };
    refuse(format!(
        "{} holds {then}, which --failed cannot join with {now}; name the cases with --tests",
        out.named.display()
    ))
}
