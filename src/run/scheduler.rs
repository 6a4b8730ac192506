//! Hands jobs to workers, retries them, and stops the run when it must.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use super::attempt::{self, AttemptEnd, RunControl};
use super::history::History;
use super::spread;
use super::work_order::WorkOrder;
use super::{Job, JobFolder, JobKind};
use crate::dejagnu;
use crate::expectation::Expectations;
use crate::job::Settings;
use crate::machine::need::Gpus;
use crate::replay::format::{DIALOGUES_FILE, Recording};
use crate::results::check::{Cause, Check, Verdict, explain, title};
use crate::results::format::Provenance;
use crate::results::format::{Attempt, CaseResult, RunEvent, RunResults, Status, StopCause};
use crate::results::test_id::TestId;
use crate::snapshot;
use crate::sys::error::Result;
use crate::sys::files;
use crate::sys::system::{self, StopRequest};
use crate::sys::text::one_line;
use crate::targets::tools;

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

pub(crate) struct SanityCheck {
    /// The known-good program.
    pub program: String,
    pub limit: Duration,
}

struct Run<'a> {
    plan: &'a Plan<'a>,
    control: RunControl<'a>,
    /// Why the run stopped itself.
    fault: OnceLock<String>,
}

/// What a job has come to so far.
#[derive(Default)]
struct Progress {
    attempts: Vec<Attempt>,
    /// One repetition has failed, and so have its retries.
    has_failed_for_good: bool,
}

/// One of the threads that take jobs.
struct Worker<'a> {
    run: &'a Run<'a>,
    number: usize,
}

pub(crate) fn run(mut plan: Plan, observe: &mut dyn FnMut(&RunEvent)) -> Result<RunResults> {
    for job in &plan.jobs {
        JobFolder::inspect(&plan.out.join(job.id.folder()))?;
    }
    system::adopt_orphans()?;
    let stop = StopRequest::catch()?;
    let _probes = dejagnu::share_folder(plan.jobs.iter_mut().filter_map(Job::exp_file), plan.out)?;
    let history = History::read(&plan.settings);
    history.order(&mut plan.jobs);
    let mut results = RunResults::starting_now(&plan.settings.target);
    let run = Run {
        plan: &plan,
        control: RunControl {
            began: Instant::now(),
            stop: &stop,
        },
        fault: OnceLock::new(),
    };

    let first_device = plan.settings.target.pool.devices.iter().take(1);
    let first_device = first_device.map(|device| device.id.clone()).collect();
    Worker {
        run: &run,
        number: 0,
    }
    .check_sanity("before the first case", &first_device);
    results.cases = run.work_through_jobs(observe);
    // What a supervisor left behind by being killed itself.
    system::kill_descendants();

    results.cases.sort_by(|a, b| a.id.cmp(&b.id));
    if plan.recording.is_none() {
        history.save(&results.cases);
    }
    results.seconds = run.control.began.elapsed().as_secs_f64();
    results
        .warnings
        .extend(run.clean_up_launcher().err().map(|error| error.to_string()));
    if let Some(fault) = run.fault.get() {
        results.stop(StopCause::Fault, fault.clone());
    } else if stop.is_raised() {
        results.stop(StopCause::Signal, "it was interrupted".into());
    }
    Ok(results)
}

