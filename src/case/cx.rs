//! A running case: what it builds and starts, and how its checks are grouped.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::rc::Rc;
use std::sync::Mutex;
use std::time::Instant;

use super::checks::Expectation;
use super::{Case, CaseSetup, Executable, Host, Program};
use crate::debugger::{self, Debugger, Launch, Session};
use crate::event::{CaseEvent, Check, EventWriter, Failure, SnapshotState, Speaker, Verdict};
use crate::snapshot::{CaseSnapshots, Comparison};
use crate::{Error, Need, Result, system};

/// A running case.
#[derive(Clone)]
pub struct Cx(pub(super) Rc<State>);

pub(super) struct State {
    case: Case,
    host: Rc<Host>,
    pub prefixes: RefCell<Vec<String>>,
    pub expectation: RefCell<Option<Expectation>>,
    pub checks_made: Cell<usize>,
    pub has_failed: Cell<bool>,
    built: RefCell<Vec<(Program, Executable)>>,
    snapshots: RefCell<CaseSnapshots>,
    /// Snapshots that `--update` accepts if the rest of the case passes, by their checks' names.
    awaiting_update: RefCell<Vec<(String, Comparison)>>,
    /// Under `--interactive`, the latest debugger, kept alive for an error that unwinds past it.
    for_the_user: RefCell<Option<Rc<RefCell<Session>>>>,
}

impl Cx {
    pub(crate) fn new(case: &Case, setup: CaseSetup, events: EventWriter) -> Self {
        Self(Rc::new(State {
            case: *case,
            snapshots: CaseSnapshots::new(case.name, &setup).into(),
            host: Host::new(case, setup, events),
            prefixes: RefCell::default(),
            expectation: RefCell::default(),
            checks_made: Cell::default(),
            has_failed: Cell::default(),
            built: RefCell::default(),
            awaiting_update: RefCell::default(),
            for_the_user: RefCell::default(),
        }))
    }

    /// Compiles `program`, or takes it from the cache. No debugger or program may be running,
    /// since compiling must not hold a GPU.
    #[track_caller]
    pub fn build(&self, program: &Program) -> Result<Executable> {
        let host = self.host();
        host.note_site();
        if let Some((_, executable)) = self
            .0
            .built
            .borrow()
            .iter()
            .find(|(known, _)| known == program)
        {
            return Ok(executable.clone());
        }
        self.0.for_the_user.take();
        if host.is_holding() {
            let name = program.name();
            return Err(Error::Setup(format!(
                "building {name} would hold a GPU: build it first, or drop the debugger"
            )));
        }
        let start = Instant::now();
        let built = host.setup.builder().build(program)?;
        host.say(Speaker::Driver, built.log.as_deref().unwrap_or(""));
        let (cached, seconds) = (built.log.is_none(), start.elapsed().as_secs_f64());
        host.emit(&CaseEvent::Built {
            program: program.name(),
            cached,
            seconds,
        });
        self.0
            .built
            .borrow_mut()
            .push((program.clone(), built.executable.clone()));
        Ok(built.executable)
    }

