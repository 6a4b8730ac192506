//! The dialogue with one debugger: lines out, replies and stop reports in.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::Duration;

use rustix::event::PollFlags;

use super::framer::{Framer, PROMPT};
use super::terminal::Terminal;
use super::{Dialect, MOST_OUTPUT, ProgramOutput, too_much};
use crate::case::{Deadline, Holding, Host, ReadMode};
use crate::event::Speaker;
use crate::text::tail;
use crate::{Breakpoint, Error, Result, Stop, parse};

const INTERNAL_ERROR: &str = "\nA problem internal to GDB has been detected";
const QUOTE_NEXT_KEY: u8 = 0x16;
const LAST_WORDS: usize = 4096;

/// What the debugger waits for after a reply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Prompt,
    Question,
    /// The next line of a `define` or `commands`.
    InnerPrompt,
}

pub(crate) struct Session {
    // Dropped in this order: the debugger dies before the lease is given back.
    pub(super) terminal: Terminal,
    pub(super) output: Rc<ProgramOutput>,
    _holding: Rc<Holding>,
    pub(super) host: Rc<Host>,
    pub(super) dialect: Rc<dyn Dialect>,
    pub(super) framer: Framer,
    buffer: Vec<u8>,
    replay: BufWriter<File>,
    /// The exchanges of the current verb.
    pub(super) transcript: String,
    /// Reports that nobody has asked for yet.
    stops: VecDeque<Stop>,
    pub(super) is_non_stop: bool,
    pub(super) is_running_in_background: bool,
    /// A line was sent, and its prompt has not come.
    pub(super) is_busy: bool,
    pub(super) uses_readline: bool,
    /// Why nothing more can be asked. It keeps timeouts from piling up.
    pub(super) broken: Option<String>,
}

impl Session {
    pub(super) fn new(
        host: Rc<Host>,
        holding: Rc<Holding>,
        terminal: Terminal,
        output: Rc<ProgramOutput>,
        replay: File,
    ) -> Self {
        Self {
            terminal,
            output,
            _holding: holding,
            dialect: host.setup.target.backend().dialect().into(),
            buffer: vec![
                0;
                if host.setup.read_mode == ReadMode::OneByte {
                    1
                } else {
                    64 << 10
                }
            ],
            host,
            framer: Framer::default(),
            replay: BufWriter::new(replay),
            transcript: String::new(),
            stops: VecDeque::new(),
            is_non_stop: false,
            is_running_in_background: false,
            is_busy: true,
            uses_readline: true,
            broken: None,
        }
    }

    /// The reply to a command that should ask nothing. It is kept for the verb's transcript.
    pub fn query(&mut self, command: &str) -> Result<String> {
        let reply = self.ask_nothing(command)?;
        self.transcript.extend(["(gdb) ", command, "\n", &reply]);
        Ok(reply)
    }

    pub fn ask_nothing(&mut self, command: &str) -> Result<String> {
        let (reply, ending) = self.exchange(command)?;
        if ending == Ending::Prompt {
            return Ok(reply);
        }
        let (mut ending, decline) = (
            ending,
            if ending == Ending::Question {
                "n"
            } else {
                "end"
            },
        );
        while ending != Ending::Prompt {
            self.send(decline, false)?;
            ending = self.read_reply()?.1;
        }
        Err(Error::unexpected(
            "a reply that asks for nothing more",
            reply,
        ))
    }

    /// The reply to a command, with every question that it asks answered yes.
    pub fn agreeing(&mut self, command: &str) -> Result<String> {
        let (mut whole, mut ending) = self.exchange(command)?;
        while ending == Ending::Question {
            self.send("y", false)?;
            let (rest, next) = self.read_reply()?;
            whole.extend(["y\n", &rest]);
            ending = next;
        }
        Ok(whole)
    }

    pub fn exchange(&mut self, command: &str) -> Result<(String, Ending)> {
        self.send(command, true)?;
        self.read_reply()
    }

