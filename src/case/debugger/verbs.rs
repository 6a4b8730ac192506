//! The verbs of a debugger that is driven on its command line.

use std::cell::RefMut;
use std::fmt::Debug;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::Duration;

use super::running::RunningDebugger;
use super::{Location, location};
use crate::case::{Cx, DebuggerGiven, snapshots};
use crate::gdb::model::{
    Agent, Breakpoint, Dim3, Dispatch, Focus, Frame, Lane, LaneFilter, LaneId, Queue, Required,
    Stop, StopReason, Thread, ThreadId, Value, WaveId,
};
use crate::gdb::parse;
use crate::gdb::session::{Dialect, Ending, Session, State};
use crate::job::JobContext;
use crate::machine::need::Need;
use crate::sys::error::{Error, Result};
use crate::sys::system::Exit;
use crate::sys::text::multi_line_regex;

/// How ROCgdb says that the GPU or its driver cannot give what a core needs.
const CORE_REFUSAL: &str = "Cannot create an AMDGPU core dump";

/// A core holds the GPU's memory, so writing it gets this many times the limit for a reply.
const CORE_WRITING_FACTOR: u32 = 5;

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

/// Checks. One that fails is reported, and the case goes on.
impl Debugger {
    /// Sends a command, and checks its reply as [`Cx::check_match`] does.
    #[track_caller]
    pub fn check(
        &mut self,
        name: impl AsRef<str>,
        command: &str,
        pattern: &str,
    ) -> Result<Option<Vec<String>>> {
        self.cx.pause_before(name.as_ref(), "");
        let reply = self.reply_to(command)?;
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
        self.cx.pause_before(name.as_ref(), "");
        let reply = self.reply_to(command)?;
        self.cx.check_eq(name, reply.trim_end(), expected);
        Ok(())
    }

    /// `print EXPRESSION`. Checks that the value is this integer. Any other reply, such as
    /// `<optimized out>` or `No symbol`, fails this check alone.
    #[track_caller]
    pub fn check_int(
        &mut self,
        name: impl AsRef<str>,
        expression: &str,
        expected: impl Into<i128>,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let actual = self.print_int(expression);
        self.check_read(name.as_ref(), actual, expected.into())
    }

    /// `print EXPRESSION`. Like [`check_int`](Self::check_int), for an array of integers.
    #[track_caller]
    pub fn check_ints(
        &mut self,
        name: impl AsRef<str>,
        expression: &str,
        expected: impl IntoIterator<Item: Into<i128>>,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let actual = self.print(expression).and_then(|value| value.ints());
        let expected = expected.into_iter().map(Into::into).collect();
        self.check_read(name.as_ref(), actual, expected)
    }

    /// `print EXPRESSION`. Like [`check_int`](Self::check_int), for the contents of a string.
    #[track_caller]
    pub fn check_string(
        &mut self,
        name: impl AsRef<str>,
        expression: &str,
        expected: &str,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let actual = self.print(expression).and_then(|value| value.string());
        self.check_read(name.as_ref(), actual, expected.into())
    }

    /// `print EXPRESSION`. Like [`check_int`](Self::check_int), for `threadIdx` and its kin.
    #[track_caller]
    pub fn check_dim3(
        &mut self,
        name: impl AsRef<str>,
        expression: &str,
        expected: Dim3,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let actual = self.print(expression).and_then(|value| value.dim3());
        self.check_read(name.as_ref(), actual, expected)
    }

