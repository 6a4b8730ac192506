//! The dialogue on a debugger's command line.
//!
//! A reply ends at the marked prompt, at a question, or at the inner prompt of `define`. While the
//! program may run behind the prompt, its stop reports are taken out of replies and queued; the
//! waiting for them is in `stops.rs`.

use std::collections::{BTreeSet, VecDeque};
use std::rc::Rc;

use super::channel::CTRL_C;
use super::framer::{PROMPT, PROMPT_MARK};
use super::{Breakage, Channel, Dialect, Dialogue, Ending, State, modes};
use crate::gdb::model::{Breakpoint, Stop, ThreadId};
use crate::gdb::parse;
use crate::results::event::Speaker;
use crate::sys::error::{Error, Result};
use crate::sys::job_clock::Deadline;
use crate::sys::system::Exit;

pub(crate) struct Session {
    pub channel: Channel,
    /// The exchanges of the current verb.
    pub transcript: String,
    /// Breakpoints that only a wave may hit.
    pub gpu_breakpoints: BTreeSet<u32>,
    pub(super) is_non_stop: bool,
    pub(super) is_running_in_background: bool,
    /// Reports that nobody has asked for yet.
    pub(super) stops: VecDeque<Stop>,
    /// The report of a process's end, until the debugger is asked whether it was the last.
    pub(super) latest_exit: Option<String>,
    /// Whether a process was let go, which may print after the program has exited.
    pub(super) has_detached: bool,
    has_several_inferiors: bool,
    housekeeping: Housekeeping,
}

/// Whether the commands that are sent are the driver's own.
#[derive(Clone, Copy, PartialEq)]
enum Housekeeping {
    Off,
    On,
    /// A replay lacks one of them.
    Unanswered,
}

impl Session {
    pub fn new(channel: Channel) -> Self {
        Self {
            channel,
            transcript: String::new(),
            gpu_breakpoints: BTreeSet::new(),
            is_non_stop: false,
            is_running_in_background: false,
            stops: VecDeque::new(),
            latest_exit: None,
            has_detached: false,
            has_several_inferiors: false,
            housekeeping: Housekeeping::Off,
        }
    }

    pub fn dialect(&self) -> Rc<dyn Dialect> {
        self.channel.dialect.clone()
    }

    pub fn is_non_stop(&self) -> bool {
        self.is_non_stop
    }

    /// `thread` as a command takes it. An id from before a second inferior came would mean a thread
    /// of whichever is selected.
    pub fn spell(&self, thread: ThreadId) -> String {
        match self.has_several_inferiors {
            true => thread.qualified(),
            false => thread.to_string(),
        }
    }

    /// Learns the mode from the debugger, which takes many spellings and may refuse a change.
    pub fn ask_for_stop_mode(&mut self) -> Result<()> {
        let question = "show non-stop";
        if self.channel.transport.announce_housekeeping(question) {
            self.channel.send(question)?;
            self.is_non_stop = self.read_reply()?.0.contains(" is on.");
        }
        Ok(())
    }

    /// The reply to a command that should ask nothing. It is kept for the verb's transcript.
    pub fn query(&mut self, command: &str) -> Result<String> {
        let reply = self.command(command)?;
        self.transcript.extend(["(gdb) ", command, "\n", &reply]);
        Ok(reply)
    }

    /// The reply to a command that should ask nothing. A question is declined, and is an error.
    pub fn command(&mut self, command: &str) -> Result<String> {
        let (reply, ending) = self.exchange(command)?;
        if ending == Ending::Prompt {
            return Ok(reply);
        }
        self.decline()?;
        Err(Error::unexpected(
            "a reply that asks for nothing more",
            reply,
        ))
    }

    /// Like [`command`](Self::command), for one that may take `factor` times as long as others.
    pub fn slow_command(&mut self, command: &str, factor: u32) -> Result<String> {
        let usual = self.channel.clock;
        self.channel.clock = usual.with_longer_replies(factor);
        let reply = self.command(command);
        self.channel.clock = usual;
        reply
    }

    /// The reply to a command, with every question that it asks answered yes.
    pub fn command_agreeing(&mut self, command: &str) -> Result<String> {
        let (mut whole, mut ending) = self.exchange(command)?;
        while ending == Ending::Question {
            let (rest, next) = self.answer("y")?;
            whole.extend(["y\n", &rest]);
            ending = next;
        }
        Ok(whole)
    }

    pub fn exchange(&mut self, command: &str) -> Result<(String, Ending)> {
        self.send_command(command)?;
        let (reply, ending) = self.read_reply()?;
        if ending == Ending::Prompt && modes::may_change_stop_mode(command) {
            self.ask_for_stop_mode()?;
        }
        Ok((reply, ending))
    }

    /// Sends a line that continues the last command.
    pub fn answer(&mut self, line: &str) -> Result<(String, Ending)> {
        self.channel.send(line)?;
        self.read_reply()
    }