    pub(super) fn send(&mut self, line: &str, is_command: bool) -> Result<()> {
        if let Some(reason) = &self.broken {
            return Err(Error::Setup(format!(
                "this debugger cannot be used any more: {reason}"
            )));
        }
        if self.is_busy {
            return Err(Error::Setup(format!(
                "cannot send {line:?} before the last command has ended"
            )));
        }
        if line.contains(['\n', '\r', '\0']) {
            return Err(Error::Setup(format!(
                "a command is one line, and {line:?} is not"
            )));
        }
        if is_command {
            self.host.last_command.replace(Some(line.into()));
        }
        self.is_running_in_background |= line.trim_end().ends_with('&');
        if let Some(mode) = line.strip_prefix("set non-stop") {
            self.is_non_stop = !matches!(mode.trim(), "off" | "0");
        }
        self.host.say(Speaker::Case, &format!("{line}\n"));
        // The log has the same, so a replay file that cannot be written loses nothing.
        let _ = writeln!(self.replay, "{line}");

        let mut keys = Vec::with_capacity(line.len() + 1);
        for byte in line.bytes() {
            // Readline would complete at a tab, and take a byte above 127 for a Meta key.
            let is_special = self.uses_readline && !(b' '..=b'~').contains(&byte);
            keys.extend(
                is_special
                    .then_some(QUOTE_NEXT_KEY)
                    .into_iter()
                    .chain([byte]),
            );
        }
        keys.push(b'\n');
        self.is_busy = true;
        self.press(&keys)
    }

    pub(super) fn press(&mut self, mut keys: &[u8]) -> Result<()> {
        let deadline = self.host.deadline(1);
        loop {
            keys = &keys[self.terminal.write(keys)..];
            if keys.is_empty() {
                return Ok(());
            }
            if !self.pump_for(PollFlags::IN | PollFlags::OUT, deadline)? {
                return Err(self.give_up(deadline, "the debugger to take its input"));
            }
        }
    }

    pub(super) fn read_reply(&mut self) -> Result<(String, Ending)> {
        let deadline = self.host.deadline(1);
        let (text, ending) = self
            .reply_by(deadline)?
            .ok_or_else(|| self.give_up(deadline, "the prompt"))?;
        if !self.is_non_stop && !self.is_running_in_background {
            return Ok((text, ending));
        }
        // What the running program caused is no part of the reply.
        let rest = self.set_stops_aside(&text);
        Ok((
            rest.split_inclusive('\n')
                .filter(|line| !parse::is_thread_noise(line.trim_end()))
                .collect(),
            ending,
        ))
    }

    /// `None` if the deadline passes first.
    pub(super) fn reply_by(&mut self, deadline: Deadline) -> Result<Option<(String, Ending)>> {
        let reply = self.until(deadline, |session| {
            if let Some(text) = session.framer.take_until(PROMPT) {
                return Some((text, Ending::Prompt));
            }
            let is_question = session.framer.ends_like_question();
            let waits = (is_question || session.framer.ends_like_inner_prompt())
                && session.terminal.is_waiting_for_input();
            waits.then(|| {
                (
                    session.framer.take_all(),
                    if is_question {
                        Ending::Question
                    } else {
                        Ending::InnerPrompt
                    },
                )
            })
        })?;
        if let Some((text, _)) = &reply {
            self.is_busy = false;
            self.check_health(text)?;
        }
        Ok(reply)
    }