    /// `lane apply all print EXPRESSION`. Checks that it visits these `lanes` and no others, and
    /// that each prints the integer that `expected` gives for its number.
    #[track_caller]
    pub fn check_on_lanes<T: Into<i128>>(
        &mut self,
        name: impl AsRef<str>,
        filter: LaneFilter,
        expression: &str,
        lanes: impl IntoIterator<Item = u32>,
        expected: impl Fn(u32) -> T,
    ) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let show = |(lane, value): (u32, i128)| format!("lane {lane} = {value}");
        let actual = self.ints_on_lanes(filter, expression);
        let actual = actual.map(|values| Vec::from_iter(values.into_iter().map(show)));
        let expected = lanes
            .into_iter()
            .map(|lane| show((lane, expected(lane).into())));
        self.check_read(name.as_ref(), actual, expected.collect())
    }

    /// `backtrace`. Checks that its frames are of these functions, from the innermost out.
    #[track_caller]
    pub fn check_backtrace(&mut self, name: impl AsRef<str>, functions: &[&str]) -> Result<()> {
        self.cx.pause_before(name.as_ref(), "");
        let actual = self.function_names();
        let expected = functions.iter().map(|&function| function.into()).collect();
        self.check_read(name.as_ref(), actual, expected)
    }

    /// Checks all that the program has printed, as [`Cx::check_match`] does.
    #[track_caller]
    pub fn check_output(&self, name: impl AsRef<str>, pattern: &str) -> Result<()> {
        self.cx.check_match(name, &self.program_output()?, pattern);
        Ok(())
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

    /// Sends the commands, and compares them and their replies with the snapshot called `name`.
    #[track_caller]
    pub fn snapshot<const N: usize>(&mut self, name: &str, commands: [&str; N]) -> Result<()> {
        self.cx.pause_before(&snapshots::check_name(name), "");
        let transcript = self.transcript(&commands)?;
        self.cx.snapshot(name, &transcript);
        Ok(())
    }

    /// Like [`snapshot`](Self::snapshot), for replies that differ with the wave size.
    #[track_caller]
    pub fn snapshot_by_wave_size<const N: usize>(
        &mut self,
        name: &str,
        commands: [&str; N],
    ) -> Result<()> {
        self.cx.pause_before(&snapshots::check_name(name), "");
        let transcript = self.transcript(&commands)?;
        self.cx.snapshot_by_wave_size(name, &transcript);
        Ok(())
    }

    /// Makes the check that follows UNSUPPORTED on a target that lacks `need`. Its command is
    /// then not sent.
    pub fn given(&mut self, need: Need) -> DebuggerGiven<'_> {
        DebuggerGiven { gdb: self, need }
    }
}

/// Breakpoints.
impl Debugger {
    /// `break LOCATION`. A breakpoint on code that is not loaded yet is left pending.
    #[track_caller]
    pub fn break_at(&mut self, location: impl Into<Location>) -> Result<Breakpoint> {
        self.set_breakpoint("break", &location.into(), None)
    }

    /// `break LOCATION if CONDITION`. The condition is tried on each active lane.
    #[track_caller]
    pub fn break_if(
        &mut self,
        location: impl Into<Location>,
        condition: &str,
    ) -> Result<Breakpoint> {
        self.set_breakpoint("break", &location.into(), Some(condition))
    }

    /// `tbreak LOCATION`.
    #[track_caller]
    pub fn break_once(&mut self, location: impl Into<Location>) -> Result<Breakpoint> {
        self.set_breakpoint("tbreak", &location.into(), None)
    }

    /// `watch EXPRESSION`.
    #[track_caller]
    pub fn watch(&mut self, expression: &str) -> Result<Breakpoint> {
        parse::breakpoint(&self.begin().command(&format!("watch {expression}"))?)
    }

    /// `delete`, answering yes. Watchpoints go too.
    #[track_caller]
    pub fn delete_breakpoints(&mut self) -> Result<()> {
        self.begin().command_agreeing("delete").map(drop)
    }

    /// A breakpoint condition that holds in the wave with this index in this work-group.
    pub fn wave_condition(&self, group: Dim3, index: u32) -> String {
        self.running
            .dialogue()
            .dialect()
            .wave_condition(group, index)
    }

    /// The line that has this [`marker`](super::marker).
    pub fn line_of(&self, marker: &str) -> Result<u32> {
        Ok(location::find_marker(marker, &self.sources)?.1)
    }
}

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
}

/// Looking at a stopped program.
impl Debugger {
    /// `print EXPRESSION`. The expression may assign, and a format may come first: `/x mask`.
    #[track_caller]
    pub fn print(&mut self, expression: &str) -> Result<Value> {
        let space = if expression.starts_with('/') { "" } else { " " };
        parse::value(&self.begin().query(&format!("print{space}{expression}"))?)
    }

