//! The dialogue with one debugger, over any transport: [`Session`] speaks its command line, and
//! [`MiSession`] speaks GDB/MI. Both stand on a [`Channel`], which holds the dialogue's state.

mod channel;
mod command_line;
mod dialect;
mod framer;
mod launch;
mod mi;
mod modes;
mod program_output;
mod stops;
#[cfg(test)]
mod tests;

pub(crate) use channel::{Breakage, Channel, Ending, Interface, State, log_processes};
pub(crate) use command_line::Session;
pub(crate) use dialect::Dialect;
pub(crate) use launch::{DebuggerLaunch, usual_arguments};
pub use mi::MiReply;
pub(crate) use mi::MiSession;
pub(crate) use program_output::ProgramOutput;

use crate::results::event::Speaker;
use crate::sys::error::{Error, Result};
use crate::sys::job_clock::Deadline;
use crate::sys::system::Exit;

/// What is done with a debugger whichever interface it speaks.
pub(crate) trait Dialogue {
    fn channel(&mut self) -> &mut Channel;

    /// Asks the debugger to quit, whatever it is doing, and says how it ended.
    fn quit(&mut self) -> Result<Exit>;

    /// Stops the program, and asks where every thread and wave is. False if no answer comes.
    fn ask_for_backtraces(&mut self) -> Result<bool>;

    fn await_first_prompt(&mut self) -> Result<()>;

    /// Sends a line of another debugger's [`history`](Channel::history), and waits for its reply.
    fn repeat(&mut self, line: &str) -> Result<()>;

    /// Brings the debugger to its prompt, with what is typed echoed, for a window of this size.
    fn prepare_for_user(&mut self, rows: u16, columns: u16) -> Result<()>;

    /// Gathers evidence in the log, and returns the timeout as an error.
    fn give_up(&mut self, deadline: Deadline, awaited: &str) -> Error {
        let channel = self.channel();
        let error = deadline.missed(awaited, channel.framer.pending());
        let log = channel.log.clone();
        log_processes(&log);
        if !matches!(self.ask_for_backtraces(), Ok(true)) {
            let news = "The debugger does not answer, so there are no backtraces.\n";
            log.say(Speaker::Driver, news);
        }
        self.channel().state = State::Broken(Breakage::TimedOut);
        error
    }

    /// Waits for the debugger to end, after it was asked to.
    fn await_exit(&mut self) -> Result<Exit> {
        let deadline = self.channel().clock.for_reply();
        match self.channel().await_exit(deadline)? {
            Some(exit) => Ok(exit),
            None => Err(self.give_up(deadline, "the debugger to quit")),
        }
    }

    /// Ends a debugger that reads no commands because its program runs. It quits on SIGTERM.
    fn quit_unasked(&mut self) -> Result<Exit> {
        let news = "The debugger reads no commands, so SIGTERM asks it to quit.\n";
        self.channel().log.say(Speaker::Driver, news);
        self.channel().transport.terminate();
        match self.await_exit()? {
            // gdb catches SIGTERM, so what died of it is a wrapper script, and that is no crash.
            Exit::Signal(signal) if signal == "SIGTERM" => Ok(Exit::Code(0)),
            exit => Ok(exit),
        }
    }
}
