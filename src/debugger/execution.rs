//! Verbs that set breakpoints and move the program.

use std::time::Duration;

use super::evidence::CTRL_C;
use super::{Debugger, Ending, Location, Session};
use crate::model::{Breakpoint, Dim3, Exit, Stop, StopReason};
use crate::{Error, Result, parse};

impl Debugger {
    /// Sets a breakpoint. One on code that is not loaded yet is left pending.
    #[track_caller]
    pub fn break_at(&mut self, location: impl Into<Location>) -> Result<Breakpoint> {
        self.set_breakpoint("break", &location.into(), None)
    }

    /// Sets a breakpoint whose condition is tried on each active lane.
    #[track_caller]
    pub fn break_if(
        &mut self,
        location: impl Into<Location>,
        condition: &str,
    ) -> Result<Breakpoint> {
        self.set_breakpoint("break", &location.into(), Some(condition))
    }

    /// Sets a breakpoint that is deleted at its first hit.
    #[track_caller]
    pub fn break_once(&mut self, location: impl Into<Location>) -> Result<Breakpoint> {
        self.set_breakpoint("tbreak", &location.into(), None)
    }

    /// Sets a watchpoint on writes.
    #[track_caller]
    pub fn watch(&mut self, expression: &str) -> Result<Breakpoint> {
        parse::breakpoint(&self.begin().ask_nothing(&format!("watch {expression}"))?)
    }

    /// Deletes every breakpoint and watchpoint.
    #[track_caller]
    pub fn delete_breakpoints(&mut self) -> Result<()> {
        self.begin().agreeing("delete").map(drop)
    }

    /// Starts or continues the program, which must then stop at `location`. The breakpoint is
    /// deleted again, and in non-stop mode the thread that hit it is selected.
    #[track_caller]
    pub fn run_to(&mut self, location: impl Into<Location>) -> Result<Stop> {
        self.reach(&location.into(), None)
    }

    /// Like [`run_to`](Self::run_to), for a lane on which `condition` holds.
    #[track_caller]
    pub fn run_to_if(&mut self, location: impl Into<Location>, condition: &str) -> Result<Stop> {
        self.reach(&location.into(), Some(condition))
    }

    /// Like [`run_to`](Self::run_to), for the wave with this index in this work-group.
    #[track_caller]
    pub fn run_to_wave(
        &mut self,
        location: impl Into<Location>,
        group: Dim3,
        index: u32,
    ) -> Result<Stop> {
        self.reach(&location.into(), Some(&self.wave_condition(group, index)))
    }

    /// A breakpoint condition that holds in the wave with this index in this work-group.
    pub fn wave_condition(&self, group: Dim3, index: u32) -> String {
        self.cx
            .host()
            .setup
            .target
            .backend()
            .dialect()
            .wave_condition(group, index)
    }

    /// Checks that `stop` is on the line that has this marker.
    #[track_caller]
    pub fn check_at(&self, name: impl AsRef<str>, stop: &Stop, marker: &str) -> Result<()> {
        let line = self.line_of(marker)?;
        self.cx.judge(name.as_ref(), stop.line == Some(line), || {
            (
                format!("a stop at line {line}, `// {marker}`"),
                stop.text.clone(),
            )
        });
        Ok(())
    }

    /// Runs any command that resumes the program, such as `run`, `continue`, `next 2` or
    /// `finish`, and returns the next stop. Questions are answered yes.
    #[track_caller]
    pub fn resume(&mut self, command: &str) -> Result<Stop> {
        self.begin().resume(command)
    }

    /// `until LOCATION`.
    #[track_caller]
    pub fn until(&mut self, location: impl Into<Location>) -> Result<Stop> {
        let location = location.into().spell(&self.sources)?;
        self.resume(&format!("until {location}"))
    }

    /// Continues every thread, and checks that the program then exits normally.
    #[track_caller]
    pub fn continue_to_exit(&mut self) -> Result<()> {
        let mut session = self.begin();
        let command = if session.is_non_stop {
            "continue -a"
        } else {
            "continue"
        };
        let mut stop = session.resume(command)?;
        // In non-stop mode the command ends with the selected wave, and the program goes on.
        while stop.reason == StopReason::ThreadExited && session.is_non_stop {
            stop = session.next_stop()?;
        }
        let output = session.output.tail();
        drop(session);
        let exited = stop.reason == StopReason::Exited(Exit::Code(0));
        self.cx.judge("the program exits normally", exited, || {
            ("a normal exit".into(), stop.text + &output)
        });
        Ok(())
    }

    /// Runs `command` with `&`. Its stop comes from [`wait_for_stop`](Self::wait_for_stop).
    #[track_caller]
    pub fn in_background(&mut self, command: &str) -> Result<String> {
        self.begin().agreeing(&format!("{command} &"))
    }