    /// `print EXPRESSION`, whose value must be an integer.
    #[track_caller]
    pub fn print_int(&mut self, expression: &str) -> Result<i128> {
        self.print(expression)?.int()
    }

    /// `lane apply all print EXPRESSION`. Returns each lane's number and integer.
    #[track_caller]
    pub fn ints_on_lanes(
        &mut self,
        filter: LaneFilter,
        expression: &str,
    ) -> Result<Vec<(u32, i128)>> {
        let command = format!("print {expression}");
        let replies =
            self.in_dialect(|dialect, session| dialect.on_lanes(session, filter, &command))?;
        replies
            .into_iter()
            .map(|(lane, reply)| Ok((lane.index, parse::value(&reply)?.int()?)))
            .collect()
    }

    /// `backtrace`. The innermost frame comes first.
    #[track_caller]
    pub fn backtrace(&mut self) -> Result<Vec<Frame>> {
        self.in_dialect(|dialect, session| dialect.backtrace(session))
    }

    /// `backtrace`, of which only the functions are returned.
    #[track_caller]
    pub fn function_names(&mut self) -> Result<Vec<String>> {
        let frames = self.backtrace()?;
        Ok(frames.into_iter().map(|frame| frame.function).collect())
    }

    /// `backtrace`, of which only the outermost function is returned. For a wave that is its kernel.
    #[track_caller]
    pub fn outermost_function(&mut self) -> Result<String> {
        self.function_names()?.pop().required("a frame")
    }

    /// `info threads`. Returns the host's threads alone.
    #[track_caller]
    pub fn host_threads(&mut self) -> Result<Vec<Thread>> {
        let mut threads = self.threads()?;
        threads.retain(|thread| !thread.is_wave());
        Ok(threads)
    }

    /// `info threads`, which lists host threads and waves.
    #[track_caller]
    pub fn threads(&mut self) -> Result<Vec<Thread>> {
        self.in_dialect(|dialect, session| dialect.threads(session))
    }

    /// `info threads`. Returns the waves alone, ordered by work-group and index.
    #[track_caller]
    pub fn waves(&mut self) -> Result<Vec<Thread>> {
        self.in_dialect(|dialect, session| dialect.waves(session))
    }

    /// `info lanes`, with the option that `filter` stands for.
    #[track_caller]
    pub fn lanes(&mut self, filter: LaneFilter) -> Result<Vec<Lane>> {
        let lanes = self.in_dialect(|dialect, session| dialect.lanes(session, filter))?;
        self.cx.context().show_lanes(
            "lanes listed",
            lanes.iter().map(|lane| (lane.index, lane.state.letter())),
        );
        Ok(lanes)
    }

    /// `info lanes`, of which only the numbers are returned.
    #[track_caller]
    pub fn lane_numbers(&mut self, filter: LaneFilter) -> Result<Vec<u32>> {
        Ok(self.lanes(filter)?.iter().map(|lane| lane.index).collect())
    }

    /// `info agents`, which lists the GPUs.
    #[track_caller]
    pub fn agents(&mut self) -> Result<Vec<Agent>> {
        self.in_dialect(|dialect, session| dialect.agents(session))
    }

    /// `info queues`.
    #[track_caller]
    pub fn queues(&mut self) -> Result<Vec<Queue>> {
        self.in_dialect(|dialect, session| dialect.queues(session))
    }

    /// `info dispatches -full`, which lists the kernels that are running.
    #[track_caller]
    pub fn dispatches(&mut self) -> Result<Vec<Dispatch>> {
        self.in_dialect(|dialect, session| dialect.dispatches(session))
    }
}

/// Reading and changing the selection.
impl Debugger {
    /// `thread`, which names the selected thread and lane.
    #[track_caller]
    pub fn focus(&mut self) -> Result<Focus> {
        self.in_dialect(|dialect, session| dialect.focus(session))
    }

    /// `thread`. Says whether a wave is selected, rather than a host thread.
    #[track_caller]
    pub fn is_on_wave(&mut self) -> Result<bool> {
        Ok(self.wave_in_focus()?.is_some())
    }

