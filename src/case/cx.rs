//! A running case: what it builds and starts, and how its checks are grouped.
//!
//! The body runs until it returns or an error ends it; a variant contains an error and lets the
//! case go on. Every debugger has quit and been judged by the time the body is over. Only then are
//! snapshots updated, because a case that failed in any other way must not write a baseline.

use std::cell::RefCell;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::rc::Rc;
use std::sync::Mutex;

use super::debugger::{Debugger, Launch, Takeover};
use super::snapshots::Snapshots;
use super::verdicts::Verdicts;
use crate::compile::program::{Executable, Program};
use crate::job::JobContext;
use crate::job::{Part, Share};
use crate::machine::facts::Facts;
use crate::machine::need::Need;
use crate::results::check::Check;
use crate::sys::error::{Error, Result};

/// A running case.
#[derive(Clone)]
pub struct Cx(pub(super) Rc<State>);

pub(super) struct State {
    context: Rc<JobContext>,
    /// What [`Cx::debug`] builds.
    first_program: Option<Program>,
    built: RefCell<Vec<(Program, Executable)>>,
    pub verdicts: Verdicts,
    pub snapshots: Snapshots,
    pub takeover: Takeover,
    share: Share,
}

impl Cx {
    /// `name` is that of the folder of its snapshots.
    pub(crate) fn new(context: Rc<JobContext>, name: &str, first_program: Option<Program>) -> Self {
        Self(Rc::new(State {
            snapshots: Snapshots::new(name, &context.settings),
            takeover: Takeover::new(&context.settings),
            verdicts: Verdicts::default(),
            built: RefCell::default(),
            share: Share::default(),
            first_program,
            context,
        }))
    }

    /// Leaves the variants of the other parts to other processes.
    pub(crate) fn keep_to(&self, part: Part) {
        self.0.share.keep_to(part);
    }

    /// The outermost variants that a part came to, its own or not.
    pub(crate) fn variants_seen(&self) -> Vec<String> {
        self.0.share.variants_seen()
    }

    /// Compiles `program`, or takes it from the cache. No debugger or program may be running,
    /// since compiling must not hold a GPU.
    #[track_caller]
    pub fn build(&self, program: &Program) -> Result<Executable> {
        self.note_site();
        for (known, executable) in self.0.built.borrow().iter() {
            if known == program {
                return Ok(executable.clone());
            }
        }
        self.0.takeover.let_go();
        let executable = self.context().build(program)?;
        self.0
            .built
            .borrow_mut()
            .push((program.clone(), executable.clone()));
        Ok(executable)
    }

    /// Builds the case's first program.
    #[track_caller]
    pub fn executable(&self) -> Result<Executable> {
        match &self.0.first_program {
            Some(program) => self.build(program),
            None => Err(Error::Setup("the case declares no program".into())),
        }
    }

    /// Builds the case's first program and opens a debugger on it.
    #[track_caller]
    pub fn debug(&self) -> Result<Debugger> {
        self.launch(&self.executable()?).debug()
    }

    /// Prepares to debug or run `executable`.
    pub fn launch(&self, executable: &Executable) -> Launch {
        Launch::new(self, Some(executable))
    }

    /// Prepares a debugger that has no program yet.
    pub fn launch_bare(&self) -> Launch {
        Launch::new(self, None)
    }

    /// Runs `body` with `prefix` before the names of its checks. An error ends `body` alone, as
    /// a failed check, and the case goes on.
    pub fn variant(&self, prefix: impl Into<String>, body: impl FnOnce() -> Result<()>) {
        let prefix = prefix.into();
        if !self.0.share.enter_variant(&prefix) {
            // What was declared for it goes with it.
            self.0.verdicts.take_expectation();
            return;
        }
        let had_debugger = self.0.takeover.has_debugger();
        self.0.verdicts.push_prefix(prefix);
        if self.0.verdicts.has_failed() && self.context().clock.is_out_of_time() {
            self.untested("skipped", "the case is out of time");
        } else if self.context().replay_log.divergence().is_some() {
            self.untested("skipped", "the case has left its recording");
        } else if let Err(error) = body() {
            self.record_error(error);
        }
        if !had_debugger {
            self.0.takeover.let_go();
        }
        self.0.verdicts.take_expectation();
        self.0.verdicts.pop_prefix();
        self.0.share.leave_variant();
    }

