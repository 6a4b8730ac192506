//! Starts each attempt on a thread of its own as the [`Schedule`] says, and takes in what they
//! report. All that a run decides is decided here, on one thread.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io::PipeWriter;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::Scope;
use std::time::Instant;

use super::attempt::{self, AttemptReport, RunControl};
use super::flake::PASSES_COMPARED;
use super::health::watch::{GpuEvent, GpuNews, GpuWatch};
use super::health::{Diagnosis, HealthCheck, Sickness};
use super::job_times::JobTimes;
use super::plan::{RunPlan, devices_used_by};
use super::schedule::{Schedule, Turn};
use super::{Job, JobFolder, conclude};
use crate::causes::CrashKeeper;
use crate::dejagnu;
use crate::results::format::{CaseResult, Culprit, RunEvent, RunResults, Status, StopCause};
use crate::snapshot;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::system::{self, StopRequest};

struct Dispatcher<'scope, 'run> {
    scope: &'scope Scope<'scope, 'run>,
    plan: &'run RunPlan<'run>,
    control: RunControl<'run>,
    health: &'run HealthCheck<'run>,
    observe: &'scope mut dyn FnMut(&RunEvent),
    sender: Sender<ThreadMessage>,
    threads: usize,
    idle_workers: BTreeSet<usize>,
    /// By their workers.
    running: BTreeMap<usize, RunningTurn>,
    schedule: Schedule,
    crashes: CrashKeeper<'run>,
    watch: GpuWatch,
    /// For each of the plan's jobs, until it is concluded.
    progress: BTreeMap<usize, JobProgress>,
    /// Each GPU on which the sanity check is due, with the occasion.
    sanity_checks: VecDeque<(String, String)>,
    sicknesses: Vec<Sickness>,
    own_stop: Option<OwnStop>,
    results: RunResults,
}

/// Why the run has stopped itself.
enum OwnStop {
    SickDebugger,
    /// One of its limits, which is no news if all jobs came to their ends meanwhile.
    Limit(String),
    Error(String),
}

struct RunningTurn {
    turn: Turn,
    /// Closing it recalls the attempt.
    recall: Option<PipeWriter>,
    was_troubled: bool,
    /// A spread case may have several of each.
    leases_awaited: usize,
    leases_held: usize,
}

#[derive(Default)]
struct JobProgress {
    folder: Option<JobFolder>,
    /// By the numbers of their turns.
    reports: BTreeMap<usize, AttemptReport>,
    /// It has been recalled after failing. Its timeouts would lead to the same recall for ever.
    is_unwatched: bool,
}

impl JobProgress {
    /// A hunt has no end, so only its latest passes keep their checks and their files.
    fn forget_old_pass(&mut self, out: &Path) -> Result<()> {
        let is_whole_pass =
            |it: &&mut AttemptReport| it.attempt.has_tested() && !it.attempt.has_failed();
        let mut passes = self.reports.values_mut().rev().filter(is_whole_pass);
        let (Some(old), Some(folder)) = (passes.nth(PASSES_COMPARED), &self.folder) else {
            return Ok(());
        };
        (old.attempt.checks, old.snapshots) = (Vec::new(), Vec::new());
        folder.remove_ours_in(&out.join(&old.attempt.folder))
    }
}

enum ThreadMessage {
    /// From the attempt of this worker.
    News(usize, GpuNews),
    End(Result<TaskEnd>),
}

enum TaskEnd {
    Attempt(usize, Box<AttemptReport>),
    Sanity(usize),
    Health(String, Diagnosis),
}

