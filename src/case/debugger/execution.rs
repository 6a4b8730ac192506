//! Verbs that set breakpoints and move the program.

use std::time::Duration;

use super::{Debugger, Location};
use crate::gdb::model::{Breakpoint, Dim3, Stop, StopReason};
use crate::gdb::parse;
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;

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
        parse::breakpoint(&self.begin().command(&format!("watch {expression}"))?)
    }

    /// Deletes every breakpoint and watchpoint.
    #[track_caller]
    pub fn delete_breakpoints(&mut self) -> Result<()> {
        self.begin().command_agreeing("delete").map(drop)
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
        let condition = self.wave_condition(group, index);
        let location = location.into();
        let number = self
            .set_breakpoint("tbreak", &location, Some(&condition))?
            .number;
        self.begin().gpu_breakpoints.insert(number);
        self.arrive(number, &location)
    }

    /// A breakpoint condition that holds in the wave with this index in this work-group.
    pub fn wave_condition(&self, group: Dim3, index: u32) -> String {
        self.running
            .dialogue()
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
        let stop = self.begin().resume(command)?;
        Ok(self.shown(stop))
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
        let command = if session.is_non_stop() {
            "continue -a"
        } else {
            "continue"
        };
        let mut stop = session.resume(command)?;
        // In non-stop mode the command ends with the selected wave, and the program goes on.
        while stop.reason == StopReason::ThreadExited && session.is_non_stop() {
            stop = session.next_stop()?;
        }
        let output = session.channel.output.tail().to_owned();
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
        self.begin().command_agreeing(&format!("{command} &"))
    }

    /// Starts `command` in the foreground, answering yes, and returns once the program is on its
    /// way. No other command can be sent until its stop has been awaited.
    #[track_caller]
    pub fn in_foreground(&mut self, command: &str) -> Result<()> {
        self.begin().start_in_foreground(command)
    }

    /// Sends `interrupt`, and returns the stop that follows its prompt.
    #[track_caller]
    pub fn interrupt(&mut self) -> Result<Stop> {
        let mut session = self.begin();
        session.command("interrupt")?;
        session.next_stop()
    }

    /// Types Ctrl-C, after [`in_foreground`](Self::in_foreground).
    #[track_caller]
    pub fn press_ctrl_c(&mut self) -> Result<()> {
        self.begin().press_ctrl_c()
    }

    /// The oldest stop that has not been returned yet.
    #[track_caller]
    pub fn wait_for_stop(&mut self) -> Result<Stop> {
        let stop = self.begin().next_stop()?;
        Ok(self.shown(stop))
    }

    /// This many stops, in the order in which they come.
    #[track_caller]
    pub fn wait_for_stops(&mut self, count: usize) -> Result<Vec<Stop>> {
        let mut stops = Vec::new();
        for _ in 0..count {
            stops.push(self.wait_for_stop()?);
        }
        Ok(stops)
    }

    /// The next stop, or `None` if the debugger reports none for this long. This is how a case
    /// expects silence. `--timeout-factor` scales the time.
    #[track_caller]
    pub fn stop_within(&mut self, time: Duration) -> Result<Option<Stop>> {
        let mut session = self.begin();
        let deadline = session.channel.clock.after(time);
        session.stop_by(deadline)
    }

    /// Attaches to a running process, and returns the reply.
    #[track_caller]
    pub fn attach(&mut self, pid: u32) -> Result<String> {
        self.begin().attach(pid)
    }

    /// Lets the process run on with no debugger, and returns the reply.
    #[track_caller]
    pub fn detach(&mut self) -> Result<String> {
        self.begin().detach()
    }

    #[track_caller]
    fn set_breakpoint(
        &mut self,
        verb: &str,
        location: &Location,
        condition: Option<&str>,
    ) -> Result<Breakpoint> {
        self.cx.note_site();
        let place = location.spell(&self.sources)?;
        let mut session = self.begin();
        let point = session
            .dialect()
            .set_breakpoint(&mut session, verb, &place, condition)?;
        if location.is_on_gpu() {
            session.gpu_breakpoints.insert(point.number);
        }
        Ok(point)
    }

    #[track_caller]
    fn reach(&mut self, location: &Location, condition: Option<&str>) -> Result<Stop> {
        let number = self.set_breakpoint("tbreak", location, condition)?.number;
        self.arrive(number, location)
    }

    /// Runs to breakpoint `number`, which is at `location`.
    #[track_caller]
    fn arrive(&mut self, number: u32, location: &Location) -> Result<Stop> {
        let place = location.spell(&self.sources)?;
        let mut session = self.begin();
        let stop = session.start_or_continue()?;
        if stop.reason != StopReason::Breakpoint(number) {
            return Err(Error::unexpected(
                format!("a stop at {place}"),
                stop.text + session.channel.output.tail(),
            ));
        }
        if let Some(thread) = stop.thread.filter(|_| session.is_non_stop()) {
            session.dialect().select_thread(&mut session, thread)?;
        }
        drop(session);
        Ok(self.shown(stop))
    }

    /// Lets reports draw the lanes that hit a breakpoint.
    fn shown(&self, stop: Stop) -> Stop {
        if !stop.lanes.is_empty() {
            let hits = stop.lanes.iter().map(|&lane| (lane, 'H'));
            self.cx
                .context()
                .show_lanes("lanes that hit the breakpoint", hits);
        }
        stop
    }
}
