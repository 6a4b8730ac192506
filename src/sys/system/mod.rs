//! Processes and terminals, as Linux has them.

mod clock;
mod confinement;
mod cores;
mod permissions;
mod processes;
mod signals;
mod terminal;

pub(crate) use clock::{never, now, uncounted};
pub(crate) use confinement::{confine_signals, tie_to_this_thread};
pub(crate) use cores::dumped_process;
pub(crate) use permissions::{
    CoresOfDebugger, allow_cores, forbid_cores, invite_debuggers, ptrace_scope, why_no_attaching,
    why_no_cores, why_no_tracing,
};
pub(crate) use processes::{
    WatchedChild, adopt_orphans, describe_descendants, innermost_with_argument, kill_descendants,
    kill_other_sessions, kill_tree, running_descendants, terminate,
};
pub(crate) use signals::{StopRequest, handler_of, restore_default_signals};
pub(crate) use terminal::{Pty, RawMode, change_modes, users_terminal};

use std::fmt;
use std::os::fd::BorrowedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

/// How a process ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// It exited with this code.
    Code(i32),
    /// It was killed by this signal, such as `SIGABRT`.
    Signal(String),
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with code {code}"),
            Self::Signal(name) => write!(f, "was killed by {name}"),
        }
    }
}

/// Sleeps until one of `files` is ready, and says which are. At `deadline`, which is on
/// the clock of [`now`], none is.
pub(crate) fn wait_for(files: &[(BorrowedFd, PollFlags)], deadline: Instant) -> Vec<bool> {
    let mut polled: Vec<PollFd> = files
        .iter()
        .map(|(file, wanted)| PollFd::new(file, *wanted))
        .collect();
    loop {
        let limit = Timespec::try_from(deadline.saturating_duration_since(now())).ok();
        let ready = poll(&mut polled, limit.as_ref());
        // `poll` also counts the time in which this process did not run.
        let is_early = ready == Ok(0) && now() < deadline;
        if ready != Err(rustix::io::Errno::INTR) && !is_early {
            return polled
                .iter()
                .map(|file| !file.revents().is_empty())
                .collect();
        }
    }
}

/// [`wait_for`], for reading.
pub(crate) fn wait_to_read(files: &[BorrowedFd], deadline: Instant) -> Vec<bool> {
    wait_for(
        &files
            .iter()
            .map(|&file| (file, PollFlags::IN))
            .collect::<Vec<_>>(),
        deadline,
    )
}

pub(crate) fn exit_of(status: ExitStatus) -> Exit {
    match status.signal() {
        Some(number) => Exit::Signal(signal_name(number)),
        None => Exit::Code(status.code().unwrap_or(-1)),
    }
}

pub(crate) fn signal_name(number: i32) -> String {
    signal_hook::low_level::signal_name(number)
        .map_or_else(|| format!("signal {number}"), Into::into)
}
