//! A debugger that a case has started, and the judgement on how it ends.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use crate::case::Cx;
use crate::gdb::command_names::whole_name;
use crate::gdb::session::{Breakage, Channel, Dialogue, State};
use crate::job::gpu_access::SharedLease;
use crate::results::check::{Cause, Check};
use crate::sys::error::{Error, Result};
use crate::sys::sanitizer::SanitizerReports;
use crate::sys::system::Exit;

const QUITS: &str = "the debugger quits";
/// AddressSanitizer's, and LeakSanitizer's when it is used alone.
const CODES_FOR_A_LEAK: [i32; 2] = [1, 23];

/// Dropping it makes the debugger quit. Anything but a clean end is a failed check.
pub(super) struct RunningDebugger<D: Dialogue> {
    cx: Cx,
    // Dropped in this order: the debugger is dead before the lease is given back.
    dialogue: RefCell<D>,
    start: Box<dyn Fn() -> Result<D>>,
    _lease: Rc<SharedLease>,
}

impl<D: Dialogue> RunningDebugger<D> {
    pub fn start(
        cx: &Cx,
        start: Box<dyn Fn() -> Result<D>>,
        lease: Rc<SharedLease>,
    ) -> Result<Rc<Self>> {
        let mut dialogue = start()?;
        let channel = dialogue.channel();
        if cx.context().settings.aids.pause_before.is_some() {
            cx.0.pause
                .debuggers
                .borrow_mut()
                .push(channel.transport.pid());
            let cx = cx.clone();
            channel.announcer = Some(Box::new(move |line| {
                // In MI a token comes first.
                cx.pause_before(line.trim_start_matches(|c: char| c.is_ascii_digit()), "");
            }));
        }
        Ok(Rc::new(Self {
            cx: cx.clone(),
            dialogue: dialogue.into(),
            start,
            _lease: lease,
        }))
    }

    /// Starts a debugger in the same way, on the same GPUs.
    pub fn start_another(&self) -> Result<D> {
        (self.start)()
    }

    pub fn dialogue(&self) -> RefMut<'_, D> {
        self.dialogue.borrow_mut()
    }

    /// Makes it quit unless it is past that. `None` if there is no such end to judge.
    fn end(&self) -> Option<Result<Exit>> {
        let mut dialogue = self.dialogue();
        let channel = dialogue.channel();
        match channel.state.clone() {
            State::Busy | State::Waiting(_) => Some(dialogue.quit()),
            State::Broken(Breakage::Quit) => channel.exit.clone().map(Ok),
            State::Broken(Breakage::Lost { how, last_words }) if !has_quit_on_command(channel) => {
                self.note_breakdown(Error::DebuggerLost { how, last_words });
                None
            }
            State::Broken(Breakage::TimedOut) => {
                let limit = channel.clock.for_reply();
                self.note_breakdown(limit.missed("an answer", channel.last_words()));
                None
            }
            State::Broken(_) => None,
        }
    }

    /// Remembers the error with which the debugger broke down, in case it is never passed up.
    fn note_breakdown(&self, error: Error) {
        let verdicts = &self.cx.0.verdicts;
        let mut check = self.cx.check_for(error);
        check.name = verdicts.full_name(&check.name);
        verdicts.unreported_errors.note(check);
    }

    fn judge(&self, end: Option<Result<Exit>>) {
        let context = self.cx.context();
        let mut dialogue = self.dialogue();
        let channel = dialogue.channel();
        // A program that printed too much has failed its case already.
        let _ = channel.read_program_output();
        let pid = channel.transport.pid();
        self.cx
            .0
            .pause
            .debuggers
            .borrow_mut()
            .retain(|&other| other != pid);
        let crash_files = context.crash_files(Some(pid));
        let mut reports = crash_files.sanitizer_reports;
        channel.sanitizer_reports.finish();
        reports.extend(&channel.sanitizer_reports);
        let has_leaked = !reports.leaks.is_empty();
        reports.extend(&SanitizerReports::in_text(channel.output.text()));

        let error = match end {
            None | Some(Ok(Exit::Code(0))) => None,
            // A sanitizer sets the exit code when it reports.
            Some(Ok(Exit::Code(_))) if !reports.errors.is_empty() => None,
            Some(Ok(Exit::Code(code))) if has_leaked && CODES_FOR_A_LEAK.contains(&code) => None,
            Some(Ok(exit)) => Some(Error::DebuggerLost {
                how: exit.to_string(),
                last_words: channel.last_words().into(),
            }),
            Some(Err(error)) => Some(error),
        };
        // The core of a crash that has its own result is only evidence.
        let has_died = matches!(channel.exit, Some(Exit::Signal(_)));
        drop(dialogue);
        if let Some(error) = error {
            let mut check = self.cx.check_for(error);
            check.name = QUITS.into();
            if let (Some(failure), Some(tool)) =
                (&mut check.failure, context.settings.aids.wrapper.first())
            {
                failure.advice = Some(format!(
                    "It ran under {tool}; look for its log in the test's folder."
                ));
            }
            self.cx.report(check.clone());
            self.cx.0.takeover.hand_over_once(self, &check);
        }
        if !crash_files.debugger_cores.is_empty() && !has_died {
            let cores = format!(
                "{} in the case's folder",
                crash_files.debugger_cores.join(", ")
            );
            let failure = context.log.failure("no core file", &cores);
            self.cx.report(
                Check::failed("the debugger dumps no core", failure).caused_by(Cause::Crash),
            );
        }
        if let Some(check) = context.judge_sanitizers(&reports) {
            self.cx.report(check);
        }
    }
}

/// A case may send `quit` as any other command, and then gets the debugger's end as an error.
fn has_quit_on_command(channel: &Channel) -> bool {
    let command = channel.log.last_command().unwrap_or_default();
    channel.exit == Some(Exit::Code(0)) && matches!(whole_name(&command), Some("quit" | "exit"))
}

impl<D: Dialogue> Drop for RunningDebugger<D> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            return;
        }
        // An error may be on its way up, and it keeps its command and what was declared of it.
        let log = &self.cx.context().log;
        let last_command = log.last_command();
        let declared = self.cx.0.verdicts.take_expectation();
        self.judge(self.end());
        self.cx.0.verdicts.expect(declared);
        log.set_last_command(last_command);
    }
}
