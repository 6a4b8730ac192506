//! `--interactive`: gives the user the live debugger at the first failure.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::rc::Rc;

use super::running::RunningDebugger;
use crate::gdb::session::{Breakage, Dialogue, State};
use crate::job::Settings;
use crate::results::check::{Cause, Check, explain};
use crate::snapshot::UpdateMode;
use crate::sys::system::{self, RawMode};

pub(in crate::case) struct Takeover {
    is_wanted: Cell<bool>,
    /// Under `--update`, a snapshot that differs may yet pass.
    passes_snapshots_over: bool,
    /// The latest debugger, kept alive for an error that unwinds past it.
    debugger: RefCell<Option<Rc<dyn HandOver>>>,
}

pub(super) trait HandOver {
    /// Returns when the debugger has ended.
    fn hand_over(&self, failed: &Check);
}

impl Takeover {
    pub fn new(settings: &Settings) -> Self {
        Self {
            is_wanted: settings.interactive.into(),
            passes_snapshots_over: settings.update != UpdateMode::Off,
            debugger: RefCell::default(),
        }
    }

    pub(super) fn keep(&self, debugger: Rc<dyn HandOver>) {
        if self.is_wanted.get() {
            self.let_go();
            self.debugger.replace(Some(debugger));
        }
    }

    pub fn has_debugger(&self) -> bool {
        self.debugger.borrow().is_some()
    }

    /// Lets the debugger end, and its lease with it, if the case has dropped it.
    pub fn let_go(&self) {
        self.debugger.take();
    }

    pub fn hand_over(&self, failed: &Check) {
        if self.passes_snapshots_over && failed.cause == Some(Cause::Snapshot) {
            return;
        }
        if let Some(debugger) = self.debugger.take() {
            self.is_wanted.set(false);
            system::uncounted(|| debugger.hand_over(failed));
        }
    }
}

impl<D: Dialogue> HandOver for RunningDebugger<D> {
    fn hand_over(&self, failed: &Check) {
        let Ok(mut user) = RawMode::enter() else {
            return;
        };
        let mut dialogue = self.dialogue();
        let prepared = dialogue.prepare_for_user();
        let news = match &prepared {
            Ok(()) => "The debugger is yours. `quit` ends it and the case.\n(gdb) ".into(),
            Err(error) => format!("The debugger cannot be handed over: {error}\n"),
        };
        let verdict = format!("{}: {}\n{}", failed.verdict, failed.name, explain(failed));
        let channel = dialogue.channel();
        if write!(user.terminal, "\n{verdict}{news}").is_ok() && prepared.is_ok() {
            channel.transport.relay(&mut user);
        }
        channel.state = State::Broken(Breakage::Abandoned);
    }
}