    /// `thread`. Returns the wave, whose `index` may be absent. It is an error on a host thread.
    #[track_caller]
    pub fn selected_wave(&mut self) -> Result<WaveId> {
        self.wave_in_focus()?.required("a selected wave")
    }

    /// `thread`. Returns the wave's work-group. It is an error on a host thread.
    #[track_caller]
    pub fn selected_group(&mut self) -> Result<Dim3> {
        self.selected_wave()?.group.required("a known work-group")
    }

    /// `thread`. Returns the number of the wave's GPU. It is an error on a host thread.
    #[track_caller]
    pub fn selected_agent(&mut self) -> Result<u32> {
        self.selected_wave()?.agent.required("the wave's agent")
    }

    /// `thread`. Returns the lane. It is an error on a host thread, and under a debugger without
    /// lanes.
    #[track_caller]
    pub fn selected_lane(&mut self) -> Result<LaneId> {
        self.focus()?.lane.required("a selected lane")
    }

    /// `thread ID`, for a host thread or a wave.
    #[track_caller]
    pub fn select_thread(&mut self, thread: ThreadId) -> Result<Focus> {
        self.in_dialect(|dialect, session| dialect.select_thread(session, thread))
    }

    /// `thread 1`, the first host thread of the selected inferior.
    #[track_caller]
    pub fn select_main_thread(&mut self) -> Result<Focus> {
        self.select_thread(ThreadId {
            inferior: None,
            number: 1,
        })
    }

    /// `info threads`, then `thread ID` for the wave with this index in this work-group.
    #[track_caller]
    pub fn select_wave(&mut self, group: Dim3, index: u32) -> Result<Focus> {
        let is_wanted = |thread: &Thread| {
            thread
                .wave
                .is_some_and(|wave| (wave.group, wave.index) == (Some(group), Some(index)))
        };
        match self.threads()?.into_iter().find(is_wanted) {
            Some(thread) => self.select_thread(thread.id),
            None => Err(Error::unexpected(
                format!("wave {index} of work-group {group:?}"),
                self.last_transcript(),
            )),
        }
    }

    /// `lane NUMBER`.
    #[track_caller]
    pub fn select_lane(&mut self, lane: u32) -> Result<Focus> {
        self.in_dialect(|dialect, session| dialect.select_lane(session, lane))
    }

    /// `frame LEVEL`.
    #[track_caller]
    pub fn select_frame(&mut self, level: u32) -> Result<Frame> {
        let reply = self.reply_to(&format!("frame {level}"))?;
        let frames = parse::backtrace(&reply).unwrap_or_default();
        match frames.into_iter().find(|frame| frame.level == Some(level)) {
            Some(frame) => Ok(frame),
            None => Err(Error::unexpected(format!("frame {level}"), reply)),
        }
    }

    /// `inferior NUMBER`.
    #[track_caller]
    pub fn select_inferior(&mut self, number: u32) -> Result<()> {
        let switch = format!(r"^\[Switching to inferior {number} ");
        self.command_expecting(&format!("inferior {number}"), &switch)?;
        Ok(())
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

    /// Compares what was read. A reply of the wrong form is a wrong value, while a debugger that
    /// has broken down still ends the case.
    #[track_caller]
    fn check_read<T: PartialEq + Debug>(
        &self,
        name: &str,
        read: Result<T>,
        expected: T,
    ) -> Result<()> {
        let can_go_on = self.running.dialogue().channel.state == State::Waiting(Ending::Prompt);
        match read {
            Err(Error::Unexpected { actual, .. }) if can_go_on => {
                self.cx
                    .judge(name, false, || (format!("{expected:?}"), actual))
            }
            read => self.cx.check_eq(name, read?, expected),
        };
        Ok(())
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

    #[track_caller]
    fn wave_in_focus(&mut self) -> Result<Option<WaveId>> {
        if let Some(lane) = self.focus()?.lane {
            return Ok(Some(lane.wave));
        }
        // A debugger without lanes names none, even on a wave.
        let selected = self.threads()?.into_iter().find(|thread| thread.current);
        Ok(selected.and_then(|thread| thread.wave))
    }
}
