//! A debugger on a pseudo-terminal, with a second one for its program.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};
use std::path::Path;
use std::process::Command;
use std::rc::Rc;
use std::time::Duration;

use expectrl::process::unix::{Signal, WaitStatus};
use expectrl::session::OsSession;
use rustix::event::PollFlags;
use rustix::io::{Errno, FdFlags};
use rustix::termios::{self, LocalModes, OutputModes};

use super::terminals::ProgramTerminal;
use super::{Arrival, Terminals, Transport};
use crate::sys::error::{IoContext, Result};
use crate::sys::job_clock::Deadline;
use crate::sys::limits::ReadMode;
use crate::sys::system::{self, Exit, RawMode, WatchedChild};
use crate::sys::text::{Utf8Decoder, command_line};

const DYING_LIMIT: Duration = Duration::from_secs(10);
const READ_DELAY: Duration = Duration::from_millis(10);

/// expectrl spawns the process, but is never asked to wait: its `expect` spins a core.
pub(crate) struct DebuggerTerminal {
    /// `None` once the process has been reaped.
    process: Option<OsSession>,
    pid: u32,
    watched: WatchedChild,
    cores: system::CoresOfDebugger,
    exit: Exit,
    master: OwnedFd,
    /// Set once nothing holds the other end, after which `poll` would never sleep on it.
    is_closed: bool,
    untyped: Vec<u8>,
    buffer: Vec<u8>,
    decoder: Utf8Decoder,
    read_mode: ReadMode,
    program: Rc<ProgramTerminal>,
    terminals: Rc<Terminals>,
}

impl DebuggerTerminal {
    /// `command` is given the path of the program's terminal.
    pub fn spawn(
        command: impl FnOnce(&Path) -> Command,
        terminals: &Rc<Terminals>,
        read_mode: ReadMode,
    ) -> Result<Self> {
        let program = terminals.open()?;
        let mut command = command(&program.pty.path);
        system::tie_to_this_thread(&mut command);
        let action = format!("start {}", command_line(&command));
        let process = OsSession::spawn(command)
            .map_err(io::Error::other)
            .cannot(&action)?;
        // SAFETY: the process owns the descriptor, and outlives this borrow.
        let theirs = unsafe { BorrowedFd::borrow_raw(process.get_stream().as_raw_fd()) };
        let master = theirs.try_clone_to_owned().cannot(&action)?;
        rustix::io::fcntl_setfd(theirs, FdFlags::CLOEXEC).cannot(&action)?;
        rustix::io::ioctl_fionbio(&master, true).cannot(&action)?;
        // Long replies come sooner with no CR added, and Ctrl-C must not discard what is unread.
        // If the debugger has died already, reading from it will say so.
        let _ = system::change_modes(&master, |modes| {
            modes.output_modes.remove(OutputModes::OPOST);
            modes.local_modes.insert(LocalModes::NOFLSH);
        });
        let pid = process.get_process().pid().as_raw().unsigned_abs();
        let buffer_size = if read_mode == ReadMode::OneByte {
            1
        } else {
            64 << 10
        };
        Ok(Self {
            process: Some(process),
            pid,
            watched: WatchedChild::new(pid)?,
            cores: system::CoresOfDebugger::allow(pid),
            exit: Exit::Signal("SIGKILL".into()),
            master,
            is_closed: false,
            untyped: Vec::new(),
            buffer: vec![0; buffer_size],
            decoder: Utf8Decoder::default(),
            read_mode,
            program,
            terminals: terminals.clone(),
        })
    }

    /// Empty if there is nothing to read now.
    fn read(&mut self) -> &[u8] {
        match rustix::io::read(&self.master, &mut self.buffer) {
            Ok(count @ 1..) => return &self.buffer[..count],
            Err(Errno::AGAIN | Errno::INTR) => {}
            _ => self.is_closed = true,
        }
        &[]
    }

    /// Types as much as the terminal takes now. A dead debugger is noticed by reading.
    fn type_on(&mut self) {
        if !self.untyped.is_empty() {
            let typed = rustix::io::write(&self.master, &self.untyped).unwrap_or(0);
            self.untyped.drain(..typed);
        }
    }