    /// Starts `command` in the foreground, answering yes, and returns once the program is on its
    /// way. No other command can be sent until its stop has been awaited.
    #[track_caller]
    pub fn in_foreground(&mut self, command: &str) -> Result<()> {
        let mut session = self.begin();
        session.send(command, true)?;
        let deadline = session.host.deadline(1);
        loop {
            let progress = session.until(deadline, |session| {
                let text = session.framer.pending();
                let has_started = ["Continuing.\n", "Starting program: "]
                    .iter()
                    .any(|words| text.contains(words));
                (has_started || text.contains('\x1f') || session.framer.ends_like_question())
                    .then_some(has_started)
            })?;
            if progress.ok_or_else(|| session.give_up(deadline, "the program to start"))? {
                return Ok(());
            }
            match session.read_reply()? {
                (_, Ending::Question) => session.send("y", false)?,
                (reply, _) => return Err(Error::unexpected("that the program starts", reply)),
            }
        }
    }

    /// Sends `interrupt`, and returns the stop that follows its prompt.
    #[track_caller]
    pub fn interrupt(&mut self) -> Result<Stop> {
        let mut session = self.begin();
        session.ask_nothing("interrupt")?;
        session.next_stop()
    }

    /// Types Ctrl-C, after [`in_foreground`](Self::in_foreground).
    #[track_caller]
    pub fn press_ctrl_c(&mut self) -> Result<()> {
        let mut session = self.begin();
        session.host.say(crate::event::Speaker::Case, "^C\n");
        // The debugger answers with a prompt, whether or not it was at one.
        session.is_busy = true;
        session.press(CTRL_C)
    }

    /// The oldest stop that has not been returned yet.
    #[track_caller]
    pub fn wait_for_stop(&mut self) -> Result<Stop> {
        self.begin().next_stop()
    }

    /// This many stops, in the order in which they come.
    #[track_caller]
    pub fn wait_for_stops(&mut self, count: usize) -> Result<Vec<Stop>> {
        let mut session = self.begin();
        (0..count).map(|_| session.next_stop()).collect()
    }

    /// The next stop, or `None` if the debugger reports none for this long. This is how a case
    /// expects silence. `--timeout-factor` scales the time.
    #[track_caller]
    pub fn stop_within(&mut self, time: Duration) -> Result<Option<Stop>> {
        let mut session = self.begin();
        let deadline = session.host.deadline_after(time);
        match session.stop_by(deadline)? {
            None if session.host.is_out_of_time() => {
                Err(session.give_up(deadline, "the end of a silence"))
            }
            stop => Ok(stop),
        }
    }

    /// Attaches to a running process, and returns the reply.
    #[track_caller]
    pub fn attach(&mut self, pid: u32) -> Result<String> {
        let mut session = self.begin();
        let reply = session.agreeing(&format!("attach {pid}"))?;
        if session
            .ask_nothing("info inferiors")?
            .contains(&format!("process {pid} "))
        {
            return Ok(reply);
        }
        Err(Error::unexpected(
            format!("to attach to process {pid}"),
            reply,
        ))
    }

    /// Lets the process run on with no debugger, and returns the reply.
    #[track_caller]
    pub fn detach(&mut self) -> Result<String> {
        let reply = self.begin().agreeing("detach")?;
        if reply.contains(") detached]") {
            Ok(reply)
        } else {
            Err(Error::unexpected("a detached process", reply))
        }
    }

    #[track_caller]
    fn set_breakpoint(
        &mut self,
        verb: &str,
        location: &Location,
        condition: Option<&str>,
    ) -> Result<Breakpoint> {
        self.cx.host().note_site();
        let place = location.spell(&self.sources)?;
        let mut session = self.begin();
        session
            .dialect
            .clone()
            .set_breakpoint(&mut session, verb, &place, condition)
    }

    #[track_caller]
    fn reach(&mut self, location: &Location, condition: Option<&str>) -> Result<Stop> {
        let number = self.set_breakpoint("tbreak", location, condition)?.number;
        let place = location.spell(&self.sources)?;
        let mut session = self.begin();
        let stop = start_or_continue(&mut session)?;
        if stop.reason != StopReason::Breakpoint(number) {
            return Err(Error::unexpected(
                format!("a stop at {place}"),
                stop.text + &session.output.tail(),
            ));
        }
        if let Some(thread) = stop.thread.filter(|_| session.is_non_stop) {
            session
                .dialect
                .clone()
                .select_thread(&mut session, thread)?;
        }
        Ok(stop)
    }
}

fn start_or_continue(session: &mut Session) -> Result<Stop> {
    let reply = session.ask_nothing("continue")?;
    if reply.contains("The program is not being run.") {
        return session.resume("run");
    }
    session.note_outcome(&reply)?;
    session.next_stop()
}