pub(crate) fn run(mut plan: RunPlan, observe: &mut dyn FnMut(&RunEvent)) -> Result<RunResults> {
    let reserves: Vec<Job> = plan.jobs.iter().flat_map(Job::reserves).cloned().collect();
    let held: BTreeSet<_> = reserves.iter().map(|job| job.id.clone()).collect();
    plan.jobs.extend(reserves);
    for job in &plan.jobs {
        JobFolder::inspect(&plan.out.join(job.id.folder()))?;
    }
    system::adopt_orphans()?;
    let stop = StopRequest::catch()?;
    let _probes = dejagnu::share_folder(plan.jobs.iter_mut().filter_map(Job::exp_file), plan.out)?;
    let times = JobTimes::read(&plan.settings);
    let baseline = plan.baseline;
    times.order(&mut plan.jobs, |id| Some(baseline?.result_of(id)?.status));
    let (plan, target) = (&plan, &plan.settings.target);
    let crashes = CrashKeeper::new(target, plan.out);
    let control = RunControl {
        most_parts: plan.allowed_workers,
        recording: plan.recording,
        ..RunControl::new(Instant::now(), &stop, plan.out)
    };
    let health = HealthCheck::new(&plan.settings, plan.setup);
    let is_watched = plan.early_end.checks_health && plan.recording.is_none();
    let retries = plan.jobs.iter().map(|job| plan.retries_of(job));
    let progress = std::iter::repeat_with(JobProgress::default);
    let (sender, messages) = mpsc::channel();
    let mut results = std::thread::scope(|scope| {
        let mut dispatcher = Dispatcher {
            scope,
            plan,
            control,
            health: &health,
            observe,
            crashes,
            sender,
            threads: 0,
            idle_workers: (0..plan.workers).collect(),
            running: BTreeMap::new(),
            schedule: Schedule::new(retries, plan.repeats),
            watch: match is_watched {
                true => GpuWatch::over(&target.pool),
                false => GpuWatch::default(),
            },
            progress: (0..plan.jobs.len()).zip(progress).collect(),
            sanity_checks: VecDeque::new(),
            sicknesses: Vec::new(),
            own_stop: None,
            results: RunResults::starting_now(target),
        };
        for job in (0..plan.jobs.len()).filter(|job| held.contains(&plan.jobs[*job].id)) {
            dispatcher.schedule.hold(job, true);
            dispatcher.progress.remove(&job);
        }
        dispatcher.work_through_jobs(&messages);
        dispatcher.into_results()
    });
    // A supervisor that was killed itself has left its job's processes to us.
    system::kill_descendants();
    results.baseline = plan.baseline.map(|baseline| baseline.name.clone());

    if plan.recording.is_none() {
        times.save(&results.cases);
    }
    results.seconds = control.began.elapsed().as_secs_f64();
    if let Err(error) = attempt::clean_up_launcher(&plan.settings) {
        results.warnings.push(error.to_string());
    }
    Ok(results)
}