    /// Says no, or ends the body, until the prompt is back.
    fn decline(&mut self) -> Result<()> {
        loop {
            match self.channel.state {
                State::Waiting(Ending::Question) => self.answer("n")?,
                State::Waiting(Ending::InnerPrompt) => self.answer("end")?,
                _ => return Ok(()),
            };
        }
    }

    /// Sends a command of the case's, which a failure then cites.
    pub fn send_command(&mut self, command: &str) -> Result<()> {
        if self.housekeeping != Housekeeping::Off
            && !self.channel.transport.announce_housekeeping(command)
        {
            self.housekeeping = Housekeeping::Unanswered;
            return Err(Error::unexpected("a recorded reply", command));
        }
        if matches!(self.channel.state, State::Waiting(_)) {
            self.channel.log.set_last_command(Some(command.into()));
        }
        self.channel.send(command)?;
        self.is_running_in_background |= modes::runs_in_background(command);
        Ok(())
    }

    /// The debugger answers with a prompt, whether or not it was at one.
    pub fn press_ctrl_c(&mut self) -> Result<()> {
        self.channel.log.say(Speaker::Case, "^C\n");
        self.channel.press(CTRL_C)
    }

    /// Runs commands by which the driver only makes sure of something. `None` in the replay of a
    /// release that did not send them, so the caller must be able to go on without.
    pub(super) fn keep_house<T>(
        &mut self,
        commands: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.housekeeping = Housekeeping::On;
        let result = self.aside(commands);
        match std::mem::replace(&mut self.housekeeping, Housekeeping::Off) {
            Housekeeping::Unanswered => Ok(None),
            _ => result.map(Some),
        }
    }

    /// Runs commands that neither a transcript nor a failure cites.
    pub(super) fn aside<T>(&mut self, commands: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let last_command = self.channel.log.last_command();
        let transcript = std::mem::take(&mut self.transcript);
        let result = commands(self);
        self.channel.log.set_last_command(last_command);
        self.transcript = transcript;
        result
    }

    pub(super) fn read_reply(&mut self) -> Result<(String, Ending)> {
        let deadline = self.channel.clock.for_reply();
        let Some((text, ending)) = self.reply_by(deadline)? else {
            return Err(self.give_up(deadline, "the prompt"));
        };
        if !self.is_non_stop && !self.is_running_in_background {
            return Ok((text, ending));
        }
        // What the running program caused is no part of the reply.
        let rest = self.set_stops_aside(&text);
        let lines = rest.split_inclusive('\n');
        let reply =
            lines.filter(|line| !crate::snapshot::normalize::is_thread_noise(line.trim_end()));
        Ok((reply.collect(), ending))
    }

    /// `None` if the deadline passes first.
    pub fn reply_by(&mut self, deadline: Deadline) -> Result<Option<(String, Ending)>> {
        let reply = self.channel.until(deadline, take_reply)?;
        if let Some((text, ending)) = &reply {
            self.channel.state = State::Waiting(*ending);
            self.channel.check_health(text)?;
            self.has_detached |= modes::lets_a_process_go(text);
            self.has_several_inferiors |= modes::adds_an_inferior(text);
        }
        Ok(reply)
    }

    /// The question about a pending breakpoint is answered yes.
    pub fn set_breakpoint(
        &mut self,
        verb: &str,
        place: &str,
        condition: Option<&str>,
    ) -> Result<Breakpoint> {
        let command = match condition {
            Some(condition) => format!("{verb} {place} if {condition}"),
            None => format!("{verb} {place}"),
        };
        parse::breakpoint(&self.command_agreeing(&command)?)
    }

    /// Starts `command`, answering yes, and returns once the program is on its way.
    pub fn start_in_foreground(&mut self, command: &str) -> Result<()> {
        self.send_command(command)?;
        let deadline = self.channel.clock.for_reply();
        loop {
            let has_started = self.channel.until(deadline, |channel| {
                let text = channel.framer.pending();
                if text.contains("Continuing.\n") || text.contains("Starting program: ") {
                    return Some(true);
                }
                let has_replied = text.contains(PROMPT_MARK) || channel.framer.ends_like_question();
                has_replied.then_some(false)
            })?;
            match has_started {
                None => return Err(self.give_up(deadline, "the program to start")),
                Some(true) => return Ok(()),
                Some(false) => match self.read_reply()? {
                    (_, Ending::Question) => self.channel.send("y")?,
                    (reply, _) => return Err(Error::unexpected("that the program starts", reply)),
                },
            }
        }
    }

    /// Attaches to a running process, and returns the reply.
    pub fn attach(&mut self, pid: u32) -> Result<String> {
        let reply = self.command_agreeing(&format!("attach {pid}"))?;
        let inferiors = self.keep_house(|session| session.command("info inferiors"))?;
        if inferiors.is_none_or(|list| list.contains(&format!("process {pid} "))) {
            return Ok(reply);
        }
        Err(Error::unexpected(
            format!("to attach to process {pid}"),
            reply,
        ))
    }

