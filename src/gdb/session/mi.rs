//! The dialogue in GDB/MI.
//!
//! A command is answered by one result record, but `^running` may be followed by `^error` when the
//! program cannot be resumed after all. So every command carries a token, and a result with an
//! earlier token ends the wait for that command's stop. From `^running` to the next `*stopped`,
//! the debugger may read no commands.

use std::collections::{BTreeSet, VecDeque};

use super::channel::CTRL_C;
use super::{Breakage, Channel, Dialogue, Ending, State};
use crate::gdb::parse::mi::{MiRecord, MiValue, record};
use crate::gdb::syntax::unescape;
use crate::results::event::Speaker;
use crate::sys::error::{Error, Result};
use crate::sys::job_clock::Deadline;
use crate::sys::system::Exit;

/// Without readline, the terminal cuts a longer line short and gdb runs what is left.
const LONGEST_LINE: usize = 4095;

/// All that the debugger printed for one MI command.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[must_use = "it may be `^error`; `query` is for a command that must succeed"]
pub struct MiReply {
    /// `^done`, `^running` or `^error`, with its results.
    pub result: MiRecord,
    /// The asynchronous records before it, but for `*stopped`.
    pub notices: Vec<MiRecord>,
    /// The text of the console stream.
    pub console: String,
}

impl MiReply {
    /// The results of its first notice of this class, such as `=thread-selected`, or `Missing`.
    pub fn notice(&self, class: &str) -> MiValue {
        let found = self.notices.iter().find(|notice| notice.class == class);
        found.map_or(MiValue::Missing, |notice| notice.results.clone())
    }
}

pub(crate) struct MiSession {
    pub channel: Channel,
    /// The breakpoints that only a wave may hit.
    pub gpu_breakpoints: BTreeSet<String>,
    commands_sent: u64,
    /// `*stopped` records that nobody has asked for yet.
    stops: VecDeque<MiRecord>,
    is_running: bool,
    /// The token of the last `^running`, until another command takes it.
    resumed_by: Option<u64>,
    processes: usize,
    /// Why no further stop can come, until the program is resumed again.
    dead_end: Option<String>,
}

impl MiSession {
    pub fn new(channel: Channel) -> Self {
        Self {
            channel,
            gpu_breakpoints: BTreeSet::new(),
            commands_sent: 0,
            stops: VecDeque::new(),
            is_running: false,
            resumed_by: None,
            processes: 0,
            dead_end: None,
        }
    }

    /// Sends a command, and reads up to its result record, which may be `^error`.
    pub fn command(&mut self, command: &str) -> Result<MiReply> {
        self.channel.log.set_last_command(Some(command.into()));
        let deadline = self.channel.clock.for_reply();
        match self.reply_by(command, deadline)? {
            Some(reply) => Ok(reply),
            None => Err(self.give_up(deadline, "a result record")),
        }
    }

    /// The oldest `*stopped` record that has not been returned yet.
    pub fn next_stop(&mut self) -> Result<MiRecord> {
        const AWAITED: &str = "a *stopped record";
        let deadline = self.channel.clock.for_reply();
        loop {
            if let Some(stop) = self.stops.pop_front() {
                return Ok(stop);
            }
            if let Some(why) = &self.dead_end {
                return Err(Error::unexpected(AWAITED, why));
            }
            if self.record_by(deadline)?.is_none() {
                return Err(self.give_up(deadline, AWAITED));
            }
        }
    }

    /// `None` if the deadline passes first.
    fn reply_by(&mut self, command: &str, deadline: Deadline) -> Result<Option<MiReply>> {
        self.commands_sent += 1;
        let digits = command.bytes().take_while(u8::is_ascii_digit).count();
        let own_token: Option<u64> = command[..digits].parse().ok();
        let token = own_token.unwrap_or(self.commands_sent);
        let line = format!("{token}{}", &command[digits..]);
        if line.len() >= LONGEST_LINE {
            let refusal = format!("an MI command must be shorter than {LONGEST_LINE} bytes");
            return Err(Error::Misuse(refusal));
        }
        self.channel.send(&line)?;
        self.resumed_by.take_if(|earlier| *earlier == token);

        let mut notices = Vec::new();
        let mut console = String::new();
        while let Some((line, found)) = self.record_by(deadline)? {
            match found {
                Some(mut result) if result.class.starts_with('^') => {
                    if result.token != Some(token) {
                        continue;
                    }
                    self.channel.state = State::Waiting(Ending::Prompt);
                    result.token = own_token;
                    return Ok(Some(MiReply {
                        result,
                        notices,
                        console,
                    }));
                }
                Some(notice) if notice.class != "*stopped" => notices.push(notice),
                Some(_) => {}
                None => console.extend(stream_text(&line, '~')),
            }
        }
        Ok(None)
    }