    /// Sleeps until there may be news, and says whether the debugger has ended.
    fn wait(&self, deadline: Deadline) -> Result<bool> {
        let mut files = vec![(self.watched.as_fd(), PollFlags::IN)];
        if !self.is_closed {
            let mut wanted = PollFlags::IN;
            wanted.set(PollFlags::OUT, !self.untyped.is_empty());
            files.push((self.master.as_fd(), wanted));
        }
        Ok(self.terminals.wait(&files, deadline)?[0])
    }

    /// Kills the debugger unless it has ended, and says how it ended.
    fn reap(&mut self) -> Exit {
        if let Some(mut process) = self.process.take() {
            // It may be dead already.
            let _ = process.get_process_mut().kill(Signal::SIGKILL);
            if !self.watched.wait_until(system::now() + DYING_LIMIT) {
                // expectrl would try again, and panic.
                std::mem::forget(process);
                return self.exit.clone();
            }
            match process.get_process().wait() {
                Ok(WaitStatus::Exited(_, code)) => self.exit = Exit::Code(code),
                Ok(WaitStatus::Signaled(_, signal, _)) => {
                    self.exit = Exit::Signal(signal.as_str().into());
                }
                _ => {}
            }
        }
        self.exit.clone()
    }
}

impl Transport for DebuggerTerminal {
    fn pid(&self) -> u32 {
        self.pid
    }

    fn send(&mut self, keys: &[u8]) -> Result<()> {
        self.cores.withhold_from_programs();
        self.untyped.extend_from_slice(keys);
        self.type_on();
        Ok(())
    }

    fn receive(&mut self, deadline: Deadline) -> Result<Arrival> {
        while !deadline.has_passed() {
            let printed = self.program.take();
            if !printed.is_empty() {
                return Ok(Arrival::Printed(printed));
            }
            let has_ended = self.wait(deadline)?;
            self.type_on();
            if self.read_mode == ReadMode::Delayed {
                std::thread::sleep(READ_DELAY);
            }
            let count = self.read().len();
            if count > 0 {
                return Ok(Arrival::Said(self.decoder.decode(&self.buffer[..count])));
            }
            if has_ended {
                return Ok(Arrival::Ended(self.reap()));
            }
        }
        Ok(Arrival::Silence)
    }

    fn take_printed(&mut self) -> Result<String> {
        self.program.read()?;
        Ok(self.program.take())
    }

    /// Readline puts the terminal in raw mode before it prints a prompt, and only then.
    fn is_waiting_for_input(&mut self) -> bool {
        let is_raw = termios::tcgetattr(&self.master)
            .is_ok_and(|modes| !modes.local_modes.contains(LocalModes::ICANON));
        is_raw && !system::wait_to_read(&[self.master.as_fd()], system::now())[0]
    }

    fn terminate(&mut self) {
        if self.process.is_some() {
            system::terminate(self.pid);
        }
    }

    fn relay(&mut self, user: &mut RawMode) {
        let mut keys = [0; 4096];
        // This is all that MI needs, which has no readline. If the debugger has died, reading says so.
        let _ = system::change_modes(&self.master, |modes| {
            let is_plain = modes.local_modes.contains(LocalModes::ICANON);
            modes.local_modes.set(LocalModes::ECHO, is_plain);
        });
        loop {
            let files = [
                user.terminal.as_fd(),
                self.watched.as_fd(),
                self.program.pty.master.as_fd(),
                self.master.as_fd(),
                user.resizes.as_fd(),
            ];
            let ready = system::wait_to_read(&files, system::never());
            let user_has_typed = ready[0];
            let has_ended = ready[1];
            if ready[4] && user.resizes.read(&mut keys).is_ok() {
                // The kernel tells the debugger.
                let _ = termios::tcsetwinsize(&self.master, user.size());
            }
            let mut shown = self.take_printed().unwrap_or_default().into_bytes();
            let said = self.read();
            // The mark of our prompt is a control character.
            shown.extend(said.iter().filter(|&&byte| byte != 0x1f));
            if user.terminal.write_all(&shown).is_err() || (has_ended && said.is_empty()) {
                return;
            }
            if user_has_typed {
                let Ok(count @ 1..) = user.terminal.read(&mut keys) else {
                    return;
                };
                self.untyped.extend_from_slice(&keys[..count]);
                self.type_on();
            }
        }
    }
}

impl Drop for DebuggerTerminal {
    fn drop(&mut self) {
        self.reap();
    }
}
