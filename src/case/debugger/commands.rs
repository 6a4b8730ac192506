//! The debugger as a case sees it: raw commands, questions and checks on replies.

use std::cell::RefMut;
use std::path::PathBuf;
use std::rc::Rc;

use super::location;
use super::running::Running;
use crate::case::Cx;
use crate::gdb::session::{Ending, Session};
use crate::job::JobContext;
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;

/// A running debugger. Dropping it makes it quit, and ends all that it started. A debugger that
/// does not quit cleanly fails the case.
pub struct Debugger {
    pub(super) cx: Cx,
    pub(super) running: Rc<Running<Session>>,
    pub(super) sources: Vec<PathBuf>,
}

impl Debugger {
    pub(crate) fn context(&self) -> &JobContext {
        self.cx.context()
    }

    /// Starts a verb: notes the case's line, and begins a new transcript.
    #[track_caller]
    pub(crate) fn begin(&mut self) -> RefMut<'_, Session> {
        self.cx.note_site();
        let mut session = self.running.dialogue();
        session.transcript.clear();
        session
    }

    /// Sends any command, and returns its reply. A question is answered no, and is an error.
    /// In non-stop mode, or while the program runs in the background, stop reports are taken out
    /// of the reply and kept for [`wait_for_stop`](Self::wait_for_stop).
    #[track_caller]
    pub fn command(&mut self, command: &str) -> Result<String> {
        self.begin().command(command)
    }

    /// Like [`command`](Self::command), with every question answered yes.
    #[track_caller]
    pub fn command_agreeing(&mut self, command: &str) -> Result<String> {
        self.begin().command_agreeing(command)
    }

    /// Sends a command that must print nothing, such as `set` or `delete 1`.
    #[track_caller]
    pub fn quietly(&mut self, command: &str) -> Result<()> {
        let mut session = self.begin();
        let reply = session.command(command)?;
        if session.dialect().normalize(&reply).is_empty() {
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
        Ok(session.answer(if yes { "y" } else { "n" })?.0)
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
        session.command("end")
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
        self.running.dialogue().transcript.clone()
    }

    /// The line that has this [`marker`](super::marker).
    pub fn line_of(&self, marker: &str) -> Result<u32> {
        Ok(location::find_marker(marker, &self.sources)?.1)
    }

    /// All that the program has printed. It is never part of a reply.
    pub fn program_output(&self) -> Result<String> {
        let channel = &mut self.running.dialogue().channel;
        channel.read_program_output()?;
        Ok(channel.output.text().into())
    }

    /// Waits for the program's next line that holds `part`, and returns it.
    #[track_caller]
    pub fn wait_for_program_line(&mut self, part: &str) -> Result<String> {
        self.begin().wait_for_program_line(part)
    }

    /// Quits, answering yes. Returns the debugger's questions, and how it ended.
    #[track_caller]
    pub fn quit(mut self) -> Result<(String, Exit)> {
        let mut session = self.begin();
        match session.quit_agreeing()? {
            (_, killed @ Exit::Signal(_)) => Err(session.channel.lose(&killed.to_string())),
            quitting => Ok(quitting),
        }
    }
}
