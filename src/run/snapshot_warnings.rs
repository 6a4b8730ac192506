//! What a run has to say about the suite's baselines.

use super::config::RunConfig;
use crate::job::Settings;
use crate::results::check::{Cause, Check};
use crate::results::format::{CaseResult, RunResults, Status};
use crate::snapshot::{self, Baselines, SnapshotKey};
use crate::sys::text::one_line;

/// `before` holds the baselines as the run found them.
pub(super) fn after_run(
    config: &RunConfig,
    settings: &Settings,
    results: &RunResults,
    before: &Baselines,
) -> Vec<String> {
    let now = Baselines::read(&settings.suite);
    let mut warnings = now.stale_twins(before);
    warnings.extend(now.needless_overlays());
    // Only a binary that knows the checkout's cases can tell what none of them uses.
    if config.catalog.why_stale(&settings.suite).is_some() {
        return warnings;
    }
    for file in snapshot::baselines(&settings.suite) {
        let name = snapshot::case_of(&file);
        let has_case = config.catalog.cases.iter().any(|case| case.name == name);
        let result = results.cases.iter().find(|case| case.id.as_str() == name);
        match SnapshotKey::of_path(&file) {
            Err(error) if has_case => {
                warnings.push(format!("unreferenced snapshot: snapshots/{error}"))
            }
            Ok(key)
                if has_case
                    && !result.is_some_and(|result| shows_unused(result, &key, settings)) => {}
            _ => warnings.push(one_line(&format!(
                "unreferenced snapshot: snapshots/{}",
                file.display()
            ))),
        }
    }
    warnings
}

/// Only a case that made all its checks can show that it no longer needs a snapshot. A base and
/// its overlays are used if any of them is.
fn shows_unused(result: &CaseResult, key: &SnapshotKey, settings: &Settings) -> bool {
    // A known failure passes its case, even if it is a crash that ended the case early.
    let went_on = |check: &Check| matches!(check.cause, None | Some(Cause::Snapshot));
    let ran_whole = result.status == Status::Passed
        && result
            .checks()
            .iter()
            .all(|check| check.verdict.was_tested() && went_on(check));
    let mut used = result
        .attempts
        .iter()
        .flat_map(|attempt| attempt.snapshots.keys());
    let is_used =
        used.any(|file| SnapshotKey::of_path(file).is_ok_and(|used| used.base() == key.base()));
    ran_whole && settings.could_use(key) && !is_used
}