impl Run<'_> {
    fn work_through_jobs(&self, observe: &mut dyn FnMut(&RunEvent)) -> Vec<CaseResult> {
        let next = &AtomicUsize::new(0);
        let (sender, events) = mpsc::channel();
        let mut finished = Vec::new();
        std::thread::scope(|scope| {
            for number in 0..self.plan.workers {
                let worker = Worker { run: self, number };
                let sender = sender.clone();
                scope.spawn(move || {
                    while let Some(job) = self.plan.jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                        worker.work_on(job, &|event| drop(sender.send(event)));
                    }
                });
            }
            drop(sender);
            for event in events {
                observe(&event);
                if let RunEvent::CaseFinished(result) = event {
                    finished.push(result);
                }
            }
        });
        finished
    }

    fn stop(&self, fault: String) {
        self.fault.get_or_init(|| fault);
        self.control.stop.raise();
    }

    fn provenance_on(&self, used: &BTreeSet<String>) -> Provenance {
        let pool = &self.plan.settings.target.pool.devices;
        let devices = pool.iter().filter(|device| used.contains(&device.id));
        let names: Vec<String> = devices
            .map(|device| format!("{} (GPU {})", device.name, device.id))
            .collect();
        let mut provenance = self.plan.provenance.clone();
        if !names.is_empty() {
            provenance.device = names.join(", ");
        }
        provenance
    }

    fn is_stopping(&self) -> bool {
        self.control.stop.is_raised()
    }

    /// Frees the devices that killed jobs left behind. Older launchers lack the command.
    fn clean_up_launcher(&self) -> Result<()> {
        let target = &self.plan.settings.target;
        if let Some(launcher) = &target.launcher {
            tools::output_of(&mut launcher.clean_up_command(&target.environment))?;
        }
        Ok(())
    }
}

