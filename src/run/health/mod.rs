//! Tells a sick machine from a sick debugger, and both from a test that is merely red.

pub(crate) mod command;
mod steps;
pub(super) mod watch;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

pub(super) use self::steps::HealthSteps;
use self::steps::KERNEL_STEP;
use super::attempt::{self, RunControl};
use super::config::Setup;
use super::work_order::WorkOrder;
use super::{Job, JobFolder, JobKind};
use crate::causes::{debugger_cores, excerpt};
use crate::job::{AttemptTerms, Settings};
use crate::machine::need::Gpus;
use crate::results::check::{Cause, Check, Verdict, explain, title};
use crate::results::event::CaseEvent;
use crate::results::event_log::events_of;
use crate::results::format::{Attempt, Culprit};
use crate::results::test_id::TestId;
use crate::sys::error::{Error, Result};
use crate::sys::files;
use crate::sys::text::one_line;

/// In the folder of a check: its dialogue, and the evidence of a timeout.
const LOG_FILE: &str = "gdb.log";

/// `--sanity-check`: the first step of the health check, with a program of the suite's.
pub(crate) struct SanityCheck {
    pub program: PathBuf,
    pub limit: Duration,
}

pub(super) struct HealthCheck<'a> {
    settings: Settings,
    setup: &'a Setup,
    /// Those of the debugger that `--gdb` has displaced. It is looked for only when it is needed.
    control: OnceLock<Option<Settings>>,
}

pub(super) enum Diagnosis {
    Healthy,
    Sick(Sickness),
    /// The check itself could not be made, for this reason.
    Unknown(String),
}

pub(super) struct Sickness {
    pub culprit: Culprit,
    /// Whose fault it is, which step failed and how, on several lines.
    pub text: String,
}

impl SanityCheck {
    /// A check that fails is an error, which blames the machine. `when` is such as `after simple`.
    pub(super) fn run(
        &self,
        gpu: &str,
        when: &str,
        worker: usize,
        settings: &Settings,
        control: RunControl,
    ) -> Result<()> {
        let steps = HealthSteps {
            program: self.program.clone(),
            uses_debugger: false,
        };
        let name = format!("sanity-check-{worker}");
        let attempt = take_steps(steps, &name, gpu, self.limit, settings, control)?;
        let failure = attempt.iter().flat_map(Attempt::failures).next();
        failure.map_or(Ok(()), |check| {
            Err(Error::Setup(format!(
                "the machine is at fault, not the cases: the sanity check failed on GPU {gpu} {when}\n{}",
                evidence(check, &name, control.out)
            )))
        })
    }
}

impl<'a> HealthCheck<'a> {
    pub fn new(settings: &Settings, setup: &'a Setup) -> Self {
        let settings = Settings {
            // An optimised kernel has no next line to step to.
            compile_flags: Vec::new(),
            ..settings.clone()
        };
        Self {
            settings,
            setup,
            control: OnceLock::new(),
        }
    }

    pub fn diagnose(&self, gpu: &str, control: RunControl) -> Result<Diagnosis> {
        let text = include_str!("health.cpp");
        let cache = &self.settings.cache;
        let source = cache.entry("health.cpp", text, |job| files::replace(&job.output, text))?;
        let steps = HealthSteps {
            program: source.path,
            uses_debugger: true,
        };
        let limit = self.settings.limits.reply;
        let take =
            |name: &str, settings| take_steps(steps.clone(), name, gpu, limit, settings, control);
        let stopped = || Diagnosis::Unknown("the run stopped".into());

        let name = format!("health-{}", gpu.replace('/', "_"));
        let Some(attempt) = take(&name, &self.settings)? else {
            return Ok(stopped());
        };
        let Some(failed) = first_bad_step(&attempt) else {
            return Ok(Diagnosis::Healthy);
        };
        if failed.cause == Some(Cause::Build) {
            let why = format!("its program does not compile\n{}", explain(failed));
            return Ok(Diagnosis::Unknown(why));
        }
        let mut control_result = None;
        if !is_without_debugger(failed)
            && let Some(settings) = self.control_on(gpu)
        {
            let Some(attempt) = take(&format!("{name}-control"), settings)? else {
                return Ok(stopped());
            };
            let debugger = settings.target.debugger.program.as_path();
            control_result = Some((debugger, first_bad_step(&attempt).is_none()));
        }
        let (culprit, reason) = blame(failed, control_result);
        let evidence = evidence(failed, &name, control.out);
        let text = format!("the {culprit} is at fault: on GPU {gpu}, {reason}\n{evidence}");
        Ok(Diagnosis::Sick(Sickness { culprit, text }))
    }

