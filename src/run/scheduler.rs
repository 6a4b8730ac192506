//! Hands cases to workers, retries them, and stops the run when it must.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::attempt::{self, RunControl};
use super::history::History;
use super::results::{Attempt, CaseResult, FORMAT, RunResults, ShardInfo, Status, TargetInfo};
use super::worker::WorkOrder;
use crate::case::CaseSetup;
use crate::error::IoContext;
use crate::event::{Check, Verdict};
use crate::targets::tools;
use crate::text::one_line;
use crate::{Case, Result, files, report, system};

pub(crate) const INTERRUPTED: &str = "it was interrupted";

pub(crate) struct Plan<'a> {
    pub cases: Vec<Case>,
    /// Its `out_dir` is the run's output folder.
    pub setup: CaseSetup,
    pub jobs: usize,
    pub repeat: u32,
    pub retries: u32,
    /// For one reply, in a retry that follows a timeout.
    pub retry_timeout: Duration,
    pub retry_ignored: bool,
    pub ignored: BTreeSet<String>,
    /// The known-good program, and how long it may run.
    pub sanity: Option<(String, Duration)>,
    pub shard: Option<ShardInfo>,
    pub rerun: &'a (dyn Fn(&Case) -> String + Sync),
}

pub(crate) enum RunEvent {
    CaseStarted(&'static str),
    CaseFinished(CaseResult),
}

struct Run<'a> {
    plan: &'a Plan<'a>,
    control: RunControl<'a>,
    stopper: &'a UnixStream,
    fault: OnceLock<String>,
}

pub(crate) fn run(mut plan: Plan, observe: &mut dyn FnMut(&RunEvent)) -> Result<RunResults> {
    system::adopt_orphans()?;
    let (stop, stopper) = UnixStream::pair().cannot("create a socket")?;
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        stopper
            .try_clone()
            .and_then(|copy| signal_hook::low_level::pipe::register(signal, copy))
            .cannot("catch a signal")?;
    }
    let history = History::read(&plan.setup);
    history.order(&mut plan.cases);
    let started = jiff::Timestamp::now().to_string();
    let control = RunControl {
        began: Instant::now(),
        stop: stop.as_fd(),
    };
    let run = Run {
        plan: &plan,
        control,
        stopper: &stopper,
        fault: OnceLock::new(),
    };

    run.check_sanity(
        "before the first case",
        0,
        &plan.setup.target.pool.devices[..1]
            .iter()
            .map(|device| device.id.clone())
            .collect(),
    );
    let (next, mut cases) = (AtomicUsize::new(0), Vec::new());
    std::thread::scope(|scope| {
        let (sender, events) = mpsc::channel();
        for worker in 0..plan.jobs.min(plan.cases.len()) {
            let (run, next, sender) = (&run, &next, sender.clone());
            scope.spawn(move || {
                while let Some(case) = run.plan.cases.get(next.fetch_add(1, Ordering::Relaxed)) {
                    run.work_on(case, worker, &|event| drop(sender.send(event)));
                }
            });
        }
        drop(sender);
        for event in events {
            observe(&event);
            if let RunEvent::CaseFinished(result) = event {
                cases.push(result);
            }
        }
    });
    // What a supervisor left behind by being killed itself.
    system::kill_descendants();

    cases.sort_by(|a, b| a.name.cmp(&b.name));
    history.save(&cases);
    Ok(RunResults {
        format: FORMAT,
        target: TargetInfo::of(&plan.setup.target),
        started,
        seconds: control.began.elapsed().as_secs_f64(),
        shard: plan.shard.clone(),
        stopped: run
            .fault
            .get()
            .cloned()
            .or_else(|| control.is_stopping().then(|| INTERRUPTED.into())),
        warnings: run.clean_emulator().into_iter().collect(),
        cases,
    })
}

