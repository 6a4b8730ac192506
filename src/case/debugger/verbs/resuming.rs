//! The verbs that start, resume and stop the program.

use std::time::Duration;

use super::Debugger;
use crate::case::debugger::Location;
use crate::gdb::model::{Dim3, Stop, StopReason};
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;

/// How ROCgdb says that the GPU or its driver cannot give what a core needs.
const CORE_REFUSAL: &str = "Cannot create an AMDGPU core dump";

/// A core holds the GPU's memory, so writing it gets this many times the limit for a reply.
const CORE_WRITING_FACTOR: u32 = 5;

/// Running the program.
impl Debugger {
    /// `tbreak LOCATION`, then `continue`, or `run` if there is no process. Any stop elsewhere is
    /// an error. In non-stop mode the thread that stopped is then selected.
    #[track_caller]
    pub fn run_to(&mut self, location: impl Into<Location>) -> Result<Stop> {
        self.reach(&location.into(), None)
    }

    /// `tbreak LOCATION if CONDITION`, and then as [`run_to`](Self::run_to).
    #[track_caller]
    pub fn run_to_if(&mut self, location: impl Into<Location>, condition: &str) -> Result<Stop> {
        self.reach(&location.into(), Some(condition))
    }

    /// `tbreak LOCATION if` [`wave_condition`](Self::wave_condition), and then as
    /// [`run_to`](Self::run_to).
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

    /// `continue`, or `continue -a` in non-stop mode. Checks that the program then exits normally.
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

    /// `COMMAND &`. Its stop comes from [`wait_for_stop`](Self::wait_for_stop).
    #[track_caller]
    pub fn in_background(&mut self, command: &str) -> Result<String> {
        self.command_agreeing(&format!("{command} &"))
    }

    /// Starts `command` in the foreground, answering yes, and returns once the program is on its
    /// way. No other command can be sent until its stop has been awaited.
    #[track_caller]
    pub fn in_foreground(&mut self, command: &str) -> Result<()> {
        self.begin().start_in_foreground(command)
    }

    /// `interrupt`. Returns the stop that follows its prompt.
    #[track_caller]
    pub fn interrupt(&mut self) -> Result<Stop> {
        self.command("interrupt")?;
        self.begin().next_stop()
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

    /// `attach PID`. Returns the reply.
    #[track_caller]
    pub fn attach(&mut self, pid: u32) -> Result<String> {
        self.begin().attach(pid)
    }

    /// `detach`. Returns the reply.
    #[track_caller]
    pub fn detach(&mut self) -> Result<String> {
        self.begin().detach()
    }

    /// `generate-core-file FILE`, which writes the program and its waves into the case's folder.
    /// Where the machine cannot, this ends the variant or the case as UNSUPPORTED.
    #[track_caller]
    pub fn save_core(&mut self, file: &str) -> Result<()> {
        let mut session = self.begin();
        let (command, success) = session.dialect().saving_core(file);
        let reply = session.slow_command(&command, CORE_WRITING_FACTOR)?;
        if let Some(refusal) = reply.lines().find(|line| line.contains(CORE_REFUSAL)) {
            return Err(Error::Unsupported(refusal.into()));
        }
        if !reply.contains(success) {
            return Err(Error::unexpected("a core file to be written", reply));
        }
        Ok(())
    }

    /// `core-file FILE`, in a debugger that has no process.
    #[track_caller]
    pub fn load_core(&mut self, file: &str) -> Result<()> {
        let mut session = self.begin();
        let (command, success) = session.dialect().loading_core(file);
        let reply = session.command(&command)?;
        if !reply.contains(success) {
            return Err(Error::unexpected("the core file to be opened", reply));
        }
        Ok(())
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
