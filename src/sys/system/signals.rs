//! The signals that ask a process to stop.

use std::io::Write;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::sys::error::{IoContext, Result};

/// Becomes readable, and stays so, once a signal or [`raise`](Self::raise) has asked for a stop.
pub(crate) struct StopRequest {
    reader: UnixStream,
    writer: UnixStream,
}

impl StopRequest {
    /// Catches SIGINT, SIGTERM and, unless we run under `nohup`, SIGHUP.
    pub fn catch() -> Result<Self> {
        let (reader, writer) = UnixStream::pair().cannot("create a socket")?;
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            if signal == SIGHUP && handler_of(SIGHUP) == libc::SIG_IGN {
                continue;
            }
            let copy = writer.try_clone().cannot("catch a signal")?;
            signal_hook::low_level::pipe::register(signal, copy).cannot("catch a signal")?;
        }
        Ok(Self { reader, writer })
    }

    pub fn raise(&self) {
        // The other end is ours, so this cannot fail.
        let _ = (&self.writer).write(&[0]);
    }

    pub fn is_raised(&self) -> bool {
        super::wait_to_read(&[self.as_fd()], super::now())[0]
    }
}

impl AsFd for StopRequest {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.reader.as_fd()
    }
}

/// `SIG_DFL`, `SIG_IGN` or the address of a function.
pub(crate) fn handler_of(signal: i32) -> libc::sighandler_t {
    // SAFETY: with no new action, sigaction only fills in the zeroed structure.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action);
        action.sa_sigaction
    }
}

/// Undoes what `nohup` or a shell did, since every program that we start would inherit it.
pub(crate) fn restore_default_signals() {
    for signal in [SIGINT, SIGTERM, SIGHUP, libc::SIGQUIT, libc::SIGALRM] {
        // SAFETY: the default action runs none of our code.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}
