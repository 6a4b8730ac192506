//! Waiting for the program: its stop reports, its lines of output, and its end.
//!
//! A report comes either as the reply to the command that resumed the program, or behind the
//! prompt. No prompt follows one of the second kind, so once its headline has come we send `echo`:
//! the debugger finishes the report before it reads that.

use super::{Dialogue, Session, State};
use crate::gdb::model::{Stop, StopReason};
use crate::gdb::parse;
use crate::sys::error::{Error, Result};
use crate::sys::job_clock::Deadline;

/// How a wait for a stop ended.
enum StopWait {
    Stopped(Box<Stop>),
    TimedOut,
    /// No process is left that could stop. This is the report of the last one's end.
    NoProcess(String),
}

impl Session {
    /// Runs a command that resumes the program, and returns the next stop.
    pub fn resume(&mut self, command: &str) -> Result<Stop> {
        let reply = self.command_agreeing(command)?;
        self.note_outcome(&reply)?;
        self.next_stop()
    }

    /// Continues the program, or runs it if there is no process, and returns the next stop.
    pub fn start_or_continue(&mut self) -> Result<Stop> {
        let reply = self.command("continue")?;
        if reply.contains("The program is not being run.") {
            return self.resume("run");
        }
        self.note_outcome(&reply)?;
        self.next_stop()
    }

    /// The oldest stop that nobody has seen.
    pub fn next_stop(&mut self) -> Result<Stop> {
        let deadline = self.channel.clock.for_reply();
        match self.wait_for_stop(deadline)? {
            StopWait::Stopped(stop) => Ok(*stop),
            StopWait::TimedOut => Err(self.give_up(deadline, "a stop")),
            StopWait::NoProcess(end) => Err(self.program_is_gone("a stop", &end)),
        }
    }

    /// Like [`next_stop`](Self::next_stop), where silence is no error.
    pub fn stop_by(&mut self, deadline: Deadline) -> Result<Option<Stop>> {
        match self.wait_for_stop(deadline)? {
            StopWait::Stopped(stop) => Ok(Some(*stop)),
            StopWait::TimedOut if self.channel.transport.is_out_of_time(&self.channel.clock) => {
                Err(self.give_up(deadline, "the end of a silence"))
            }
            StopWait::TimedOut | StopWait::NoProcess(_) => Ok(None),
        }
    }

    /// Waits for the program's next line that holds `part`.
    pub fn wait_for_program_line(&mut self, part: &str) -> Result<String> {
        let awaited = format!("a line with {part:?} from the program");
        let deadline = self.channel.clock.for_reply();
        loop {
            let end = self.end_of_last_process()?;
            self.channel.read_program_output()?;
            if let Some(line) = self.channel.output.next_line_with(part) {
                return Ok(line);
            }
            if let Some(end) = end.filter(|_| !self.has_detached) {
                return Err(self.program_is_gone(&awaited, &end));
            }
            let news = self.channel.until(deadline, |channel| {
                let line = channel.output.next_line_with(part);
                let mut said = channel.framer.pending().split_inclusive('\n');
                let has_ended =
                    said.any(|line| line.strip_suffix('\n').is_some_and(parse::is_process_end));
                (line.is_some() || has_ended).then_some(line)
            })?;
            match news {
                Some(Some(line)) => return Ok(line),
                Some(None) if self.finish_report(deadline)? => {}
                _ => return Err(self.give_up(deadline, &awaited)),
            }
        }
    }

    fn program_is_gone(&self, awaited: &str, end: &str) -> Error {
        Error::unexpected(awaited, format!("{}{end}", self.channel.output.tail()))
    }

    /// The report of the latest exit, if it has left the debugger with no process.
    fn end_of_last_process(&mut self) -> Result<Option<String>> {
        if self.channel.state == State::Busy {
            return Ok(None);
        }
        let Some(end) = self.latest_exit.take() else {
            return Ok(None);
        };
        let inferiors = self.keep_house(|session| session.command("info inferiors"))?;
        if inferiors.is_none_or(|list| parse::lists_a_process(&list)) {
            return Ok(None);
        }
        Ok(Some(self.latest_exit.get_or_insert(end).clone()))
    }

