//! The process that outlives a job's worker, and then kills all that is left.
//!
//! It waits for one of three things: the worker ends, a signal comes, or its standard input closes.
//! That is a pipe which the runner never writes to, so it closes when the runner gives the job up
//! or dies, however that happens.

use std::io::stdin;
use std::os::fd::AsFd;
use std::process::{Command, Stdio};

use super::JobFolder;
use super::work_order::{ProcessRole, WorkOrder, command_of_this_program, this_program};
use crate::dejagnu;
use crate::machine::lease::LockFiles;
use crate::sys::console::complain;
use crate::sys::error::{IoContext, Result};
use crate::sys::system::{self, Exit, StopRequest, WatchedChild};

/// The supervisor's exit code when a process of the job would not end.
pub(super) const LEFT_A_PROCESS: u8 = 3;

pub(super) fn supervise(order: &WorkOrder) -> Result<u8> {
    system::adopt_orphans()?;
    let stop = StopRequest::catch()?;
    let target = &order.settings.target;
    let launcher = target.launcher.as_ref();
    // They stay open until all is killed. A launcher's devices are the job's own, and it need not
    // pass files on; a replay takes no lease.
    let lock_files = match launcher.is_none() && target.replay.is_none() {
        true => LockFiles::open_for_child(&target.pool),
        false => LockFiles::default(),
    };
    let mut worker = worker_command(order)
        .arg(lock_files.description())
        .spawn()
        .cannot("start a job's process")?;
    let watched = WatchedChild::new(worker.id())?;

    let stdin = stdin();
    let files = [watched.as_fd(), stdin.as_fd(), stop.as_fd()];
    let ready = system::wait_to_read(&files, system::never());
    let (has_ended, is_given_up) = (ready[0], ready[1]);
    if let Some(launcher) = launcher
        && !has_ended
    {
        system::terminate(worker.id());
        watched.wait_until(system::now() + launcher.grace);
    }
    let status = worker.try_wait().cannot("wait for a job's process")?;
    let is_all_gone = system::kill_descendants();
    drop(lock_files);
    JobFolder::note_end_of_processes(&order.folder);
    let exit = status.map_or(Exit::Signal("SIGKILL".into()), system::exit_of);
    let has_failed = exit != Exit::Code(0);
    // A runner that has given the job up knows why its process ended.
    if has_failed && !is_given_up {
        complain!("the case's process {exit}");
    }
    Ok(if is_all_gone {
        has_failed.into()
    } else {
        LEFT_A_PROCESS
    })
}

fn worker_command(order: &WorkOrder) -> Command {
    let target = &order.settings.target;
    let mut command = match &target.launcher {
        Some(launcher) => {
            let mut command = launcher.command(&target.environment, this_program());
            let ours = std::env::vars_os()
                .filter(|(name, _)| name.as_encoded_bytes().starts_with(b"GDBCASES_"));
            command.envs(ours);
            if !order.job.id.is_case() {
                command.envs(dejagnu::callers_variables(target));
            }
            command
        }
        None => command_of_this_program(),
    };
    command
        .args(order.arguments(ProcessRole::Worker))
        .stdin(Stdio::null());
    command
}
