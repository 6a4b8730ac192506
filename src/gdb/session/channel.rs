//! What the command line and GDB/MI have in common: lines out, text in, and the debugger's health.
//!
//! A channel starts `Busy`, since the first prompt has not come. The reader above it says when a
//! reply has ended, which makes it `Waiting`; sending a line makes it `Busy` again. A timeout or a
//! crash makes it `Broken`, and then nothing more is sent, so that timeouts do not pile up.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::rc::Rc;

use super::framer::{Framer, PROMPT_MARK};
use super::{Dialect, ProgramOutput, modes};
use crate::gdb::transport::{Arrival, MOST_OUTPUT, QUOTE_NEXT_KEY, Transport, too_much};
use crate::results::event::Speaker;
use crate::results::log::Log;
use crate::sys::error::{Error, Result};
use crate::sys::job_clock::{Clock, Deadline};
use crate::sys::recent_output::RecentOutput;
use crate::sys::sanitizer::SanitizerReports;
use crate::sys::system::{self, Exit};
use crate::sys::text::{contains, tail};

pub(super) const CTRL_C: &[u8] = b"\x03";

const INTERNAL_ERROR: &str = "A problem internal to GDB has been detected";
const LAST_WORDS: usize = 4096;

/// How a debugger is spoken to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Interface {
    CommandLine,
    Mi,
}

/// What the debugger waits for after a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Prompt,
    Question,
    /// The next line of a `define` or `commands`.
    InnerPrompt,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum State {
    /// A line was sent, and its reply has not ended.
    Busy,
    Waiting(Ending),
    Broken(Breakage),
}

/// Why nothing more can be asked.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Breakage {
    TimedOut,
    SaidTooMuch,
    /// It crashed or exited unasked, or said that it cannot go on.
    Lost {
        how: String,
        last_words: String,
    },
    /// It ended when we asked it to.
    Quit,
    /// The user ended it, or the transport did.
    Abandoned,
}

pub(crate) struct Channel {
    pub transport: Box<dyn Transport>,
    pub state: State,
    pub clock: Clock,
    pub log: Rc<Log>,
    pub dialect: Rc<dyn Dialect>,
    pub output: ProgramOutput,
    /// What sanitizers have said on the debugger's terminal.
    pub sanitizer_reports: SanitizerReports,
    /// Set once the process has ended.
    pub exit: Option<Exit>,
    /// False on a machine that has none, where the debugger may say that it cannot debug one.
    pub expects_gpu: bool,
    pub(super) framer: Framer,
    interface: Interface,
    /// What it has said since the last command, in case it dies.
    recent: RecentOutput,
    /// `gdb.in`, with which a person can type the same again.
    typed: Option<BufWriter<File>>,
    gpu_guard: Option<GpuGuard>,
    /// Is told of each command before it is sent.
    pub announcer: Option<Announcer>,
    /// Each command that was sent, with the answers to its questions.
    pub history: Vec<Vec<String>>,
}

/// Is called before each command that might start or reach a process.
type GpuGuard = Box<dyn Fn() -> Result<()>>;
type Announcer = Box<dyn Fn(&str)>;

impl Channel {
    pub fn new(
        transport: Box<dyn Transport>,
        interface: Interface,
        dialect: Rc<dyn Dialect>,
        clock: Clock,
        log: Rc<Log>,
    ) -> Self {
        Self {
            transport,
            state: State::Busy,
            clock,
            log,
            dialect,
            output: ProgramOutput::default(),
            sanitizer_reports: SanitizerReports::default(),
            exit: None,
            expects_gpu: true,
            framer: Framer::default(),
            interface,
            recent: RecentOutput::new(LAST_WORDS),
            typed: None,
            gpu_guard: None,
            announcer: None,
            history: Vec::new(),
        }
    }

    /// Writes every line that is sent to `file` too.
    pub fn copy_lines_to(&mut self, file: File) {
        self.typed = Some(BufWriter::new(file));
    }

    pub fn guard_gpus_with(&mut self, guard: GpuGuard) {
        self.gpu_guard = Some(guard);
    }

    pub(super) fn send(&mut self, line: &str) -> Result<()> {
        let refusal = match &self.state {
            State::Broken(why) => Some(format!("this debugger cannot be used any more: {why}")),
            State::Busy => Some(format!(
                "cannot send {line:?} before the last command has ended"
            )),
            State::Waiting(_) if line.contains(['\n', '\r', '\0']) => {
                Some(format!("a command is one line, and {line:?} is not"))
            }
            State::Waiting(_) => None,
        };
        if let Some(refusal) = refusal {
            return Err(Error::Misuse(refusal));
        }
        if let Some(guard) = &self.gpu_guard
            && self.state == State::Waiting(Ending::Prompt)
            && !modes::starts_no_process(line)
        {
            guard()?;
        }
        if self.state == State::Waiting(Ending::Prompt) {
            self.announcer.iter().for_each(|announce| announce(line));
            self.history.push(Vec::new());
        }
        if let Some(command) = self.history.last_mut() {
            command.push(line.into());
        }
        self.log.say(Speaker::Case, &format!("{line}\n"));
        self.recent.clear();
        if let Some(typed) = &mut self.typed {
            // The log has the same, so a file that cannot be written loses nothing.
            let _ = writeln!(typed, "{line}");
        }

        let mut keys = Vec::with_capacity(line.len() + 1);
        for byte in line.bytes() {
            // Readline would complete at a tab, and take a byte above 127 for a Meta key.
            if self.interface == Interface::CommandLine && !(b' '..=b'~').contains(&byte) {
                keys.push(QUOTE_NEXT_KEY);
            }
            keys.push(byte);
        }
        keys.push(b'\n');
        self.press(&keys)
    }

