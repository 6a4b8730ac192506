//! A program that runs with no debugger.

use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::rc::Rc;

use rustix::event::PollFlags;

use super::terminals::ProgramTerminal;
use super::{Arrival, Terminals, Transport};
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::job_clock::Deadline;
use crate::sys::system::{self, WatchedChild};
use crate::sys::text::command_line;

pub(crate) struct ProgramProcess {
    child: Child,
    watched: WatchedChild,
    output: Rc<ProgramTerminal>,
    terminals: Rc<Terminals>,
}

impl ProgramProcess {
    pub fn spawn(mut command: Command, terminals: &Rc<Terminals>) -> Result<Self> {
        let output = terminals.open()?;
        let terminal = || output.pty.slave.try_clone().cannot("share a terminal");
        command
            .stdin(Stdio::null())
            .stdout(terminal()?)
            .stderr(terminal()?);
        // A session of its own marks it, and all that it starts, as a user of the lease.
        // SAFETY: setsid is one system call, which is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        system::tie_to_this_thread(&mut command);
        let action = format!("start {}", command_line(&command));
        let child = command.spawn().cannot(action)?;
        Ok(Self {
            watched: WatchedChild::new(child.id())?,
            child,
            output,
            terminals: terminals.clone(),
        })
    }
}

impl Transport for ProgramProcess {
    fn pid(&self) -> u32 {
        self.child.id()
    }

    fn send(&mut self, _: &[u8]) -> Result<()> {
        Err(Error::Misuse("a program takes no input".into()))
    }

    fn receive(&mut self, deadline: Deadline) -> Result<Arrival> {
        loop {
            let has_ended = self.watched.wait_until(system::now());
            let printed = self.take_printed()?;
            if !printed.is_empty() {
                return Ok(Arrival::Printed(printed));
            }
            if has_ended {
                let status = self.child.wait().cannot("wait for the program")?;
                return Ok(Arrival::Ended(system::exit_of(status)));
            }
            if deadline.has_passed() {
                return Ok(Arrival::Silence);
            }
            self.terminals
                .wait(&[(self.watched.as_fd(), PollFlags::IN)], deadline)?;
        }
    }

    fn take_printed(&mut self) -> Result<String> {
        self.output.read()?;
        Ok(self.output.take())
    }

    fn is_waiting_for_input(&mut self) -> bool {
        false
    }

    fn terminate(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            system::terminate(self.child.id());
        }
    }
}

impl Drop for ProgramProcess {
    fn drop(&mut self) {
        // It is reaped with the rest when the lease ends: a debugger may still hold it now.
        let _ = self.child.kill();
    }
}
