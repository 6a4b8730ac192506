//! The debugger's process and its terminal.

use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::process::Command;
use std::time::{Duration, Instant};

use expectrl::process::unix::{Signal, WaitStatus};
use expectrl::session::OsSession;
use rustix::io::{Errno, FdFlags};
use rustix::termios::{self, LocalModes};

use crate::error::IoContext;
use crate::system::{self, Watched};
use crate::text::command_line;
use crate::{Exit, Result};

const DYING_LIMIT: Duration = Duration::from_secs(10);

/// expectrl spawns the process, but is never asked to wait: its `expect` spins a core.
pub(super) struct Terminal {
    session: Option<OsSession>,
    master: std::os::fd::OwnedFd,
    pub process: Watched,
    /// Set once nothing holds the other end, after which `poll` would never sleep on it.
    pub is_closed: bool,
    exit: Option<Exit>,
}

impl Terminal {
    pub fn spawn(command: Command) -> Result<Self> {
        let action = format!("start {}", command_line(&command));
        let session = OsSession::spawn(command)
            .map_err(io::Error::other)
            .cannot(&action)?;
        // SAFETY: the session owns the descriptor, and outlives this borrow.
        let theirs = unsafe { BorrowedFd::borrow_raw(session.get_stream().as_raw_fd()) };
        let master = theirs.try_clone_to_owned().cannot(&action)?;
        rustix::io::fcntl_setfd(theirs, FdFlags::CLOEXEC).cannot(&action)?;
        rustix::io::ioctl_fionbio(&master, true).cannot(&action)?;
        let process = Watched::new(session.get_process().pid().as_raw().unsigned_abs())?;
        Ok(Self {
            session: Some(session),
            master,
            process,
            is_closed: false,
            exit: None,
        })
    }

    /// 0 means that there is nothing to read now.
    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        match rustix::io::read(&self.master, buffer) {
            Ok(count) if count > 0 => return count,
            Err(Errno::AGAIN | Errno::INTR) => {}
            _ => self.is_closed = true,
        }
        0
    }

    /// 0 means that the terminal takes nothing now. A dead debugger is noticed by reading.
    pub fn write(&self, bytes: &[u8]) -> usize {
        rustix::io::write(&self.master, bytes).unwrap_or(0)
    }

    /// Readline puts the terminal in raw mode before it prints a prompt, and only then. So this
    /// tells a real question from the same words in the middle of a reply.
    pub fn is_waiting_for_input(&self) -> bool {
        let is_raw = termios::tcgetattr(&self.master)
            .is_ok_and(|modes| !modes.local_modes.contains(LocalModes::ICANON));
        is_raw && !system::wait_to_read(&[self.as_fd()], Instant::now())[0]
    }

    /// Kills the debugger unless it has ended, and says how it ended.
    pub fn end(&mut self) -> Exit {
        if let Some(mut session) = self.session.take() {
            // It may be dead already.
            let _ = session.get_process_mut().kill(Signal::SIGKILL);
            let ended = self.process.wait_until(Instant::now() + DYING_LIMIT);
            self.exit = match ended.then(|| session.get_process().wait()) {
                Some(Ok(WaitStatus::Exited(_, code))) => Some(Exit::Code(code)),
                Some(Ok(WaitStatus::Signaled(_, signal, _))) => {
                    Some(Exit::Signal(signal.as_str().into()))
                }
                _ => None,
            };
            if !ended {
                // expectrl would try again, and panic.
                std::mem::forget(session);
            }
        }
        self.exit.clone().unwrap_or(Exit::Signal("SIGKILL".into()))
    }
}

impl AsFd for Terminal {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.master.as_fd()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.end();
    }
}
