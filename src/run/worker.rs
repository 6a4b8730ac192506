//! The process that does one job.
//!
//! Its standard output is the runner's pipe, on which it writes events as lines of JSON. The last
//! is `Finished`; without that, the runner knows that the worker died.

use std::fs::File;
use std::os::fd::AsFd;
use std::rc::Rc;

use rustix::process::{self, Signal};

use super::JobKind;
use super::work_order::WorkOrder;
use crate::case::{Case, Cx};
use crate::dejagnu;
use crate::job::{JobContext, Part};
use crate::machine::lease::LockFiles;
use crate::machine::need::{Gpus, Need};
use crate::results::event::CaseEvent;
use crate::results::log::Log;
use crate::script::ScriptTest;
use crate::sys::error::{IoContext, Result};
use crate::sys::system;

pub(super) fn work(order: WorkOrder, cases: &[Case]) -> Result<u8> {
    system::adopt_orphans()?;
    // Linux sends this signal when the parent's *thread* ends, and an emulator may start us from a
    // short-lived one. The supervisor kills what an emulator leaves.
    if order.settings.target.launcher.is_none() {
        process::set_parent_process_death_signal(Some(Signal::KILL))
            .cannot("follow the supervisor")?;
    }
    system::restore_default_signals();
    system::forbid_cores();
    system::confine_signals();
    let description = std::env::args_os().next_back().unwrap_or_default();
    // SAFETY: the supervisor gives this last argument, and keeps those files open for us.
    let lock_files = unsafe { LockFiles::inherit(&description.to_string_lossy()) }?;
    // Events alone go to the runner's pipe, whatever the job prints.
    let pipe = std::io::stdout()
        .as_fd()
        .try_clone_to_owned()
        .cannot("keep the event pipe")?;
    rustix::stdio::dup2_stdout(std::io::stderr()).cannot("redirect the job's output")?;

    let WorkOrder {
        mut job,
        part,
        settings,
        folder,
    } = order;
    if let JobKind::DejaGnu(_) = job.kind {
        job.gpus = dejagnu::gpus_on(&settings.target.pool, job.gpus);
    }
    let context = JobContext::new(
        settings,
        folder,
        job.gpus,
        lock_files,
        job.limit,
        Log::new(File::from(pipe)),
    );
    if let Some(skipped) = context.skip() {
        context.report(skipped, None);
        context.log.emit_now(&CaseEvent::Finished);
        return Ok(0);
    }
    match &job.kind {
        JobKind::Case => {
            let name = job.id.as_str();
            let case = match cases.iter().find(|case| case.name == name) {
                Some(case) => *case,
                None => ScriptTest::read(&context.settings.suite.programs, name)?.into_case(),
            };
            run_case(&case, part, &context);
        }
        JobKind::DejaGnu(script) => dejagnu::run_file(script, job.gpus, &context),
        JobKind::Health(steps) => steps.take(&context),
    }
    context.log.emit_now(&CaseEvent::Finished);
    Ok(0)
}

fn run_case(case: &Case, part: Option<Part>, context: &Rc<JobContext>) {
    if case.needs.contains(&Need::KernelCores) {
        system::allow_cores();
    }
    let first_program = case.declared_programs().into_iter().next();
    let cx = Cx::new(context.clone(), case.name, first_program);
    if let Some(part) = part {
        cx.keep_to(part);
    }
    cx.execute(|cx| {
        // Before anything is built for a GPU that is not there.
        if let Some(why) = &context.settings.target.pool.why_empty {
            cx.require_that(case.gpus == Gpus::None, why)?;
        }
        for &need in case.needs {
            cx.require(need)?;
        }
        (case.body)(cx)
    });
    if part.is_some() {
        context.log.emit(&CaseEvent::Variants(cx.variants_seen()));
    }
}
