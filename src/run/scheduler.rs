//! Starts each attempt on a thread of its own as the [`Schedule`] says, and takes in what they
//! report. All that a run decides is decided here, on one thread.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{self, Sender};
use std::thread::Scope;
use std::time::{Duration, Instant};

use super::attempt::{self, AttemptEnd, AttemptReport, RunControl};
use super::job_times::JobTimes;
use super::sanity::{SanityCheck, SanityTurn};
use super::schedule::{Schedule, Turn, TurnEnd};
use super::work_order::WorkOrder;
use super::{Job, JobFolder, conclude};
use crate::dejagnu;
use crate::job::{AttemptTerms, Settings};
use crate::machine::need::Gpus;
use crate::machine::target::Device;
use crate::replay::Recording;
use crate::results::check::Cause;
use crate::results::format::{Attempt, CaseResult, Provenance, RunEvent, RunResults, StopCause};
use crate::results::test_id::TestId;
use crate::snapshot::{self, UpdateMode};
use crate::sys::error::{Error, Result};
use crate::sys::system::{self, StopRequest};

pub(crate) struct Plan<'a> {
    pub jobs: Vec<Job>,
    pub settings: Settings,
    /// Absolute.
    pub out: &'a Path,
    pub workers: usize,
    /// `--jobs`, which also bounds the parts of one job. There are no more workers than jobs.
    pub allowed_workers: usize,
    pub repeat: u32,
    pub retries: u32,
    /// For one reply, in a retry that follows a timeout.
    pub retry_timeout: Duration,
    pub retry_ignored: bool,
    pub sanity: Option<SanityCheck>,
    /// What the jobs play back, in a replay.
    pub recording: Option<&'a Recording>,
    pub provenance: Provenance,
    pub rerun: &'a (dyn Fn(&TestId) -> String + Sync),
}

struct Dispatcher<'a> {
    plan: &'a Plan<'a>,
    control: RunControl<'a>,
    observe: &'a mut dyn FnMut(&RunEvent),
    schedule: Schedule,
    /// For each of the plan's jobs, until it is concluded.
    progress: Vec<Option<JobProgress>>,
    idle_workers: BTreeSet<usize>,
    sanity_turns: VecDeque<SanityTurn>,
    finished: Vec<CaseResult>,
    /// Why the run stopped itself.
    fault: Option<String>,
}

#[derive(Default)]
struct JobProgress {
    folder: Option<JobFolder>,
    /// By the numbers of their turns.
    reports: BTreeMap<usize, AttemptReport>,
}

/// What a worker's thread sends as it ends.
enum TaskEnd {
    Attempt(Turn, Box<AttemptReport>),
    Sanity,
}

type WorkerEnd = (usize, Result<TaskEnd>);

pub(crate) fn run(mut plan: Plan, observe: &mut dyn FnMut(&RunEvent)) -> Result<RunResults> {
    for job in &plan.jobs {
        JobFolder::inspect(&plan.out.join(job.id.folder()))?;
    }
    system::adopt_orphans()?;
    let stop = StopRequest::catch()?;
    let _probes = dejagnu::share_folder(plan.jobs.iter_mut().filter_map(Job::exp_file), plan.out)?;
    let times = JobTimes::read(&plan.settings);
    times.order(&mut plan.jobs);
    let mut results = RunResults::starting_now(&plan.settings.target);
    let control = RunControl {
        began: Instant::now(),
        stop: &stop,
        out: plan.out,
        most_parts: plan.allowed_workers,
        recording: plan.recording,
    };
    let retries = plan.jobs.iter().map(|job| plan.retries_of(job));
    let mut dispatcher = Dispatcher {
        plan: &plan,
        control,
        observe,
        schedule: Schedule::new(retries, plan.repeat),
        progress: plan.jobs.iter().map(|_| Some(Default::default())).collect(),
        idle_workers: (0..plan.workers).collect(),
        sanity_turns: VecDeque::new(),
        finished: Vec::new(),
        fault: None,
    };
    std::thread::scope(|scope| dispatcher.work_through_jobs(scope));
    // A supervisor that was killed itself has left its job's processes to us.
    system::kill_descendants();

    results.cases = dispatcher.finished;
    results.cases.sort_by(|a, b| a.id.cmp(&b.id));
    if plan.recording.is_none() {
        times.save(&results.cases);
    }
    results.seconds = control.began.elapsed().as_secs_f64();
    if let Err(error) = attempt::clean_up_launcher(&plan.settings) {
        results.warnings.push(error.to_string());
    }
    if let Some(fault) = dispatcher.fault {
        results.stop(StopCause::Fault, fault);
    } else if stop.is_raised() {
        results.stop(StopCause::Signal, "it was interrupted".into());
    }
    Ok(results)
}