impl Run<'_> {
    fn stop(&self, fault: String) {
        self.fault.get_or_init(|| fault);
        // The other end is open for as long as the run lasts.
        let _ = (&mut &*self.stopper).write(&[0]);
    }

    fn work_on(&self, case: &Case, worker: usize, send: &dyn Fn(RunEvent)) {
        let mut attempts = Vec::new();
        let status = self
            .attempt_case(case, worker, &mut attempts, send)
            .unwrap_or_else(|error| {
                self.stop(error.to_string());
                Status::NotRun
            });
        if status == Status::NotRun {
            attempts.extend(attempts.is_empty().then(Attempt::default));
            let remark = Some("the run stopped".into());
            attempts.last_mut().into_iter().for_each(|last| {
                last.checks
                    .push(Check::new("not run", Verdict::Unresolved, remark.clone()))
            });
        }
        let used = attempts
            .iter()
            .flat_map(|attempt| &attempt.leases)
            .flat_map(|lease| lease.devices.clone())
            .collect();
        send(RunEvent::CaseFinished(CaseResult {
            name: case.name.into(),
            status,
            rerun: (self.plan.rerun)(case),
            attempts,
        }));
        self.check_sanity(&format!("after {}", case.name), worker, &used);
    }

    fn attempt_case(
        &self,
        case: &Case,
        worker: usize,
        attempts: &mut Vec<Attempt>,
        send: &dyn Fn(RunEvent),
    ) -> Result<Status> {
        let plan = self.plan;
        let is_ignored = plan.ignored.contains(case.name);
        let retries = if is_ignored && !plan.retry_ignored {
            0
        } else {
            plan.retries
        };
        let mut order = WorkOrder {
            case: case.name.into(),
            sanity_program: None,
            setup: plan.setup.clone(),
        };
        let folder = Path::new("outputs").join(case.name);
        files::remove(&plan.setup.out_dir.join(&folder))?;
        let mut has_failed_for_good = false;
        for _ in 0..plan.repeat {
            for retry in 0..=retries {
                if self.control.is_stopping() {
                    return Ok(Status::NotRun);
                }
                if attempts.is_empty() {
                    send(RunEvent::CaseStarted(case.name));
                }
                let folder = if attempts.is_empty() {
                    folder.clone()
                } else {
                    folder.join(format!("attempt-{}", attempts.len() + 1))
                };
                let limit = order.setup.limits.for_case(case);
                let (attempt, was_cut_short) =
                    self.attempt(order.clone(), limit, worker, folder)?;
                let (has_failed, timed_out) = (
                    attempt.has_failed(),
                    attempt
                        .failures()
                        .any(|check| check.remark.as_deref() == Some("timeout")),
                );
                attempts.push(attempt);
                if was_cut_short {
                    return Ok(Status::NotRun);
                }
                if !has_failed {
                    break;
                }
                has_failed_for_good |= retry == retries;
                if timed_out && retry < retries {
                    order.setup.limits.command = order.setup.limits.command.max(plan.retry_timeout);
                }
            }
        }
        let was_tested = |attempt: &Attempt| {
            attempt
                .checks
                .iter()
                .any(|check| check.verdict.was_tested())
        };
        Ok(match has_failed_for_good {
            true if is_ignored => Status::Ignored,
            true => Status::Failed,
            false if attempts.iter().any(Attempt::has_failed) => Status::Flaky,
            false if attempts.iter().any(was_tested) => Status::Passed,
            false => Status::Unsupported,
        })
    }

    fn attempt(
        &self,
        order: WorkOrder,
        limit: Duration,
        worker: usize,
        folder: PathBuf,
    ) -> Result<(Attempt, bool)> {
        let blank = Attempt {
            folder,
            worker,
            ..Attempt::default()
        };
        let result = attempt::run(order, limit, blank, &self.plan.setup.out_dir, self.control)?;
        if result.0.has_failed() {
            // A failure here comes again at the end of the run, where it is reported.
            self.clean_emulator();
        }
        Ok(result)
    }

    /// Runs the known-good program on each of `devices`, and stops the run if it fails.
    fn check_sanity(&self, when: &str, worker: usize, devices: &BTreeSet<String>) {
        let Some((program, limit)) = &self.plan.sanity else {
            return;
        };
        for id in devices.iter().take_while(|_| !self.control.is_stopping()) {
            let mut setup = self.plan.setup.clone();
            setup.target.pool.devices.retain(|device| device.id == *id);
            (setup.limits.command, setup.interactive) = (*limit, false);
            let whole_limit = setup.limits.scale(setup.limits.case);
            let order = WorkOrder {
                case: "sanity-check".into(),
                sanity_program: Some(program.clone()),
                setup,
            };
            let folder = PathBuf::from(format!("outputs/sanity-check-{worker}"));
            match self.attempt(order, whole_limit, worker, folder) {
                Err(error) => self.stop(error.to_string()),
                Ok((attempt, _)) => {
                    if let Some(check) = attempt.failures().next() {
                        let (what, folder) =
                            (one_line(&report::title(check)), attempt.folder.display());
                        let details = report::explain(check);
                        self.stop(format!("the machine is at fault, not the cases: the sanity check failed on GPU {id} {when}: {what}; see {folder}\n{details}"));
                    }
                }
            }
        }
    }

    /// Frees emulated GPUs that killed cases stranded. Older releases of mirage lack the command.
    fn clean_emulator(&self) -> Option<String> {
        let target = &self.plan.setup.target;
        let cleaned = tools::output_of(
            target
                .environment
                .command(&target.emulator.as_ref()?.mirage)
                .arg("cleanup"),
        );
        cleaned.err().map(|error| error.to_string())
    }
}