/// Starting threads.
impl<'scope> Dispatcher<'scope, '_> {
    fn work_through_jobs(&mut self, messages: &Receiver<ThreadMessage>) {
        let plan = self.plan;
        if let (Some(_), Some(first)) = (&plan.sanity, plan.settings.target.pool.devices.first()) {
            self.start_sanity_check(first.id.clone(), "before the first case".into(), 0);
            while self.threads > 0 {
                self.take_message(messages);
            }
        }
        loop {
            while !self.is_stopping()
                && !self.watch.is_checking()
                && let Some(&worker) = self.idle_workers.first()
            {
                if let Some((gpu, when)) = self.sanity_checks.pop_front() {
                    self.start_sanity_check(gpu, when, worker);
                } else if let Some(turn) = self.schedule.start_next() {
                    let started = self.start_turn(turn, worker);
                    self.stop_on_error(started);
                } else {
                    break;
                }
            }
            if self.threads == 0 {
                return;
            }
            self.take_message(messages);
        }
    }

    fn start_turn(&mut self, turn: Turn, worker: usize) -> Result<()> {
        let reports = &self.progress[&turn.job].reports;
        let retried = turn.retry_of.and_then(|number| reports.get(&number));
        let retried = retried.map(|report| &report.attempt);
        let watch = &self.watch;
        let Some(order) = self
            .plan
            .order_of(turn, retried, |gpu| watch.is_retired(&gpu.id))
        else {
            self.schedule.abandon(turn);
            return Ok(());
        };
        if turn.number == 1 {
            self.begin_job(turn.job)?;
        }
        let (recalled, recall) = std::io::pipe().cannot("create a pipe")?;
        let running = RunningTurn {
            turn,
            recall: Some(recall),
            was_troubled: false,
            leases_awaited: 0,
            leases_held: 0,
        };
        self.idle_workers.remove(&worker);
        self.running.insert(worker, running);
        let (control, sender) = (self.control, self.sender.clone());
        self.start_thread(move || {
            let control = RunControl {
                recall: Some(&recalled),
                tell: &|news| drop(sender.send(ThreadMessage::News(worker, news))),
                ..control
            };
            let report = attempt::run(&order, worker, control)?;
            Ok(TaskEnd::Attempt(worker, report.into()))
        });
        Ok(())
    }

    /// Removes what the job's last run left.
    fn begin_job(&mut self, job: usize) -> Result<()> {
        let (id, settings) = (&self.plan.jobs[job].id, &self.plan.settings);
        (self.observe)(&RunEvent::CaseStarted(id.clone()));
        let folder = JobFolder::inspect(&self.plan.out.join(id.folder()))?;
        folder.clear()?;
        self.progress.entry(job).or_default().folder = Some(folder);
        snapshot::discard_stale(&settings.suite, id.as_str(), |key| settings.could_use(key))
    }

    fn start_sanity_check(&mut self, gpu: String, when: String, worker: usize) {
        let (plan, control) = (self.plan, self.control);
        self.idle_workers.remove(&worker);
        self.start_thread(move || {
            if let Some(sanity) = &plan.sanity {
                sanity.run(&gpu, &when, worker, &plan.settings, control)?;
            }
            Ok(TaskEnd::Sanity(worker))
        });
    }

    /// It takes no worker, since all of those may be waiting for this GPU.
    fn start_health_check(&mut self, gpu: String) {
        let (health, control) = (self.health, self.control);
        self.start_thread(move || {
            let diagnosis = health.diagnose(&gpu, control)?;
            Ok(TaskEnd::Health(gpu, diagnosis))
        });
    }

    fn start_thread(&mut self, task: impl FnOnce() -> Result<TaskEnd> + Send + 'scope) {
        self.threads += 1;
        let sender = self.sender.clone();
        self.scope.spawn(move || {
            // The dispatcher would wait for ever for a thread that ended without a word.
            let end = catch_unwind(AssertUnwindSafe(task));
            let panicked = |_| Err(Error::Setup("a thread of the runner panicked".into()));
            drop(sender.send(ThreadMessage::End(end.unwrap_or_else(panicked))));
        });
    }
}

/// Taking in what they report.
impl Dispatcher<'_, '_> {
    fn take_message(&mut self, messages: &Receiver<ThreadMessage>) {
        let deadline = self.plan.early_end.deadline.filter(|_| !self.is_stopping());
        let message = match deadline {
            Some(end) => messages.recv_timeout(end - Instant::now()).ok(),
            None => messages.recv().ok(),
        };
        match message {
            Some(ThreadMessage::News(worker, news)) => {
                self.count_leases(worker, news.event);
                self.hear(worker, &news);
            }
            Some(ThreadMessage::End(end)) => {
                self.threads -= 1;
                match self.stop_on_error(end) {
                    Some(TaskEnd::Attempt(worker, report)) => self.end_turn(worker, *report),
                    Some(TaskEnd::Sanity(worker)) => drop(self.idle_workers.insert(worker)),
                    Some(TaskEnd::Health(gpu, diagnosis)) => self.end_health_check(&gpu, diagnosis),
                    None => {}
                }
            }
            None => {}
        }
        if deadline.is_some_and(|end| end <= Instant::now()) {
            self.stop(OwnStop::Limit("it reached --run-timeout".into()));
        }
    }

