//! The job that runs a known-good program, to tell a sick machine from a sick debugger.

use std::rc::Rc;
use std::time::Duration;

use super::attempt::{self, RunControl};
use super::work_order::WorkOrder;
use super::{Job, JobFolder, JobKind};
use crate::case::debugger::Process;
use crate::compile::program::Program;
use crate::job::{AttemptTerms, JobContext, Settings};
use crate::machine::need::Gpus;
use crate::results::check::{Check, explain, title};
use crate::results::event::CaseEvent;
use crate::results::test_id::TestId;
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;
use crate::sys::text::one_line;

const NAME: &str = "a known-good kernel runs";

pub(crate) struct SanityCheck {
    /// The known-good program.
    pub program: String,
    pub limit: Duration,
}

/// A check that is due on one GPU.
pub(super) struct SanityTurn {
    pub device: String,
    /// Such as `after lane-info`.
    pub when: String,
}

impl SanityCheck {
    /// The error of a check that fails blames the machine.
    pub(super) fn run(
        &self,
        turn: &SanityTurn,
        worker: usize,
        settings: &Settings,
        control: RunControl,
    ) -> Result<()> {
        let SanityTurn { device, when } = turn;
        let id = TestId::new(format!("sanity-check-{worker}"));
        let mut terms = AttemptTerms::usual(settings, &id);
        terms.devices.retain(|gpu| gpu.id == *device);
        terms.reply_limit = self.limit;
        terms.expectations = Default::default();
        terms.interactive = false;
        let program = self.program.clone();
        let order = WorkOrder {
            folder: control.out.join(id.folder()),
            job: Job {
                id,
                kind: JobKind::Sanity { program },
                gpus: Gpus::Exactly(1),
                limit: None,
                parts: 1,
            },
            part: None,
            settings: settings.for_attempt(terms),
        };
        let folder = JobFolder::inspect(&order.folder)?;
        folder.clear()?;
        let attempt = attempt::run(&order, worker, control)?.attempt;
        folder.close()?;
        match attempt.failures().next() {
            None => Ok(()),
            Some(check) => Err(Error::Setup(format!(
                "the machine is at fault, not the cases: the sanity check failed on GPU {device} {when}: {}; see {}\n{}",
                one_line(&title(check)),
                attempt.folder.display(),
                explain(check)
            ))),
        }
    }
}

pub(super) fn run(program: &str, context: &Rc<JobContext>) {
    let check = match runs_well(program, context) {
        Ok(()) => Check::passed(NAME),
        Err(error) => {
            let mut place = context.log.failure("", "");
            place.site = None;
            Check {
                name: NAME.into(),
                ..Check::of_error(error, place)
            }
        }
    };
    context.log.emit(&CaseEvent::Check(check));
}

fn runs_well(program: &str, context: &Rc<JobContext>) -> Result<()> {
    let executable = context.build(&Program::new(program))?;
    let lease = context.gpus.lease()?;
    let command = context.environment(&lease).command(executable.path());
    let mut process = Process::spawn(context, lease, command)?;
    match process.wait()? {
        Exit::Code(0) => Ok(()),
        exit => Err(Error::unexpected(
            "a normal exit",
            format!("{}[it {exit}]", process.output()?),
        )),
    }
}