    /// Runs `body` with `prefix` before the names of its checks, and passes its result on.
    pub fn prefixed<T>(
        &self,
        prefix: impl Into<String>,
        body: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.0.verdicts.push_prefix(prefix.into());
        let result = body();
        if result.is_err() {
            self.0.verdicts.note_passing_error();
        }
        self.0.verdicts.pop_prefix();
        result
    }

    /// Runs `body` as the variants `non-stop=off` and `non-stop=on`.
    pub fn in_both_stop_modes(&self, body: impl Fn(bool) -> Result<()>) {
        self.variant("non-stop=off", || body(false));
        self.variant("non-stop=on", || {
            self.require(Need::NonStop)?;
            body(true)
        });
    }

    /// Where the case runs. On a machine with unlike GPUs, ask while a debugger or a program is
    /// running.
    pub fn facts(&self) -> Facts {
        self.context().gpus.settle();
        self.context().facts()
    }

    /// The lanes in a wave of the case's GPU, as in [`facts`](Self::facts).
    pub fn wave_size(&self) -> u32 {
        self.facts().wave_size
    }

    /// How many GPUs the case's latest debugger or program can see.
    pub fn gpu_count(&self) -> usize {
        self.context().gpus.settle();
        self.context().gpus.devices().len()
    }

    /// The case's own folder, in which its debuggers and programs run.
    pub fn folder(&self) -> &Path {
        &self.context().folder
    }

    pub(crate) fn context(&self) -> &Rc<JobContext> {
        &self.0.context
    }

    /// Notes the line of the case that is being carried out, for a failure to cite.
    #[track_caller]
    pub(super) fn note_site(&self) {
        self.context().log.note_site();
        self.0.verdicts.forget_passing_error();
    }

    /// Runs `body` as the whole case. Errors and panics become checks.
    pub(crate) fn execute(&self, body: impl FnOnce(&Self) -> Result<()>) {
        match catch_panic(|| body(self)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.record_error(error),
            Err(message) => self.record_unresolved("the case panicked", &message),
        }
        self.0.takeover.let_go();
        self.0.verdicts.end_of_body();
        self.record_swallowed_breakdowns();
        if let Some(how) = self.context().replay_log.divergence()
            && !self.0.verdicts.has_failed()
        {
            self.record_unresolved("the case follows its recording", &how);
        }
        let leftovers = self.context().crash_files(None);
        self.record_sanitizer_reports(&leftovers.sanitizer_reports);
        if let Err(error) = self.settle_snapshots() {
            self.record_unresolved("update snapshots", &error.to_string());
        }
        // A part may be left with no variant, so the runner asks this of all parts together.
        if self.0.verdicts.is_empty() && self.0.share.is_whole_case() {
            self.conclude(Check::none_made(self.context().log.failure("", "")));
        }
        self.context().replay_log.flush();
        self.context().log.flush();
    }
}

/// The result of `body`, or the message of its panic, which is not printed.
fn catch_panic<T>(body: impl FnOnce() -> T) -> Result<T, String> {
    static MESSAGE: Mutex<String> = Mutex::new(String::new());
    panic::set_hook(Box::new(|panic| {
        if let Ok(mut message) = MESSAGE.lock() {
            *message = panic.to_string();
        }
    }));
    let result = panic::catch_unwind(AssertUnwindSafe(body));
    drop(panic::take_hook());
    result.map_err(|_| MESSAGE.lock().map(|text| text.clone()).unwrap_or_default())
}