    /// Tells the console whether the worker's job only waits, which does not make it slow.
    fn count_leases(&mut self, worker: usize, event: GpuEvent) {
        let Some(running) = self.running.get_mut(&worker) else {
            return;
        };
        match event {
            GpuEvent::Awaited => running.leases_awaited += 1,
            GpuEvent::Leased => {
                running.leases_awaited = running.leases_awaited.saturating_sub(1);
                running.leases_held += 1;
            }
            GpuEvent::Released => running.leases_held = running.leases_held.saturating_sub(1),
            _ => return,
        }
        let job = running.turn.job;
        let mut turns = self.running.values().filter(|it| it.turn.job == job);
        let is_waiting = turns.all(|it| it.leases_awaited > 0 && it.leases_held == 0);
        let id = self.plan.jobs[job].id.clone();
        (self.observe)(&RunEvent::AwaitsGpu(id, is_waiting));
    }

    fn hear(&mut self, worker: usize, news: &GpuNews) {
        let is_stopping = self.is_stopping();
        let Some(running) = self.running.get_mut(&worker) else {
            return;
        };
        let is_trouble = matches!(
            news.event,
            GpuEvent::TimedOut | GpuEvent::Crashed | GpuEvent::LeftAProcess
        );
        running.was_troubled |= is_trouble;
        if is_stopping || (is_trouble && self.progress[&running.turn.job].is_unwatched) {
            return;
        }
        let reaction = self.watch.hear(news);
        if reaction.recalls_attempt {
            running.recall = None;
        }
        for gpu in reaction.gpus_to_check {
            self.start_health_check(gpu);
        }
    }

    fn end_health_check(&mut self, gpu: &str, diagnosis: Diagnosis) {
        let is_sick = matches!(diagnosis, Diagnosis::Sick(_));
        self.watch.end_check(gpu, is_sick);
        match diagnosis {
            Diagnosis::Sick(sickness) => {
                let mut devices = self.plan.settings.target.pool.devices.iter();
                let is_none_left = devices.all(|device| self.watch.is_retired(&device.id));
                // Tests that need no GPU still run on a sick machine, but not with a sick debugger.
                if is_none_left && sickness.culprit == Culprit::Debugger {
                    self.stop(OwnStop::SickDebugger);
                }
                self.sicknesses.push(sickness);
            }
            Diagnosis::Unknown(why) if !self.is_stopping() => {
                let warning = format!("the health of GPU {gpu} could not be checked: {why}");
                self.results.warnings.push(warning);
            }
            _ => {}
        }
    }

    fn end_turn(&mut self, worker: usize, mut report: AttemptReport) {
        self.idle_workers.insert(worker);
        let Some(running) = self.running.remove(&worker) else {
            return;
        };
        let turn = running.turn;
        let id = &self.plan.jobs[turn.job].id;
        self.crashes.examine(id, &mut report.attempt);
        let is_recalled = report.was_stopped() && running.recall.is_none();
        if !report.was_stopped() && !running.was_troubled {
            self.watch.hear(&GpuNews {
                event: GpuEvent::EndedWell,
                gpus: devices_used_by([&report.attempt]).into_iter().collect(),
                is_held: false,
            });
        }
        if is_recalled || !report.was_stopped() {
            report.is_retried = self.schedule.end(turn, self.plan.end_of(turn, &report));
        }
        if is_recalled && !report.is_retried {
            self.schedule.start_again(turn);
        }
        // What a recalled attempt has failed stands. Without that, it is as if it had not begun.
        if is_recalled && !report.attempt.has_failed() {
            return;
        }
        let progress = self.progress.entry(turn.job).or_default();
        progress.is_unwatched |= is_recalled;
        if let Some(retried) = turn.retry_of.and_then(|it| progress.reports.get_mut(&it)) {
            retried.is_retried =
                report.was_stopped() || conclude::tries_again(&report.attempt, &retried.attempt);
        }
        progress.reports.insert(turn.number, report);
        if self.plan.repeats.until_failure {
            let forgotten = progress.forget_old_pass(self.plan.out);
            self.stop_on_error(forgotten);
        }
        if self.schedule.is_done(turn.job) {
            self.conclude(turn.job, None);
        }
    }