impl Plan<'_> {
    fn retries_of(&self, job: &Job) -> u32 {
        let is_ignored = self.settings.expectations.ignores(&job.id);
        match is_ignored && !self.retry_ignored {
            true => 0,
            false => self.retries,
        }
    }

    /// `retried` is the attempt that failed, if `turn` is a retry.
    fn order_of(&self, turn: Turn, retried: Option<&Attempt>) -> WorkOrder {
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
        let mut folder = self.out.join(job.id.folder());
        if turn.number > 1 {
            folder.push(format!("attempt-{}", turn.number));
        }
        WorkOrder {
            job,
            part: None,
            settings: self.settings.for_attempt(terms),
            folder,
        }
    }

    fn end_of(&self, report: &AttemptReport) -> TurnEnd {
        let attempt = &report.attempt;
        let has_failed = match self.settings.update {
            UpdateMode::Off => attempt.has_failed(),
            _ => report.has_failed_beyond_snapshots(),
        };
        let mut causes = attempt.failures().map(|check| check.cause);
        if !has_failed {
            TurnEnd::Passed
        } else if attempt.has_crashed() {
            TurnEnd::Crashed
        } else if causes.any(|cause| cause == Some(Cause::Timeout)) {
            TurnEnd::TimedOut
        } else {
            TurnEnd::Failed
        }
    }

    fn provenance_on(&self, used: &BTreeSet<String>) -> Provenance {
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

impl<'a> Dispatcher<'a> {
    fn work_through_jobs<'scope>(&mut self, scope: &'scope Scope<'scope, '_>)
    where
        'a: 'scope,
    {
        let (plan, control) = (self.plan, self.control);
        if let Some(sanity) = &plan.sanity
            && let Some(first) = plan.settings.target.pool.devices.first()
        {
            let turn = SanityTurn {
                device: first.id.clone(),
                when: "before the first case".into(),
            };
            self.stop_on_error(sanity.run(&turn, 0, &plan.settings, control));
        }
        let (sender, ends) = mpsc::channel();
        loop {
            while !control.stop.is_raised()
                && let Some(&worker) = self.idle_workers.first()
                && let Some(task) = self.next_task(worker)
            {
                self.idle_workers.remove(&worker);
                start_worker(scope, worker, task, sender.clone());
            }
            if self.idle_workers.len() == plan.workers {
                break;
            }
            let Ok((worker, end)) = ends.recv() else {
                break;
            };
            self.idle_workers.insert(worker);
            if let Some(TaskEnd::Attempt(turn, report)) = self.stop_on_error(end) {
                self.end_turn(turn, *report);
            }
        }
        for job in 0..plan.jobs.len() {
            self.conclude(job, false);
        }
    }

    fn next_task(&mut self, worker: usize) -> Option<WorkerTask<'a>> {
        let (plan, control) = (self.plan, self.control);
        if let Some(sanity) = &plan.sanity
            && let Some(turn) = self.sanity_turns.pop_front()
        {
            return Some(Box::new(move || {
                sanity.run(&turn, worker, &plan.settings, control)?;
                Ok(TaskEnd::Sanity)
            }));
        }
        let turn = self.schedule.start_next()?;
        if turn.number == 1 {
            let begun = self.begin_job(turn.job);
            self.stop_on_error(begun)?;
        }
        let reports = &self.progress[turn.job].as_ref()?.reports;
        let retried = turn.retry_of.and_then(|number| reports.get(&number));
        let order = plan.order_of(turn, retried.map(|report| &report.attempt));
        Some(Box::new(move || {
            let report = attempt::run(&order, worker, control)?;
            Ok(TaskEnd::Attempt(turn, report.into()))
        }))
    }

    /// Removes what the job's last run left.
    fn begin_job(&mut self, job: usize) -> Result<()> {
        let (id, settings) = (&self.plan.jobs[job].id, &self.plan.settings);
        (self.observe)(&RunEvent::CaseStarted(id.clone()));
        let folder = JobFolder::inspect(&self.plan.out.join(id.folder()))?;
        folder.clear()?;
        self.progress[job].get_or_insert_default().folder = Some(folder);
        snapshot::discard_stale(&settings.suite, id.as_str(), |key| settings.could_use(key))
    }

    fn end_turn(&mut self, turn: Turn, mut report: AttemptReport) {
        if report.end != AttemptEnd::Stopped {
            report.is_retried = self.schedule.end(turn, self.plan.end_of(&report));
        }
        let progress = self.progress[turn.job].get_or_insert_default();
        if let Some(retried) = turn.retry_of.and_then(|it| progress.reports.get_mut(&it)) {
            retried.is_retried = conclude::tries_again(&report.attempt, &retried.attempt)
                || report.end == AttemptEnd::Stopped;
        }
        progress.reports.insert(turn.number, report);
        if self.schedule.is_done(turn.job) {
            self.conclude(turn.job, true);
        }
    }

    fn conclude(&mut self, job: usize, is_whole: bool) {
        let Some(progress) = self.progress[job].take() else {
            return;
        };
        let (plan, id) = (self.plan, &self.plan.jobs[job].id);
        let is_ignored = plan.settings.expectations.ignores(id);
        let reports = progress.reports.into_values().collect();
        let (status, attempts) =
            conclude::conclude_job(reports, is_whole, is_ignored, &plan.settings);
        self.stop_on_error(progress.folder.map_or(Ok(()), |folder| folder.close()));
        let used = devices_used_by(&attempts);
        if plan.sanity.is_some() {
            let after_it = |device: &String| SanityTurn {
                device: device.clone(),
                when: format!("after {id}"),
            };
            self.sanity_turns.extend(used.iter().map(after_it));
        }
        let result = CaseResult {
            id: id.clone(),
            status,
            rerun: (plan.rerun)(id),
            attempts,
            made_by: Some(plan.provenance_on(&used)),
            is_from_earlier_run: false,
        };
        (self.observe)(&RunEvent::CaseFinished(result.clone()));
        self.finished.push(result);
    }

    fn stop_on_error<T>(&mut self, result: Result<T>) -> Option<T> {
        if let Err(error) = &result {
            self.fault.get_or_insert(error.to_string());
            self.control.stop.raise();
        }
        result.ok()
    }
}

type WorkerTask<'a> = Box<dyn FnOnce() -> Result<TaskEnd> + Send + 'a>;

fn start_worker<'scope>(
    scope: &'scope Scope<'scope, '_>,
    worker: usize,
    task: WorkerTask<'scope>,
    ends: Sender<WorkerEnd>,
) {
    scope.spawn(move || {
        // The dispatcher would wait for ever for a thread that ended without a word.
        let end = catch_unwind(AssertUnwindSafe(task));
        let panicked = |_| Err(Error::Setup("a thread of the runner panicked".into()));
        ends.send((worker, end.unwrap_or_else(panicked))).ok()
    });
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

fn devices_used_by<'a>(attempts: impl IntoIterator<Item = &'a Attempt>) -> BTreeSet<String> {
    let leases = attempts.into_iter().flat_map(|attempt| &attempt.leases);
    leases.flat_map(|lease| lease.devices.clone()).collect()
}