    /// Types keys to which the debugger will answer.
    pub(super) fn press(&mut self, keys: &[u8]) -> Result<()> {
        if !matches!(self.state, State::Broken(_)) {
            self.state = State::Busy;
        }
        let sent = self.transport.send(keys);
        sent.inspect_err(|_| self.state = State::Broken(Breakage::Abandoned))
    }

    /// Reads until `found` gives something. `None` if the deadline passes first.
    pub(super) fn until<T>(
        &mut self,
        deadline: Deadline,
        mut found: impl FnMut(&mut Self) -> Option<T>,
    ) -> Result<Option<T>> {
        loop {
            if let Some(thing) = found(self) {
                return Ok(Some(thing));
            }
            if let Some(exit) = self.exit.clone() {
                let unread = self.framer.take_all();
                self.check_health(&unread)?;
                return Err(self.lose(&exit.to_string()));
            }
            let arrival = self.transport.receive(deadline);
            match arrival.inspect_err(|_| self.state = State::Broken(Breakage::Abandoned))? {
                Arrival::Said(text) => self.take_in(&text)?,
                Arrival::Printed(text) => self.take_in_printed(&text)?,
                Arrival::Ended(exit) => self.exit = Some(exit),
                Arrival::Silence => return Ok(None),
            }
        }
    }

    /// Brings `output` up to date, without waiting.
    pub fn read_program_output(&mut self) -> Result<()> {
        let printed = self.transport.take_printed()?;
        self.take_in_printed(&printed)
    }

    fn take_in_printed(&mut self, text: &str) -> Result<()> {
        let added = self.output.add(text, &self.log);
        added.inspect_err(|_| self.state = State::Broken(Breakage::SaidTooMuch))
    }

    fn take_in(&mut self, text: &str) -> Result<()> {
        self.framer.push(text);
        let unmarked = text.replace(PROMPT_MARK, "");
        self.log.say(Speaker::Debugger, &unmarked);
        self.sanitizer_reports.read(&unmarked);
        self.recent.push(&unmarked);
        if self.framer.pending().len() > MOST_OUTPUT {
            self.state = State::Broken(Breakage::SaidTooMuch);
            return Err(too_much("one reply", self.framer.pending()));
        }
        // After an internal error it asks whether to quit.
        if self.framer.ends_like_question() {
            let question = tail(self.framer.pending(), LAST_WORDS).to_owned();
            self.check_health(&question)?;
        }
        Ok(())
    }

    /// Breaks the channel if `text` says that the debugger cannot go on.
    pub(super) fn check_health(&mut self, text: &str) -> Result<()> {
        if contains(text, INTERNAL_ERROR)
            && text.lines().any(|line| line.starts_with(INTERNAL_ERROR))
        {
            return Err(self.lose("hit an internal error"));
        }
        if !self.expects_gpu || !contains(text, "warning: ") {
            return Ok(());
        }
        let is_refusal = |line: &&str| self.dialect.machine_refuses_debugging(line);
        if let Some(warning) = text.lines().find(is_refusal) {
            self.state = State::Broken(Breakage::Abandoned);
            return Err(Error::Setup(format!(
                "this machine does not let its GPU be debugged ({warning})"
            )));
        }
        if text
            .lines()
            .any(|line| self.dialect.disables_gpu_debugging(line))
        {
            return Err(self.lose("cannot debug the GPU"));
        }
        Ok(())
    }

    pub fn last_words(&self) -> &str {
        self.recent.text()
    }

    /// Breaks the channel, and returns the error that says `how` the debugger was lost.
    pub fn lose(&mut self, how: &str) -> Error {
        self.state = State::Broken(Breakage::Lost {
            how: how.into(),
            last_words: self.last_words().into(),
        });
        Error::DebuggerLost {
            how: how.into(),
            last_words: self.last_words().into(),
        }
    }

    /// Reads what it says until it ends, and says how it did. `None` if the deadline passes first.
    pub(super) fn await_exit(&mut self, deadline: Deadline) -> Result<Option<Exit>> {
        let exit = self.until(deadline, |channel| channel.exit.clone())?;
        if exit.is_some() {
            let unread = self.framer.take_all();
            self.check_health(&unread)?;
            self.state = State::Broken(Breakage::Quit);
        }
        Ok(exit)
    }
}

impl std::fmt::Display for Breakage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::TimedOut => write!(f, "it timed out"),
            Self::SaidTooMuch => write!(f, "too much was printed"),
            Self::Lost { how, .. } => write!(f, "it {how}"),
            Self::Quit => write!(f, "it has quit"),
            Self::Abandoned => write!(f, "the dialogue was given up"),
        }
    }
}

/// Logs what `/proc` knows of the job's processes, before anything disturbs them.
pub(crate) fn log_processes(log: &Log) {
    let processes = system::describe_descendants(std::process::id());
    log.say(
        Speaker::Driver,
        &format!("Evidence of the timeout:\n{processes}"),
    );
}