    fn wait_for_stop(&mut self, deadline: Deadline) -> Result<StopWait> {
        loop {
            if let Some(stop) = self.stops.pop_front() {
                return Ok(StopWait::Stopped(self.complete(stop)?.into()));
            }
            let end = self.end_of_last_process()?;
            if !self.stops.is_empty() {
                continue;
            }
            if let Some(end) = end {
                return Ok(StopWait::NoProcess(end));
            }
            let has_begun = self.channel.state == State::Busy || self.await_headline(deadline)?;
            if !has_begun || !self.finish_report(deadline)? {
                return Ok(StopWait::TimedOut);
            }
        }
    }

    /// Whether a report has begun behind the prompt by the deadline.
    fn await_headline(&mut self, deadline: Deadline) -> Result<bool> {
        let mut scanned = 0;
        let begun = self.channel.until(deadline, |channel| {
            let fresh = &channel.framer.pending()[scanned..];
            let lines = &fresh[..=fresh.rfind('\n')?];
            scanned += lines.len();
            let dialect = &channel.dialect;
            (!dialect.stops(lines).is_empty() || dialect.step_end(lines).is_some()).then_some(())
        })?;
        Ok(begun.is_some())
    }

    /// Reads to the end of a report, and queues it. False if the deadline passes first.
    fn finish_report(&mut self, deadline: Deadline) -> Result<bool> {
        if self.channel.state != State::Busy {
            self.channel.send("echo")?;
        }
        let Some((reply, _)) = self.reply_by(deadline)? else {
            return Ok(false);
        };
        self.note_outcome(&reply)?;
        Ok(true)
    }

    /// Queues the stop reports in `text`, and returns the rest of it.
    pub(super) fn set_stops_aside(&mut self, text: &str) -> String {
        let mut rest = String::new();
        let mut done = 0;
        for report in self.dialect().stops(text) {
            let before = text.get(done..report.span.start).unwrap_or("");
            // A report is announced by an empty line.
            rest += match before.strip_suffix('\n') {
                Some(lines) if lines.is_empty() || lines.ends_with('\n') => lines,
                _ => before,
            };
            done = report.span.end;
            if matches!(report.stop.reason, StopReason::Exited(_)) {
                self.latest_exit = Some(report.stop.text.clone());
            }
            self.stops.push_back(report.stop);
            self.is_running_in_background = false;
        }
        rest + &text[done..]
    }

    /// Takes the reply to a command that resumed the program as the report of its stop.
    fn note_outcome(&mut self, reply: &str) -> Result<()> {
        let rest = self.set_stops_aside(reply);
        // In non-stop mode, another thread's report can come in the same reply as a step's end.
        if self.stops.is_empty() || self.is_non_stop {
            self.stops.extend(self.dialect().step_end(&rest));
        }
        if self.stops.is_empty() {
            return Err(Error::unexpected("that the program runs and stops", reply));
        }
        Ok(())
    }

    /// Adds what the report leaves out, and refuses a stop that is not what it seems.
    fn complete(&mut self, mut stop: Stop) -> Result<Stop> {
        self.aside(|session| session.dialect().complete_stop(session, &mut stop))?;
        if !parse::is_understood(&stop) {
            return Err(parse::unreadable(
                "a stop report of a known form",
                parse::words::FILE,
                stop.text,
            ));
        }
        if let StopReason::Breakpoint(number) = stop.reason
            && self.gpu_breakpoints.contains(&number)
            && !self.is_in_a_wave(&stop)?
        {
            let expected = format!("that a wave hits breakpoint {number}, and no host thread");
            return Err(Error::unexpected(expected, stop.text));
        }
        Ok(stop)
    }

    fn is_in_a_wave(&mut self, stop: &Stop) -> Result<bool> {
        if !stop.lanes.is_empty() {
            return Ok(true);
        }
        // A debugger with no lanes says the same of a wave as of a host thread.
        let Some(threads) = self.keep_house(|session| session.dialect().threads(session))? else {
            return Ok(true);
        };
        let stopped = threads.iter().find(|thread| match stop.thread {
            Some(id) => thread.id == id,
            None => thread.current,
        });
        Ok(stopped.is_some_and(|thread| thread.wave.is_some()))
    }
}
