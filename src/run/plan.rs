//! What a run is to do, and what that means for each of its attempts.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, Instant};

use super::Job;
use super::attempt::AttemptReport;
use super::config::Setup;
use super::health::SanityCheck;
use super::schedule::{Repeats, Turn, TurnEnd};
use super::work_order::WorkOrder;
use crate::compare::EarlierRun;
use crate::job::{AttemptTerms, Settings};
use crate::machine::lease::Lease;
use crate::machine::need::Gpus;
use crate::machine::target::Device;
use crate::replay::Recording;
use crate::results::check::Cause;
use crate::results::format::{Attempt, Provenance};
use crate::results::test_id::TestId;
use crate::snapshot::UpdateMode;

pub(crate) struct RunPlan<'a> {
    pub jobs: Vec<Job>,
    pub settings: Settings,
    /// From which the health check opens its control.
    pub setup: &'a Setup,
    /// Absolute.
    pub out: &'a Path,
    pub workers: usize,
    /// `--jobs`, which also bounds the parts of one job. There are no more workers than attempts.
    pub allowed_workers: usize,
    pub repeats: Repeats,
    pub retries: u32,
    /// For one reply, in a retry that follows a timeout.
    pub retry_timeout: Duration,
    pub retry_ignored: bool,
    pub sanity: Option<SanityCheck>,
    pub early_end: EarlyEnd,
    /// What the jobs play back, in a replay.
    pub recording: Option<&'a Recording>,
    pub baseline: Option<&'a EarlierRun>,
    pub provenance: Provenance,
    pub rerun: &'a (dyn Fn(&TestId) -> String + Sync),
}

/// When a run gives up.
#[derive(Clone, Copy)]
pub(crate) struct EarlyEnd {
    /// Whether a GPU on which tests keep timing out or crashing is checked.
    pub checks_health: bool,
    pub max_failures: Option<usize>,
    pub deadline: Option<Instant>,
}

impl RunPlan<'_> {
    pub(super) fn retries_of(&self, job: &Job) -> u32 {
        let is_ignored = self.settings.expectations.ignores(&job.id);
        match is_ignored && !self.retry_ignored {
            true => 0,
            false => self.retries,
        }
    }

    /// `retried` is the attempt that failed, if `turn` is a retry. `None` if the job needs GPUs that
    /// have been retired.
    pub(super) fn order_of(
        &self,
        turn: Turn,
        retried: Option<&Attempt>,
        is_retired: impl Fn(&Device) -> bool,
    ) -> Option<WorkOrder> {
        let mut job = self.jobs[turn.job].clone();
        let mut terms = AttemptTerms::usual(&self.settings, &job.id);
        if turn.follows_timeout {
            terms.reply_limit = terms.reply_limit.max(self.retry_timeout);
        }
        if let Some(retried) = retried {
            keep_to_kind_of_gpu(&mut terms.devices, job.gpus, retried);
            if let Some(file) = job.exp_file() {
                // A probe's wrong answer may be why it failed.
                file.shared_probes = None;
            }
        }
        if let Ok(needed @ 1..) = Lease::size(&self.settings.target.pool, job.gpus) {
            terms.devices.retain(|device| !is_retired(device));
            if terms.devices.len() < needed {
                return None;
            }
        }
        let mut folder = self.out.join(job.id.folder());
        // Repetitions run at once, so none may have the others inside its folder.
        if turn.number > 1 || self.repeats.count > 1 {
            folder.push(format!("attempt-{}", turn.number));
        }
        Some(WorkOrder {
            job,
            part: None,
            settings: self.settings.for_attempt(terms),
            folder,
        })
    }

    pub(super) fn end_of(&self, turn: Turn, report: &AttemptReport) -> TurnEnd {
        let attempt = &report.attempt;
        let has_failed = match self.settings.update {
            UpdateMode::Off => attempt.has_failed(),
            _ => report.has_failed_beyond_snapshots(),
        };
        let mut causes = attempt.failures().map(|check| check.cause);
        let is_ignored = self.settings.expectations.ignores(&self.jobs[turn.job].id);
        let is_skipped = !attempt.has_tested() && !report.was_stopped();
        if is_skipped || (has_failed && is_ignored && self.repeats.until_failure) {
            TurnEnd::Futile
        } else if !has_failed {
            TurnEnd::Passed
        } else if attempt.has_crashed() {
            TurnEnd::Crashed
        } else if causes.any(|cause| cause == Some(Cause::Timeout)) {
            TurnEnd::TimedOut
        } else {
            TurnEnd::Failed
        }
    }

    pub(super) fn provenance_on(&self, used: &BTreeSet<String>) -> Provenance {
        let pool = &self.settings.target.pool.devices;
        let devices = pool.iter().filter(|device| used.contains(&device.id));
        let names: Vec<String> = devices
            .map(|device| format!("{} (GPU {})", device.name, device.id))
            .collect();
        let mut provenance = self.provenance.clone();
        if !names.is_empty() {
            provenance.device = names.join(", ");
        }
        provenance
    }
}

/// A pass on another kind of GPU would not show that the failure of `retried` comes and goes.
fn keep_to_kind_of_gpu(devices: &mut Vec<Device>, gpus: Gpus, retried: &Attempt) {
    let used = devices_used_by([retried]);
    let mut kinds = devices.clone();
    kinds.retain(|device| used.contains(&device.id));
    if gpus == Gpus::Exactly(1) && !kinds.is_empty() {
        devices.retain(|device| kinds.iter().any(|kind| device.is_like(kind)));
    }
}

pub(super) fn devices_used_by<'a>(
    attempts: impl IntoIterator<Item = &'a Attempt>,
) -> BTreeSet<String> {
    let leases = attempts.into_iter().flat_map(|attempt| &attempt.leases);
    leases.flat_map(|lease| lease.devices.clone()).collect()
}
