//! The terminals on which the programs of one job print. Every wait reads all of them, because a
//! program whose terminal is full would block.

use std::cell::RefCell;
use std::os::fd::{AsFd, BorrowedFd};
use std::rc::{Rc, Weak};
use std::time::Duration;

use rustix::event::PollFlags;

use super::{MOST_OUTPUT, too_much};
use crate::results::log::Log;
use crate::sys::error::{IoContext, Result};
use crate::sys::job_clock::Deadline;
use crate::sys::system::{self, Pty};
use crate::sys::text::Utf8Decoder;

/// A wait that lasts longer than this first sends the events that were held back.
const QUICK: Duration = Duration::from_millis(50);
/// More than a terminal buffers, so that a program that prints for ever cannot keep us reading.
const MOST_READS_AT_ONCE: usize = 64;

pub(crate) struct Terminals {
    log: Rc<Log>,
    open: RefCell<Vec<Weak<ProgramTerminal>>>,
}

pub(super) struct ProgramTerminal {
    pub pty: Pty,
    decoder: RefCell<Utf8Decoder>,
    unread: RefCell<String>,
}

impl Terminals {
    pub fn new(log: Rc<Log>) -> Rc<Self> {
        Rc::new(Self {
            log,
            open: RefCell::default(),
        })
    }

    pub(super) fn open(&self) -> Result<Rc<ProgramTerminal>> {
        let terminal = Rc::new(ProgramTerminal {
            pty: Pty::open().cannot("open a terminal for the program")?,
            decoder: RefCell::default(),
            unread: RefCell::default(),
        });
        let mut open = self.open.borrow_mut();
        open.retain(|known| known.strong_count() > 0);
        open.push(Rc::downgrade(&terminal));
        Ok(terminal)
    }

    /// Sleeps until one of `files` is ready, a program prints or the deadline passes. Says which
    /// files are ready.
    pub(super) fn wait(
        &self,
        files: &[(BorrowedFd, PollFlags)],
        deadline: Deadline,
    ) -> Result<Vec<bool>> {
        let terminals: Vec<_> = self
            .open
            .borrow()
            .iter()
            .filter_map(Weak::upgrade)
            .collect();
        let mut all = files.to_vec();
        for terminal in &terminals {
            all.push((terminal.pty.master.as_fd(), PollFlags::IN));
        }
        let mut ready = system::wait_for(&all, deadline.at.min(system::now() + QUICK));
        if !ready.contains(&true) {
            self.log.flush();
            ready = system::wait_for(&all, deadline.at);
        }
        for (terminal, has_printed) in terminals.iter().zip(ready.split_off(files.len())) {
            if has_printed {
                terminal.read()?;
            }
        }
        Ok(ready)
    }
}

impl ProgramTerminal {
    /// Takes in what has been printed so far.
    pub fn read(&self) -> Result<()> {
        let mut buffer = [0; 8192];
        let mut unread = self.unread.borrow_mut();
        for _ in 0..MOST_READS_AT_ONCE {
            let Ok(count @ 1..) = rustix::io::read(&self.pty.master, &mut buffer) else {
                break;
            };
            if unread.len() > MOST_OUTPUT {
                return Err(too_much("a program's output", &unread));
            }
            *unread += &self.decoder.borrow_mut().decode(&buffer[..count]);
        }
        Ok(())
    }

    /// What has been taken in since the last call.
    pub fn take(&self) -> String {
        self.unread.take()
    }
}