impl Worker<'_> {
    fn work_on(&self, job: &Job, send: &dyn Fn(RunEvent)) {
        let mut progress = Progress::default();
        let mut status = Status::NotRun;
        if !self.run.is_stopping() {
            send(RunEvent::CaseStarted(job.id.clone()));
            match self.in_folder_of(job, || self.repeat(job, &mut progress)) {
                Ok(outcome) => status = outcome,
                Err(error) => self.run.stop(error.to_string()),
            }
        }
        let mut attempts = progress.attempts;
        if status == Status::NotRun && progress.has_failed_for_good {
            // The repetitions that are missing could not have changed that.
            status = self.status_of_failed(job);
        } else if status == Status::NotRun {
            let mut last = attempts.pop().unwrap_or_default();
            let remark = Some("the run stopped".into());
            last.checks
                .push(Check::new("not run", Verdict::Unresolved, remark));
            attempts.push(last);
        }
        let leases = attempts.iter().flat_map(|attempt| &attempt.leases);
        let used_devices = leases.flat_map(|lease| lease.devices.clone()).collect();
        send(RunEvent::CaseFinished(CaseResult {
            id: job.id.clone(),
            status,
            rerun: (self.run.plan.rerun)(&job.id),
            attempts,
            made_by: Some(self.run.provenance_on(&used_devices)),
            is_from_earlier_run: false,
        }));
        self.check_sanity(&format!("after {}", job.id), &used_devices);
    }

    fn status_of_failed(&self, job: &Job) -> Status {
        if self.run.plan.settings.expectations.ignores(&job.id) {
            Status::Ignored
        } else {
            Status::Failed
        }
    }

    /// Clears the job's folder, and notes what `work` writes there.
    fn in_folder_of<T>(&self, job: &Job, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let folder = JobFolder::inspect(&self.run.plan.out.join(job.id.folder()))?;
        folder.clear()?;
        let result = work();
        let closed = folder.close();
        result.and_then(|result| closed.map(|()| result))
    }

    /// Runs the job as often as `--repeat` says, each time with its retries.
    fn repeat(&self, job: &Job, progress: &mut Progress) -> Result<Status> {
        let Progress {
            attempts,
            has_failed_for_good,
        } = progress;
        let plan = self.run.plan;
        let is_ignored = plan.settings.expectations.ignores(&job.id);
        let retries = if is_ignored && !plan.retry_ignored {
            0
        } else {
            plan.retries
        };
        let mut settings = plan.settings.clone();
        settings.expectations = plan.settings.expectations.of_job(&job.id);
        let mut job = job.clone();
        snapshot::discard_stale(&settings.suite, job.id.as_str(), |key| {
            settings.could_use(key)
        })?;
        for repeats_left in (0..plan.repeat).rev() {
            settings.repetition.more_follow = repeats_left > 0;
            for retries_left in (0..=retries).rev() {
                if self.run.is_stopping() {
                    return Ok(Status::NotRun);
                }
                let folder = match attempts.len() {
                    0 => job.id.folder(),
                    earlier => job.id.folder().join(format!("attempt-{}", earlier + 1)),
                };
                let (attempt, end) = self.attempt(&job, &settings, folder)?;
                if let JobKind::DejaGnu(script) = &mut job.kind {
                    // A wrong answer may be why it failed.
                    script.shared_probes = None;
                }
                let has_failed = attempt.has_failed();
                let has_timed_out = attempt
                    .failures()
                    .any(|check| check.cause == Some(Cause::Timeout));
                if attempt
                    .failures()
                    .all(|check| check.cause == Some(Cause::Snapshot))
                {
                    settings
                        .repetition
                        .note(&settings.suite, &attempt.snapshots);
                } else if retries_left == 0 {
                    settings.repetition.follows_failure = true;
                }
                attempts.push(attempt);
                if end == AttemptEnd::Stopped {
                    return Ok(Status::NotRun);
                } else if !has_failed {
                    break;
                } else if retries_left == 0 {
                    *has_failed_for_good = true;
                } else if has_timed_out {
                    settings.limits.reply = settings.limits.reply.max(plan.retry_timeout);
                }
            }
        }
        Ok(match *has_failed_for_good {
            true => self.status_of_failed(&job),
            false if attempts.iter().any(Attempt::has_failed) => Status::Flaky,
            false if attempts.iter().any(Attempt::has_tested) => Status::Passed,
            false => Status::Unsupported,
        })
    }

    /// `folder` is relative to the output folder.
    fn attempt(
        &self,
        job: &Job,
        settings: &Settings,
        folder: PathBuf,
    ) -> Result<(Attempt, AttemptEnd)> {
        let out = self.run.plan.out;
        let order = WorkOrder {
            job: job.clone(),
            part: None,
            settings: settings.clone(),
            folder: out.join(&folder),
        };
        if let Some(recording) = self.run.plan.recording {
            let file = order.folder.join(DIALOGUES_FILE);
            files::replace_with(&file, |file| recording.write_case(&job.id, file))?;
        }
        let blank = Attempt {
            folder,
            worker: self.number,
            ..Attempt::default()
        };
        let control = self.run.control;
        let (mut attempt, end) = match spread::width(job, settings, self.run.plan.allowed_workers) {
            0 | 1 => attempt::run(&order, blank, control)?,
            width => spread::run(&order, blank, control, width)?,
        };
        let our_folders = [out, &settings.suite.programs, settings.cache.folder()];
        // DejaGnu does this for its own files.
        if job.id.is_case() {
            attempt::note_bad_names(&mut attempt, &our_folders);
        }
        if attempt.has_failed() {
            // A failure here comes again at the end of the run, where it is reported.
            let _ = self.run.clean_up_launcher();
        }
        Ok((attempt, end))
    }

    /// Runs the known-good program on each of `devices`, and stops the run if it fails.
    fn check_sanity(&self, when: &str, devices: &BTreeSet<String>) {
        let Some(sanity) = &self.run.plan.sanity else {
            return;
        };
        let job = Job {
            id: TestId::new(format!("sanity-check-{}", self.number)),
            kind: JobKind::Sanity {
                program: sanity.program.clone(),
            },
            gpus: Gpus::Exactly(1),
            limit: None,
            parts: 1,
        };
        for id in devices.iter().take_while(|_| !self.run.is_stopping()) {
            let mut settings = self.run.plan.settings.clone();
            settings
                .target
                .pool
                .devices
                .retain(|device| device.id == *id);
            settings.limits.reply = sanity.limit;
            settings.interactive = false;
            settings.expectations = Expectations::default();
            let attempt =
                match self.in_folder_of(&job, || self.attempt(&job, &settings, job.id.folder())) {
                    Ok((attempt, _)) => attempt,
                    Err(error) => return self.run.stop(error.to_string()),
                };
            if let Some(check) = attempt.failures().next() {
                self.run.stop(format!(
                    "the machine is at fault, not the cases: the sanity check failed on GPU {id} {when}: {}; see {}\n{}",
                    one_line(&title(check)),
                    attempt.folder.display(),
                    explain(check)
                ));
            }
        }
    }
}