    /// Lets the process run on with no debugger, and returns the reply.
    pub fn detach(&mut self) -> Result<String> {
        let reply = self.command_agreeing("detach")?;
        if reply.contains(") detached]") {
            return Ok(reply);
        }
        Err(Error::unexpected("a detached process", reply))
    }

    /// Sends `quit`, answering yes. Returns the debugger's questions, and how it ended.
    pub fn quit_agreeing(&mut self) -> Result<(String, Exit)> {
        let mut questions = String::new();
        self.send_command("quit")?;
        let deadline = self.channel.clock.for_reply();
        loop {
            let outcome = self.channel.until(deadline, |channel| match channel.exit {
                Some(_) => Some(None),
                None => take_reply(channel).map(Some),
            })?;
            match outcome {
                None => return Err(self.give_up(deadline, "the debugger to quit")),
                Some(None) => return Ok((questions, self.await_exit()?)),
                Some(Some((text, ending))) => {
                    self.channel.state = State::Waiting(ending);
                    self.channel.check_health(&text)?;
                    if ending != Ending::Question {
                        return Err(Error::unexpected("that the debugger quits", text));
                    }
                    questions += &text;
                    self.channel.send("y")?;
                }
            }
        }
    }

    /// Whether the debugger answered `line` in the time that evidence may take.
    fn is_answered(&mut self, line: &str) -> Result<bool> {
        self.channel.send(line)?;
        Ok(self.reply_by(self.channel.clock.for_evidence())?.is_some())
    }
}

fn take_reply(channel: &mut Channel) -> Option<(String, Ending)> {
    if let Some(text) = channel.framer.take_until(PROMPT) {
        return Some((text, Ending::Prompt));
    }
    let ending = if channel.framer.ends_like_question() {
        Ending::Question
    } else if channel.framer.ends_like_inner_prompt() {
        Ending::InnerPrompt
    } else {
        return None;
    };
    let is_real = channel.transport.is_waiting_for_input();
    is_real.then(|| (channel.framer.take_all(), ending))
}

impl Dialogue for Session {
    fn channel(&mut self) -> &mut Channel {
        &mut self.channel
    }

    fn quit(&mut self) -> Result<Exit> {
        if self.channel.state == State::Busy {
            return self.quit_unasked();
        }
        self.decline()?;
        Ok(self.quit_agreeing()?.1)
    }

    fn ask_for_backtraces(&mut self) -> Result<bool> {
        let clock = self.channel.clock;
        if self.channel.state == State::Busy {
            self.channel.press(CTRL_C)?;
            if self.reply_by(clock.for_evidence())?.is_none() {
                return Ok(false);
            }
        }
        if self.is_non_stop || self.is_running_in_background {
            let interrupt = if self.is_non_stop {
                "interrupt -a"
            } else {
                "interrupt"
            };
            if !self.is_answered(interrupt)? {
                return Ok(false);
            }
            // A thread that will not stop is evidence too, so this wait may run out.
            self.channel.until(clock.for_evidence(), |channel| {
                channel.framer.pending().contains("Thread").then_some(())
            })?;
        }
        for command in self.dialect().where_all_are() {
            if self.channel.transport.announce_housekeeping(command)
                && !self.is_answered(command)?
            {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn await_first_prompt(&mut self) -> Result<()> {
        let deadline = self.channel.clock.for_start_up();
        let Some((greeting, _)) = self.reply_by(deadline)? else {
            return Err(self.give_up(deadline, "the first prompt"));
        };
        if greeting.contains("Traceback (most recent call last)") {
            return Err(Error::unexpected(
                "that the debugger's scripts load",
                greeting,
            ));
        }
        Ok(())
    }

    fn repeat(&mut self, line: &str) -> Result<()> {
        self.answer(line).map(drop)
    }

    fn prepare_for_user(&mut self, rows: u16, columns: u16) -> Result<()> {
        // Gathering the evidence of a timeout has brought the prompt back.
        if self.channel.state == State::Broken(Breakage::TimedOut) {
            self.channel.state = State::Waiting(Ending::Prompt);
        }
        if self.channel.state == State::Busy {
            self.channel.press(CTRL_C)?;
            self.read_reply()?;
        }
        self.decline()?;
        // `server` keeps these out of the history. Readline restores the modes that it found, so they
        // are changed while a command runs, and by `pipe`, since GDB 18 undoes what `shell` does.
        for command in [
            format!("server pipe echo | stty echo rows {rows} cols {columns} </dev/tty"),
            format!("server set width {columns}"),
            format!("server set height {rows}"),
        ] {
            self.answer(&command)?;
        }
        Ok(())
    }
}
