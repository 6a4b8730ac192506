//! The verbs of a debugger that is driven on its command line.

mod breakpoints;
mod checks;
mod inspecting;
mod resuming;
mod selection;

use std::cell::RefMut;
use std::path::PathBuf;
use std::rc::Rc;

use super::running::RunningDebugger;
use crate::case::Cx;
use crate::gdb::parse;
use crate::gdb::session::{Dialect, Ending, Session};
use crate::job::JobContext;
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;
use crate::sys::text::multi_line_regex;

/// A running debugger. Dropping it makes it quit, and ends all that it started. A debugger that
/// does not quit cleanly fails the case.
///
/// Each verb names the command that it sends to ROCgdb. Another debugger gets its own spelling.
pub struct Debugger {
    pub(in crate::case) cx: Cx,
    pub(super) running: Rc<RunningDebugger<Session>>,
    pub(super) sources: Vec<PathBuf>,
    /// The transcripts of the verbs so far, while [`dialogue`](Self::dialogue) runs.
    pub(super) gathered: Option<String>,
}

/// Any command.
impl Debugger {
    /// Sends any command, and returns its reply. One of gdb's usual refusals, such as `No symbol`
    /// or `Undefined command`, is an error. So is a question, which is answered no.
    /// In non-stop mode, or while the program runs in the background, stop reports are taken out
    /// of the reply and kept for [`wait_for_stop`](Self::wait_for_stop).
    #[track_caller]
    pub fn command(&mut self, command: &str) -> Result<String> {
        parse::unless_refused(self.reply_to(command)?)
    }

    /// Like [`command`](Self::command), with every question answered yes.
    #[track_caller]
    pub fn command_agreeing(&mut self, command: &str) -> Result<String> {
        parse::unless_refused(self.begin().command_agreeing(command)?)
    }

    /// Like [`command`](Self::command), for a case that looks at the reply even if it is a refusal.
    #[track_caller]
    pub fn reply_to(&mut self, command: &str) -> Result<String> {
        self.begin().command(command)
    }

    /// Sends a command that must succeed, and returns its reply. gdb's command line has no
    /// status, so success is a reply that holds a match for `pattern`. Any other is an error.
    #[track_caller]
    pub fn command_expecting(&mut self, command: &str, pattern: &str) -> Result<String> {
        let regex = multi_line_regex(pattern).map_err(|error| Error::Misuse(error.to_string()))?;
        let reply = self.reply_to(command)?;
        if regex.is_match(&reply) {
            Ok(reply)
        } else {
            Err(Error::unexpected(format!("a match for /{pattern}/"), reply))
        }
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
        parse::unless_refused(session.command("end")?)
    }

    /// Sends the commands, and returns each with its reply, for a snapshot. A refusal is an error,
    /// so that `--update` cannot make it the baseline.
    #[track_caller]
    pub fn transcript(&mut self, commands: &[&str]) -> Result<String> {
        let mut session = self.begin();
        for command in commands {
            parse::unless_refused(session.query(command)?)?;
        }
        Ok(session.transcript.clone())
    }

    /// Runs `verbs`, and returns the commands and replies of those that inspect the program or
    /// select something, for a snapshot. So one command serves a typed check and a snapshot.
    #[track_caller]
    pub fn dialogue<T>(&mut self, verbs: impl FnOnce(&mut Self) -> Result<T>) -> Result<String> {
        drop(self.begin());
        let outer = self.gathered.replace(String::new());
        let result = verbs(self);
        let last = std::mem::take(&mut self.running.dialogue().transcript);
        let dialogue = self.gathered.take().unwrap_or_default() + &last;
        self.gathered = outer.map(|outer| outer + &dialogue);
        result.map(|_| dialogue)
    }

    /// The commands and replies behind the latest verb that inspects the program, for a snapshot.
    pub fn last_transcript(&self) -> String {
        self.running.dialogue().transcript.clone()
    }

    /// `quit`, answering yes. Returns the debugger's questions, and how it ended.
    #[track_caller]
    pub fn quit(mut self) -> Result<(String, Exit)> {
        let mut session = self.begin();
        match session.quit_agreeing()? {
            (_, killed @ Exit::Signal(_)) => Err(session.channel.lose(&killed.to_string())),
            quitting => Ok(quitting),
        }
    }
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
        let ended = std::mem::take(&mut session.transcript);
        if let Some(gathered) = &mut self.gathered {
            *gathered += &ended;
        }
        session
    }

    #[track_caller]
    fn in_dialect<T>(
        &mut self,
        verb: impl FnOnce(&dyn Dialect, &mut Session) -> Result<T>,
    ) -> Result<T> {
        let mut session = self.begin();
        verb(&*session.dialect(), &mut session)
    }
}