    /// Builds the case's first program.
    #[track_caller]
    pub fn executable(&self) -> Result<Executable> {
        match self.0.case.declared_programs().first() {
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
        let had_debugger = self.0.for_the_user.borrow().is_some();
        let _ = self.prefixed(prefix, || {
            if self.0.has_failed.get() && self.host().is_out_of_time() {
                self.untested("skipped", "the case is out of time");
            } else if let Err(error) = body() {
                self.record_error(error);
            }
            Ok(())
        });
        if !had_debugger {
            self.0.for_the_user.take();
        }
    }

    /// Runs `body` with `prefix` before the names of its checks, and passes its result on.
    pub fn prefixed<T>(
        &self,
        prefix: impl Into<String>,
        body: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        self.0.prefixes.borrow_mut().push(prefix.into());
        let result = body();
        self.0.prefixes.borrow_mut().pop();
        result
    }

    /// Runs `body` as the variants `non-stop=off` and `non-stop=on`.
    pub fn in_both_stop_modes(&self, body: impl Fn(bool) -> Result<()>) {
        self.variant("non-stop=off", || body(false));
        self.variant("non-stop=on", || {
            self.require(Need::NonStop).and_then(|()| body(true))
        });
    }

    /// Normalises `text` and compares it with the snapshot called `name`. Variants that use one
    /// name are held to one text.
    #[track_caller]
    pub fn snapshot(&self, name: &str, text: &str) {
        self.compare(name, false, text);
    }

    /// Like [`snapshot`](Self::snapshot), for text that differs with the wave size.
    #[track_caller]
    pub fn snapshot_by_wave_size(&self, name: &str, text: &str) {
        self.compare(name, true, text);
    }

    /// The lanes in a wave of the case's GPU. On a machine with unlike GPUs, ask while a debugger
    /// or a program is running.
    pub fn wave_size(&self) -> u32 {
        self.host().devices()[0].wave_size
    }

    /// How many GPUs the case's latest debugger or program can see.
    pub fn gpu_count(&self) -> usize {
        self.host().devices().len()
    }

    /// The case's own folder, in which its debuggers and programs run.
    pub fn folder(&self) -> &Path {
        &self.host().setup.out_dir
    }

    pub(crate) fn architecture(&self) -> String {
        self.host().devices().swap_remove(0).architecture
    }

    pub(crate) fn host(&self) -> &Rc<Host> {
        &self.0.host
    }

    pub(crate) fn offer_to_user(&self, session: &Rc<RefCell<Session>>) {
        if self.host().setup.interactive {
            self.0.for_the_user.replace(Some(session.clone()));
        }
    }

    pub(super) fn hand_over(&self, failed: &Check) {
        if let Some(session) = self.0.for_the_user.take() {
            self.host()
                .off_the_clock(|| debugger::hand_over(&mut session.borrow_mut(), failed));
        }
    }

    #[track_caller]
    fn compare(&self, name: &str, by_wave_size: bool, text: &str) {
        let host = self.host();
        host.note_site();
        let text = host.setup.target.backend().dialect().normalize(text);
        let compared =
            self.0
                .snapshots
                .borrow_mut()
                .compare(name, by_wave_size, &host.devices()[0], &text);
        let name = format!("snapshot: {name}");
        match compared {
            Err(error) => self.unresolved_here(&name, &error.to_string()),
            Ok(mut comparison) => {
                let Failure { site, command, .. } = self.failure("", "");
                comparison.failure = comparison.failure.map(|failure| Failure {
                    site,
                    command,
                    ..failure
                });
                if comparison.may_update {
                    self.0
                        .awaiting_update
                        .borrow_mut()
                        .push((self.full_name(&name), comparison));
                } else {
                    self.conclude_snapshot(&name, comparison);
                }
            }
        }
    }

    fn conclude_snapshot(&self, name: &str, Comparison { file, failure, .. }: Comparison) {
        let state = if failure.is_some() {
            SnapshotState::Pending
        } else {
            SnapshotState::Matched
        };
        self.host().emit(&CaseEvent::Snapshot { file, state });
        let had_failed = self.0.has_failed.get();
        self.conclude(name, None, failure);
        // A snapshot that differs does not hold the case's other snapshots back.
        self.0.has_failed.set(had_failed);
    }

    fn settle_snapshots(&self) -> Result<()> {
        let (snapshots, has_failed) = (self.0.snapshots.borrow(), self.0.has_failed.get());
        for (name, comparison) in self.0.awaiting_update.take() {
            if has_failed || !snapshots.accept(&comparison.file)? {
                if comparison.failure.is_some() {
                    self.conclude_snapshot(&name, comparison);
                }
                continue;
            }
            self.host().emit(&CaseEvent::Snapshot {
                file: comparison.file,
                state: SnapshotState::Updated,
            });
            self.record(&name, Verdict::Pass, Some("updated".into()), None);
        }
        if has_failed {
            snapshots.hold_pending()
        } else {
            Ok(())
        }
    }

    /// Runs `body` as the whole case, and says whether its checks (snapshots aside) held.
    /// Errors and panics become checks.
    pub(crate) fn execute(&self, body: impl FnOnce(&Self) -> Result<()>) -> bool {
        static PANIC: Mutex<String> = Mutex::new(String::new());
        panic::set_hook(Box::new(|panic| {
            drop(PANIC.lock().map(|mut text| *text = panic.to_string()))
        }));
        let needs = self.0.case.needs;
        system::allow_cores(needs.contains(&Need::KernelCores));
        let run = || {
            needs
                .iter()
                .try_for_each(|&need| self.require(need))
                .and_then(|()| body(self))
        };
        match panic::catch_unwind(AssertUnwindSafe(run)) {
            Ok(Ok(())) => {}
            Ok(Err(error)) => self.record_error(error),
            Err(_) => self.unresolved_here(
                "the case panicked",
                &PANIC.lock().map(|text| text.clone()).unwrap_or_default(),
            ),
        }
        drop(panic::take_hook());
        self.0.for_the_user.take();
        self.0.prefixes.take();
        self.0.expectation.take();
        if let Err(error) = self.settle_snapshots() {
            self.unresolved_here("update snapshots", &error.to_string());
        }
        if self.0.checks_made.get() == 0 {
            self.unresolved_here("the case makes a check", "it ended without one");
        }
        self.host().emit_now(&CaseEvent::Finished);
        !self.0.has_failed.get()
    }
}
