//! The debugger as a case sees it: raw commands, questions and checks on replies.

use std::cell::{RefCell, RefMut};
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::evidence::CTRL_C;
use super::{Ending, Session, location};
use crate::case::Deadline;
use crate::{Cx, Error, Exit, Result};

/// A running debugger. Dropping it kills it, and all that it started.
pub struct Debugger {
    pub(super) cx: Cx,
    session: Rc<RefCell<Session>>,
    pub(super) sources: Vec<PathBuf>,
}

impl Debugger {
    pub(super) fn new(cx: &Cx, session: Session, sources: Vec<PathBuf>) -> Self {
        let session = Rc::new(RefCell::new(session));
        cx.offer_to_user(&session);
        Self {
            cx: cx.clone(),
            session,
            sources,
        }
    }

    /// Starts a verb: notes the case's line, and begins a new transcript.
    #[track_caller]
    pub(crate) fn begin(&mut self) -> RefMut<'_, Session> {
        self.cx.host().note_site();
        let mut session = self.session.borrow_mut();
        session.transcript.clear();
        session
    }

    /// Sends any command, and returns its reply. A question is answered no, and is an error.
    /// In non-stop mode, or while the program runs in the background, stop reports are taken out
    /// of the reply and kept for [`wait_for_stop`](Self::wait_for_stop).
    #[track_caller]
    pub fn command(&mut self, command: &str) -> Result<String> {
        self.begin().ask_nothing(command)
    }

    /// Like [`command`](Self::command), with every question answered yes.
    #[track_caller]
    pub fn command_agreeing(&mut self, command: &str) -> Result<String> {
        self.begin().agreeing(command)
    }

    /// Sends a command that must print nothing, such as `set` or `delete 1`.
    #[track_caller]
    pub fn quietly(&mut self, command: &str) -> Result<()> {
        let mut session = self.begin();
        let reply = session.ask_nothing(command)?;
        if session.dialect.normalize(&reply).is_empty() {
            Ok(())
        } else {
            Err(Error::unexpected("no reply", reply))
        }
    }

    /// Sends a command, and checks its reply as [`Cx::check_match`] does.
    #[track_caller]
    pub fn check(
        &mut self,
        name: impl AsRef<str>,
        command: &str,
        pattern: &str,
    ) -> Result<Option<Vec<String>>> {
        let reply = self.command(command)?;
        Ok(self.cx.check_match(name, &reply, pattern))
    }

    /// Sends a command, and checks that its whole reply is `expected`, but for the last newline.
    #[track_caller]
    pub fn check_reply(
        &mut self,
        name: impl AsRef<str>,
        command: &str,
        expected: &str,
    ) -> Result<()> {
        let reply = self.command(command)?;
        self.cx.check_eq(name, reply.trim_end(), expected);
        Ok(())
    }

    /// Sends a command that must ask a question, and returns the text up to it.
    #[track_caller]
    pub fn ask(&mut self, command: &str) -> Result<String> {
        match self.begin().exchange(command)? {
            (question, Ending::Question) => Ok(question),
            (reply, _) => Err(Error::unexpected("a question", reply)),
        }
    }

    /// Answers the open question, and returns the rest of the reply.
    #[track_caller]
    pub fn answer(&mut self, yes: bool) -> Result<String> {
        let mut session = self.begin();
        session.send(if yes { "y" } else { "n" }, false)?;
        Ok(session.read_reply()?.0)
    }

    /// Sends a command that takes a body, such as `define NAME` or `commands`, and then `end`.
    #[track_caller]
    pub fn block(&mut self, command: &str, body: &[&str]) -> Result<String> {
        let mut session = self.begin();
        for line in [command].iter().chain(body) {
            if let (reply, Ending::Prompt | Ending::Question) = session.exchange(line)? {
                return Err(Error::unexpected(
                    "a prompt for the next line of the body",
                    reply,
                ));
            }
        }
        session.ask_nothing("end")
    }

    /// Sends the commands, and returns each with its reply, for a snapshot.
    #[track_caller]
    pub fn transcript(&mut self, commands: &[&str]) -> Result<String> {
        let mut session = self.begin();
        commands
            .iter()
            .try_for_each(|command| session.query(command).map(drop))?;
        Ok(session.transcript.clone())
    }

    /// The commands and replies behind the latest verb that inspects the program, for a snapshot.
    pub fn last_transcript(&self) -> String {
        self.session.borrow().transcript.clone()
    }

    /// The line that has this [`marker`](super::marker).
    pub fn line_of(&self, marker: &str) -> Result<u32> {
        Ok(location::find_marker(marker, &self.sources)?.1)
    }

    /// All that the program has printed. It is never part of a reply.
    pub fn program_output(&self) -> Result<String> {
        let session = self.session.borrow();
        session.output.read(&session.host)?;
        Ok(session.output.text())
    }

    /// Waits for the program's next line that holds `part`, and returns it.
    #[track_caller]
    pub fn wait_for_program_line(&mut self, part: &str) -> Result<String> {
        let mut session = self.begin();
        let deadline = session.host.deadline(1);
        let line = session.until(deadline, |session| session.output.next_line_with(part))?;
        line.ok_or_else(|| {
            session.give_up(deadline, &format!("a line with {part:?} from the program"))
        })
    }

    /// Sends a line that the user typed, and waits with no limit. Setting `ctrl_c` interrupts.
    pub(crate) fn converse(&mut self, line: &str, ctrl_c: &AtomicBool) -> Result<(String, Ending)> {
        let mut session = self.begin();
        ctrl_c.store(false, Ordering::Relaxed);
        session.send(line, true)?;
        loop {
            if let Some(reply) = session.reply_by(Deadline::after(Duration::from_millis(100)))? {
                return Ok(reply);
            }
            if ctrl_c.swap(false, Ordering::Relaxed) {
                session.press(CTRL_C)?;
            }
        }
    }

    /// Quits, answering yes. Returns the debugger's questions, and how it ended.
    #[track_caller]
    pub fn quit(mut self) -> Result<(String, Exit)> {
        let mut session = self.begin();
        let (mut line, mut questions) = ("quit", String::new());
        loop {
            match session.exchange(line) {
                Ok((question, Ending::Question)) => questions += &question,
                Ok((reply, _)) => return Err(Error::unexpected("that the debugger quits", reply)),
                Err(Error::DebuggerLost { how, .. }) if how.starts_with("exited") => {
                    return Ok((questions, session.terminal.end()));
                }
                Err(error) => return Err(error),
            }
            line = "y";
        }
    }
}
