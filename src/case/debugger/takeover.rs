//! `--interactive`: gives the user the live debugger at the first failure.

use std::cell::{Cell, RefCell};
use std::io::Write;
use std::rc::Rc;

use super::pause::debuggers_pid;
use super::running::RunningDebugger;
use crate::gdb::session::{Breakage, Dialogue, State};
use crate::job::Settings;
use crate::results::check::{Cause, Check, explain};
use crate::snapshot::UpdateMode;
use crate::sys::error::Result;
use crate::sys::system::{self, RawMode};
use crate::sys::text::one_line;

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
            is_wanted: settings.aids.takes_over.into(),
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
            self.hand_over_once(&*debugger, failed);
        }
    }

    pub(super) fn hand_over_once(&self, debugger: &dyn HandOver, failed: &Check) {
        if self.is_wanted.replace(false) {
            debugger.hand_over(failed);
        }
    }
}

impl<D: Dialogue> HandOver for RunningDebugger<D> {
    fn hand_over(&self, failed: &Check) {
        let Ok(mut user) = RawMode::enter() else {
            return;
        };
        // The user's terminal may be gone, which the relay notices.
        let _ = write!(
            user.terminal,
            "\n{}: {}\n{}",
            failed.verdict,
            failed.name,
            explain(failed)
        );
        let mut dialogue = self.dialogue();
        let channel = dialogue.channel();
        let has_crashed =
            channel.exit.is_some() || matches!(channel.state, State::Broken(Breakage::Lost { .. }));
        let result = if has_crashed {
            let history = channel.history.clone();
            self.hand_over_another(&history, &mut user)
        } else {
            let result = relay(&mut *dialogue, &mut user);
            dialogue.channel().state = State::Broken(Breakage::Abandoned);
            result
        };
        if let Err(error) = result {
            let _ = writeln!(user.terminal, "The debugger cannot be handed over: {error}");
        }
    }
}

impl<D: Dialogue> RunningDebugger<D> {
    /// Brings a new debugger to where this one was just before the command that it died in.
    fn hand_over_another(&self, history: &[Vec<String>], user: &mut RawMode) -> Result<()> {
        let Some((fatal, earlier)) = history.split_last() else {
            return Ok(());
        };
        writeln!(
            user.terminal,
            "The debugger is lost, so another is given its commands again."
        )?;
        let mut dialogue = self.start_another()?;
        dialogue.await_first_prompt()?;
        for line in earlier.iter().flatten() {
            dialogue.repeat(line)?;
        }
        let pid = debuggers_pid(dialogue.channel().transport.pid());
        let fatal = one_line(&fatal[0]);
        writeln!(
            user.terminal,
            "It is process {pid}, and the command that comes next is: {fatal}"
        )?;
        relay(&mut dialogue, user)
    }
}

fn relay(dialogue: &mut impl Dialogue, user: &mut RawMode) -> Result<()> {
    let size = user.size();
    dialogue.prepare_for_user(size.ws_row, size.ws_col)?;
    write!(
        user.terminal,
        "The debugger is yours. `quit` ends it and the case.\n(gdb) "
    )?;
    system::uncounted(|| dialogue.channel().transport.relay(user));
    Ok(())
}