    /// `None` unless the target has another debugger of its own, which supports `gpu`.
    fn control_on(&self, gpu: &str) -> Option<&Settings> {
        let open = || {
            self.setup.options.gdb.as_ref()?;
            let mut options = self.setup.options.clone();
            options.gdb = None;
            let backend = self.settings.backend();
            let target = backend.open(&options, &self.settings.cache).ok()?;
            let tested = &self.settings.target.debugger.program;
            (!files::is_same(&target.debugger.program, tested)).then(|| Settings {
                target,
                ..self.settings.clone()
            })
        };
        let settings = self.control.get_or_init(open).as_ref()?;
        let mut devices = settings.target.pool.devices.iter();
        devices.any(|device| device.id == gpu).then_some(settings)
    }
}

/// Runs `steps` on `gpu` alone, as the job `name`. `None` if the run's stop cut that short.
fn take_steps(
    steps: HealthSteps,
    name: &str,
    gpu: &str,
    reply_limit: Duration,
    settings: &Settings,
    control: RunControl,
) -> Result<Option<Attempt>> {
    let mut devices = settings.target.pool.devices.clone();
    devices.retain(|device| device.id == gpu);
    let terms = AttemptTerms {
        expectations: Default::default(),
        reply_limit,
        devices,
        aids: Default::default(),
    };
    let id = TestId::new(name);
    let order = WorkOrder {
        folder: control.out.join(id.folder()),
        job: Job {
            reserve: None,
            id,
            kind: JobKind::Health(steps),
            gpus: Gpus::Exactly(1),
            limit: None,
            parts: 1,
        },
        part: None,
        settings: settings.for_attempt(terms),
    };
    let folder = JobFolder::inspect(&order.folder)?;
    folder.clear()?;
    let began = std::time::SystemTime::now();
    let report = attempt::run(&order, 0, control)?;
    // Each GPU is checked, and the tests that crashed have left a core already.
    for core in debugger_cores(&order.folder, &settings.target.debugger.program, began) {
        files::remove(&core)?;
    }
    files::replace_with(&order.folder.join(LOG_FILE), |log| {
        events_of(&report.attempt, control.out).try_for_each(|event| match event {
            CaseEvent::Dialogue { text, .. } => log.write_all(text.as_bytes()),
            _ => Ok(()),
        })
    })?;
    folder.close()?;
    Ok((!report.was_stopped()).then_some(report.attempt))
}

/// A step that was skipped shows no health either.
fn first_bad_step(attempt: &Attempt) -> Option<&Check> {
    let mut checks = attempt.checks.iter();
    checks.find(|check| check.verdict != Verdict::Pass)
}

fn is_without_debugger(step: &Check) -> bool {
    step.name.starts_with(KERNEL_STEP)
}

/// `control` is the target's own debugger, with whether it passed.
fn blame(failed: &Check, control: Option<(&Path, bool)>) -> (Culprit, String) {
    match control {
        _ if is_without_debugger(failed) => {
            (Culprit::Machine, "a kernel fails with no debugger".into())
        }
        Some((debugger, true)) => {
            let reason = format!(
                "it fails the health check, which {} passes",
                debugger.display()
            );
            (Culprit::Debugger, reason)
        }
        Some((debugger, false)) => {
            let reason = format!("{} fails the health check too", debugger.display());
            (Culprit::Machine, reason)
        }
        // The driver or the emulator refused, or no lease could be had.
        None if failed.verdict != Verdict::Fail => {
            (Culprit::Machine, "no program can be debugged".into())
        }
        None => {
            let reason = "a kernel runs by itself, but not under the debugger";
            (Culprit::Debugger, reason.into())
        }
    }
}

fn evidence(failed: &Check, job: &str, out: &Path) -> String {
    let mut failed = failed.clone();
    if let Some(failure) = &mut failed.failure {
        // It is a line of ours, and not of a case.
        failure.site = None;
    }
    let log = out.join(TestId::new(job).folder()).join(LOG_FILE);
    format!(
        "  {}: {}\n{}  see {}",
        failed.verdict,
        one_line(&title(&failed)),
        excerpt(&failed),
        log.display()
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_debugger_is_blamed_only_for_what_the_machine_can_do() {
        let culprit = |step: &str, verdict, has_control_passed: Option<bool>| {
            let control = has_control_passed.map(|has_passed| (Path::new("gdb"), has_passed));
            blame(&Check::new(format!("{step}: run"), verdict, None), control).0
        };
        let stop = "stop in the kernel";
        assert_eq!(culprit(KERNEL_STEP, Verdict::Fail, None), Culprit::Machine);
        assert_eq!(culprit(stop, Verdict::Fail, None), Culprit::Debugger);
        assert_eq!(culprit(stop, Verdict::Fail, Some(true)), Culprit::Debugger);
        assert_eq!(culprit(stop, Verdict::Fail, Some(false)), Culprit::Machine);
        assert_eq!(culprit(stop, Verdict::Unresolved, None), Culprit::Machine);
    }
}