    /// Reads until `found` gives something, or the deadline passes.
    pub(super) fn until<T>(
        &mut self,
        deadline: Deadline,
        mut found: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<Option<T>> {
        loop {
            if let Some(thing) = found(self) {
                return Ok(Some(thing));
            }
            if !self.pump_for(PollFlags::IN, deadline)? {
                return Ok(None);
            }
        }
    }

    /// Waits for anything to happen. False at the deadline.
    fn pump_for(&mut self, wanted: PollFlags, deadline: Deadline) -> Result<bool> {
        let files = [
            (self.terminal.process.as_fd(), PollFlags::IN),
            (self.terminal.as_fd(), wanted),
        ];
        let files = &files[..if self.terminal.is_closed { 1 } else { 2 }];
        let waited = self.host.wait(files, deadline);
        let Some(ready) = waited.map_err(|error| self.break_with(error))? else {
            return Ok(false);
        };
        if self.host.setup.read_mode == ReadMode::Delayed {
            std::thread::sleep(Duration::from_millis(10));
        }
        let count = self.terminal.read(&mut self.buffer);
        let text = self.framer.push(&self.buffer[..count]);
        self.host.say(Speaker::Debugger, &text.replace('\x1f', ""));
        if self.framer.pending().len() > MOST_OUTPUT {
            return Err(self.break_with(too_much("one reply", self.framer.pending())));
        }
        if self.framer.ends_like_question() {
            let question = tail(self.framer.pending(), LAST_WORDS).to_owned();
            self.check_health(&question)?;
        }
        if ready[0] && count == 0 {
            let (how, last_words) = (
                self.terminal.end().to_string(),
                tail(self.framer.pending(), LAST_WORDS).into(),
            );
            return Err(self.break_with(Error::DebuggerLost { how, last_words }));
        }
        Ok(true)
    }

    pub(super) fn check_health(&mut self, text: &str) -> Result<()> {
        let has = |words: &str| memchr::memmem::find(text.as_bytes(), words.as_bytes()).is_some();
        let how = if has(INTERNAL_ERROR) {
            "hit an internal error"
        } else if has("warning: ")
            && text
                .lines()
                .any(|line| self.dialect.disables_gpu_debugging(line))
        {
            "cannot debug the GPU"
        } else {
            return Ok(());
        };
        Err(self.break_with(Error::DebuggerLost {
            how: how.into(),
            last_words: tail(text, LAST_WORDS).into(),
        }))
    }

    pub(super) fn break_with(&mut self, error: Error) -> Error {
        self.broken = error.to_string().lines().next().map(Into::into);
        error
    }

    /// Queues the stop reports in `text`, and returns the rest of it.
    fn set_stops_aside(&mut self, text: &str) -> String {
        let (mut rest, mut done) = (String::new(), 0);
        for report in self.dialect.stops(text) {
            let before = text.get(done..report.span.start).unwrap_or("");
            rest += before
                .strip_suffix('\n')
                .filter(|line| line.is_empty() || line.ends_with('\n'))
                .unwrap_or(before);
            done = report.span.end;
            self.stops.push_back(report.stop);
            self.is_running_in_background = false;
        }
        rest + &text[done..]
    }

    /// Takes the reply to a command that resumed the program as the report of its stop.
    pub(super) fn note_outcome(&mut self, reply: &str) -> Result<()> {
        let rest = self.set_stops_aside(reply);
        // In non-stop mode, another thread's report can come in the same reply as a step's end.
        if self.stops.is_empty() || self.is_non_stop {
            self.stops.extend(self.dialect.step_end(&rest));
        }
        if self.stops.is_empty() {
            Err(Error::unexpected("that the program runs and stops", reply))
        } else {
            Ok(())
        }
    }

    /// The oldest stop that nobody has seen. `None` if none has come by the deadline.
    pub(super) fn stop_by(&mut self, deadline: Deadline) -> Result<Option<Stop>> {
        while self.stops.is_empty() {
            if !self.is_busy {
                let mut scanned = 0;
                let has_begun = |session: &mut Self| {
                    let fresh = &session.framer.pending()[scanned..];
                    let lines = &fresh[..=fresh.rfind('\n')?];
                    scanned += lines.len();
                    (!session.dialect.stops(lines).is_empty()
                        || session.dialect.step_end(lines).is_some())
                    .then_some(())
                };
                if self.until(deadline, has_begun)?.is_none() {
                    return Ok(None);
                }
                // No prompt follows such a report. The debugger finishes it before it reads this.
                self.send("echo", false)?;
            }
            let Some((reply, _)) = self.reply_by(deadline)? else {
                return Ok(None);
            };
            self.note_outcome(&reply)?;
        }
        let mut stop = self.stops.pop_front();
        if let Some(stop) = &mut stop {
            let (command, transcript) = (
                self.host.last_command.take(),
                std::mem::take(&mut self.transcript),
            );
            self.dialect.clone().complete_stop(self, stop)?;
            self.host.last_command.replace(command);
            self.transcript = transcript;
            if !stop.lanes.is_empty() {
                self.host.emit_lanes(
                    "lanes that hit the breakpoint",
                    stop.lanes.iter().map(|&lane| (lane, 'H')),
                );
            }
        }
        Ok(stop)
    }

    pub fn next_stop(&mut self) -> Result<Stop> {
        let deadline = self.host.deadline(1);
        self.stop_by(deadline)?
            .ok_or_else(|| self.give_up(deadline, "a stop"))
    }

    /// The question about a pending breakpoint is answered yes.
    pub fn set_breakpoint(
        &mut self,
        verb: &str,
        place: &str,
        condition: Option<&str>,
    ) -> Result<Breakpoint> {
        let condition = condition
            .map(|condition| format!(" if {condition}"))
            .unwrap_or_default();
        parse::breakpoint(&self.agreeing(&format!("{verb} {place}{condition}"))?)
    }

    /// Runs a command that resumes the program, and returns the next stop.
    pub fn resume(&mut self, command: &str) -> Result<Stop> {
        let reply = self.agreeing(command)?;
        self.note_outcome(&reply)?;
        self.next_stop()
    }
}
