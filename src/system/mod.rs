//! Processes and terminals, as Linux has them.

mod permissions;
mod processes;
mod terminal;

pub(crate) use permissions::{allow_cores, ptrace_scope, why_no_attaching, why_no_cores};
pub(crate) use processes::{
    Watched, adopt_orphans, describe_descendants, kill_descendants, kill_tree,
};
pub(crate) use terminal::{Pty, RawMode, change_modes};

use std::os::fd::BorrowedFd;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::Exit;

/// Sleeps until one of `files` is ready, and says which are. At `deadline`, none is.
pub(crate) fn wait_for(files: &[(BorrowedFd, PollFlags)], deadline: Instant) -> Vec<bool> {
    let mut polled: Vec<PollFd> = files
        .iter()
        .map(|(file, wanted)| PollFd::new(file, *wanted))
        .collect();
    loop {
        let limit = Timespec::try_from(deadline.saturating_duration_since(Instant::now())).ok();
        if poll(&mut polled, limit.as_ref()) != Err(rustix::io::Errno::INTR) {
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

/// A deadline for waits that only an event ends.
pub(crate) fn never() -> Instant {
    Instant::now() + std::time::Duration::from_secs(10 * 365 * 24 * 3600)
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