    /// The next line, with its record if it is one. `None` if the deadline passes first.
    fn record_by(&mut self, deadline: Deadline) -> Result<Option<(String, Option<MiRecord>)>> {
        let Some(line) = self.line_by(deadline)? else {
            return Ok(None);
        };
        let found = record(&line);
        if let Some(found) = &found {
            self.follow(found, &line);
        }
        Ok(Some((line, found)))
    }

    /// Keeps track of whether the program runs, and whether it can still stop.
    fn follow(&mut self, record: &MiRecord, line: &str) {
        match record.class.as_str() {
            "^running" => {
                self.is_running = true;
                self.resumed_by = record.token;
                self.dead_end = None;
            }
            "^error" if self.is_running && self.takes_back_running(record) => {
                self.is_running = false;
                self.dead_end = Some(self.channel.last_words().into());
            }
            "=thread-group-started" => {
                self.processes += 1;
                self.dead_end = None;
            }
            "=thread-group-exited" => self.processes = self.processes.saturating_sub(1),
            "*stopped" => {
                self.is_running = false;
                if self.processes == 0 {
                    self.dead_end = Some(format!("{}{line}", self.channel.output.tail()));
                }
                self.stops.push_back(record.clone());
            }
            _ => {}
        }
    }

    /// Whether `error` is no answer to a later command.
    fn takes_back_running(&self, error: &MiRecord) -> bool {
        error.token.is_none() || error.token == self.resumed_by
    }

    fn line_by(&mut self, deadline: Deadline) -> Result<Option<String>> {
        let line = self
            .channel
            .until(deadline, |channel| channel.framer.take_until("\n"))?;
        if let Some(line) = &line
            && let Some(text) = stream_text(line, '~').or_else(|| stream_text(line, '&'))
        {
            self.channel.check_health(&text)?;
        }
        Ok(line)
    }

    /// Presses Ctrl-C if the debugger may not be reading.
    fn get_attention(&mut self) -> Result<()> {
        if self.is_running || self.channel.state == State::Busy {
            self.channel.press(CTRL_C)?;
            let deadline = self.channel.clock.for_evidence();
            while self.is_running && self.record_by(deadline)?.is_some() {}
            self.channel.state = State::Waiting(Ending::Prompt);
        }
        Ok(())
    }
}

/// The text of a record of the stream that `sign` marks.
fn stream_text(line: &str, sign: char) -> Option<String> {
    let quoted = line.strip_prefix(sign)?.strip_prefix('"')?;
    Some(unescape(quoted.strip_suffix('"')?))
}

impl Dialogue for MiSession {
    fn channel(&mut self) -> &mut Channel {
        &mut self.channel
    }

    fn quit(&mut self) -> Result<Exit> {
        if self.is_running || self.channel.state == State::Busy {
            return self.quit_unasked();
        }
        self.channel.log.set_last_command(Some("-gdb-exit".into()));
        self.channel.send("-gdb-exit")?;
        self.await_exit()
    }

    fn ask_for_backtraces(&mut self) -> Result<bool> {
        self.get_attention()?;
        for command in self.channel.dialect.where_all_are() {
            let command = format!("-interpreter-exec console \"{command}\"");
            let line = format!("{}{command}", self.commands_sent + 1);
            if !self.channel.transport.announce_housekeeping(&line) {
                continue;
            }
            let Some(reply) = self.reply_by(&command, self.channel.clock.for_evidence())? else {
                return Ok(false);
            };
            self.channel.log.say(Speaker::Driver, &reply.console);
        }
        Ok(true)
    }

    fn await_first_prompt(&mut self) -> Result<()> {
        let deadline = self.channel.clock.for_start_up();
        loop {
            match self.line_by(deadline)? {
                Some(line) if line.trim_end() == "(gdb)" => break,
                Some(_) => {}
                None => return Err(self.give_up(deadline, "the first prompt")),
            }
        }
        self.channel.state = State::Waiting(Ending::Prompt);
        Ok(())
    }

    fn repeat(&mut self, line: &str) -> Result<()> {
        if self.command(line)?.result.class == "^running" {
            self.next_stop()?;
        }
        Ok(())
    }

    fn prepare_for_user(&mut self, _: u16, _: u16) -> Result<()> {
        if self.channel.state == State::Broken(Breakage::TimedOut) {
            self.channel.state = State::Waiting(Ending::Prompt);
        }
        self.get_attention()
    }
}