    /// `why_unfinished` is `None` for a job that has made all its attempts.
    fn conclude(&mut self, job: usize, why_unfinished: Option<&str>) {
        let progress = self.progress.remove(&job).unwrap_or_default();
        let (plan, id) = (self.plan, &self.plan.jobs[job].id);
        let is_ignored = plan.settings.expectations.ignores(id);
        let reports = progress.reports.into_values().collect();
        let (status, attempts) = conclude::conclude_job(
            reports,
            why_unfinished,
            is_ignored,
            &plan.settings,
            plan.out,
        );
        self.stop_on_error(progress.folder.map_or(Ok(()), |folder| folder.close()));
        let used = devices_used_by(&attempts);
        if plan.sanity.is_some() {
            let in_use = used.iter().filter(|gpu| !self.watch.is_retired(gpu));
            let checks = in_use.map(|gpu| (gpu.clone(), format!("after {id}")));
            self.sanity_checks.extend(checks);
        }
        let mut result = CaseResult {
            id: id.clone(),
            status,
            rerun: (plan.rerun)(id),
            attempts,
            made_by: Some(plan.provenance_on(&used)),
            hash_of_files: plan.jobs[job].hash_of_files(),
            is_from_earlier_run: false,
        };
        if let Some(baseline) = plan.baseline {
            baseline.mark(&mut result);
        }
        for original in plan.jobs[job].reserves_needed_after(&result) {
            if let Some(held) = plan.jobs.iter().position(|job| job.id == original.id) {
                self.schedule.hold(held, false);
                self.progress.entry(held).or_default();
            }
        }
        (self.observe)(&RunEvent::CaseFinished(result.clone()));
        self.results.cases.push(result);
        if let Some(most) = plan.early_end.max_failures
            && why_unfinished.is_none()
            && let failed = self.results.with_status(Status::Failed)
            && failed.filter(|case| case.fails_the_run()).count() >= most
        {
            self.stop(OwnStop::Limit(format!("it reached --max-failures {most}")));
        }
    }
}

/// Ending the run.
impl Dispatcher<'_, '_> {
    fn is_stopping(&self) -> bool {
        self.control.stop.is_raised()
    }

    fn stop(&mut self, why: OwnStop) {
        if !self.is_stopping() {
            self.own_stop = Some(why);
            self.control.stop.raise();
        }
    }

    fn stop_on_error<T>(&mut self, result: Result<T>) -> Option<T> {
        let stop = |error: Error| self.stop(OwnStop::Error(error.to_string()));
        result.map_err(stop).ok()
    }

    fn into_results(mut self) -> RunResults {
        let culprits = self.sicknesses.iter().map(|sickness| sickness.culprit);
        self.results.at_fault = culprits.max();
        let mut diagnoses: Vec<String> = self.sicknesses.drain(..).map(|it| it.text).collect();
        let mut remark = "the run stopped".to_owned();
        let stopped = match (self.own_stop.take(), self.results.at_fault) {
            (Some(OwnStop::Error(why)), _) => Some((StopCause::Fault, why)),
            (None, _) if self.is_stopping() => {
                Some((StopCause::Signal, "it was interrupted".into()))
            }
            _ if self.progress.is_empty() => None,
            (Some(OwnStop::Limit(why)), _) => Some((StopCause::Fault, why)),
            (_, culprit) => {
                remark.extend(culprit.map(|it| format!(": the {it} fails the health check")));
                Some((StopCause::Fault, std::mem::take(&mut diagnoses).join("\n")))
            }
        };
        if let Some((cause, why)) = stopped {
            self.results.stop(cause, why);
        }
        self.results.warnings.extend(diagnoses);
        while let Some(&job) = self.progress.keys().next() {
            self.conclude(job, Some(&remark));
        }
        self.results.cases.sort_by(|a, b| a.id.cmp(&b.id));
        self.results
    }
}
