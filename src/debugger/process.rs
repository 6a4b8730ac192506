//! A program that runs with no debugger.

use std::os::fd::AsFd;
use std::process::{Child, Command, Stdio};
use std::rc::Rc;
use std::time::Instant;

use rustix::event::PollFlags;

use super::ProgramOutput;
use crate::case::{Holding, Host};
use crate::error::IoContext;
use crate::event::Speaker;
use crate::system::{self, Watched};
use crate::text::command_line;
use crate::{Error, Exit, Result};

/// A program that runs with no debugger. Dropping it kills it.
pub struct Process {
    child: Child,
    watched: Watched,
    output: Rc<ProgramOutput>,
    host: Rc<Host>,
    _holding: Rc<Holding>,
}

impl Process {
    pub(super) fn spawn(
        host: &Rc<Host>,
        holding: Rc<Holding>,
        mut command: Command,
    ) -> Result<Self> {
        let (line, output) = (command_line(&command), host.new_program_output()?);
        host.say(Speaker::Driver, &format!("{line}\n"));
        let terminal = || output.pty.slave.try_clone().cannot("share a terminal");
        let child = command
            .stdin(Stdio::null())
            .stdout(terminal()?)
            .stderr(terminal()?)
            .spawn()
            .cannot(format!("start {line}"))?;
        Ok(Self {
            watched: Watched::new(child.id())?,
            child,
            output,
            host: host.clone(),
            _holding: holding,
        })
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// All that it has printed.
    pub fn output(&self) -> Result<String> {
        self.output.read(&self.host)?;
        Ok(self.output.text())
    }

    /// Waits for the next line that holds `part`, and returns it.
    #[track_caller]
    pub fn wait_for_line(&mut self, part: &str) -> Result<String> {
        let awaited = format!("a line with {part:?} from the program");
        match self.wait_until(&awaited, |output| output.next_line_with(part))? {
            Some(line) => Ok(line),
            None => Err(Error::unexpected(
                awaited,
                format!("{}[it {}]", self.output.tail(), self.wait()?),
            )),
        }
    }

    /// Waits for it to end.
    #[track_caller]
    pub fn wait(&mut self) -> Result<Exit> {
        self.wait_until("the program to end", |_| None::<()>)?;
        self.child
            .wait()
            .map(system::exit_of)
            .cannot("wait for the program")
    }

    /// `None` if the program ends first.
    #[track_caller]
    fn wait_until<T>(
        &self,
        awaited: &str,
        found: impl Fn(&ProgramOutput) -> Option<T>,
    ) -> Result<Option<T>> {
        self.host.note_site();
        self.host.last_command.take();
        let deadline = self.host.deadline(1);
        loop {
            let has_ended = self.watched.wait_until(Instant::now());
            self.output.read(&self.host)?;
            let thing = found(&self.output);
            if thing.is_some() || has_ended {
                return Ok(thing);
            }
            if self
                .host
                .wait(&[(self.watched.as_fd(), PollFlags::IN)], deadline)?
                .is_none()
            {
                self.host.log_processes();
                return Err(deadline.missed(awaited, &self.output.tail()));
            }
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // It is reaped with the rest when the lease ends: a debugger may still hold it now.
        let _ = self.child.kill();
    }
}
