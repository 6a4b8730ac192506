//! Watching, describing and ending this process's own descendants.

use std::fmt::Write;
use std::fs;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{OnceLock, mpsc};
use std::time::{Duration, Instant};

use procfs::process::Stat;
use rustix::process::{self, Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, WaitOptions};

use crate::sys::error::{IoContext, Result};

/// A process that is stuck in a driver cannot be killed, and must not hold up the run.
const KILL_LIMIT: Duration = Duration::from_secs(10);
const DESCRIBE_LIMIT: Duration = Duration::from_secs(2);
const MOST_DESCRIBED: usize = 16;

/// A child whose end can be awaited with `poll`. Its terminal's end of file is no such sign,
/// since its own children may keep that open.
pub(crate) struct WatchedChild(OwnedFd);

impl WatchedChild {
    pub fn new(child: u32) -> Result<Self> {
        let pid = pid(child)
            .ok_or(rustix::io::Errno::SRCH)
            .cannot("watch a process")?;
        if let Ok(file) = process::pidfd_open(pid, PidfdFlags::empty()) {
            return Ok(Self(file));
        }
        // Before Linux 5.3, and in some sandboxes.
        let (reader, writer) = std::io::pipe().cannot("create a pipe")?;
        std::thread::spawn(move || {
            let wait = || {
                process::waitid(
                    WaitId::Pid(pid),
                    WaitIdOptions::EXITED | WaitIdOptions::NOWAIT,
                )
            };
            let _ = rustix::io::retry_on_intr(wait);
            drop(writer);
        });
        Ok(Self(reader.into()))
    }

    /// Whether it has ended by `deadline`.
    pub fn wait_until(&self, deadline: Instant) -> bool {
        super::wait_to_read(&[self.as_fd()], deadline)[0]
    }
}

impl AsFd for WatchedChild {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(number.try_into().ok()?)
}

/// The children that this process had before it started any, such as the `tee` of `> >(tee log)`.
static INHERITED: OnceLock<Vec<i32>> = OnceLock::new();

/// Makes this process the parent of any descendant whose own parent dies. With inherited children
/// it does not, since their orphans could not be told from ours.
pub(crate) fn adopt_orphans() -> Result<()> {
    let inherited = INHERITED.get_or_init(|| children().iter().map(|child| child.pid).collect());
    if !inherited.is_empty() {
        return Ok(());
    }
    process::set_child_subreaper(Some(process::getpid())).cannot("become a subreaper")
}

fn all_processes() -> Vec<Stat> {
    let processes = procfs::process::all_processes().into_iter().flatten();
    processes
        .filter_map(|process| process.ok()?.stat().ok())
        .collect()
}

fn children() -> Vec<Stat> {
    // With no child at all, this spares us reading all of /proc.
    let any = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    if process::waitid(WaitId::All, any).is_err() {
        return Vec::new();
    }
    let mut all = all_processes();
    all.retain(|process| process.ppid.cast_unsigned() == std::process::id());
    all
}

fn descendants(root: u32) -> Vec<Stat> {
    let mut others = all_processes();
    let mut parents = vec![root.cast_signed()];
    let mut found = Vec::new();
    while let Some(parent) = parents.pop() {
        for child in others.extract_if(.., |process| process.ppid == parent) {
            parents.push(child.pid);
            found.push(child);
        }
    }
    found
}

/// The programs that are running under this process, by their process ids.
pub(crate) fn running_descendants() -> Vec<(u32, std::path::PathBuf)> {
    // A process that has ended, and has not been reaped, has no program.
    let program_of = |pid| Some((pid, fs::read_link(format!("/proc/{pid}/exe")).ok()?));
    descendants(std::process::id())
        .into_iter()
        .map(|process| process.pid.cast_unsigned())
        .filter_map(program_of)
        .collect()
}

/// The last of `child` and its descendants that was given `argument`. Scripts and tools that pass
/// their arguments on come before the program that takes them.
pub(crate) fn innermost_with_argument(child: u32, argument: &str) -> u32 {
    let has_it = |process: &Stat| {
        let words = procfs::process::Process::new(process.pid).and_then(|it| it.cmdline());
        words.is_ok_and(|words| words.iter().any(|word| word == argument))
    };
    let found = descendants(child).into_iter().rfind(has_it);
    found.map_or(child, |process| process.pid.cast_unsigned())
}

/// Sends SIGTERM to a child that has not been reaped.
pub(crate) fn terminate(child: u32) {
    let _ = pid(child).map(|pid| process::kill_process(pid, Signal::TERM));
}

fn kill(child: u32) {
    // It may have ended already.
    let _ = pid(child).map(|pid| process::kill_process(pid, Signal::KILL));
}

/// Kills a child that has not been reaped, and all under it.
pub(crate) fn kill_tree(child: u32) {
    for descendant in descendants(child) {
        kill_if_the_same(&descendant);
    }
    kill(child);
}

/// The number of a process that is not our child may pass to a stranger at any time. A pidfd stays
/// with one process, and its start time shows whether that is the one that was `seen`.
fn kill_if_the_same(seen: &Stat) -> Option<()> {
    let pidfd = process::pidfd_open(pid(seen.pid.cast_unsigned())?, PidfdFlags::empty()).ok()?;
    let now = procfs::process::Process::new(seen.pid).ok()?.stat().ok()?;
    if now.starttime == seen.starttime {
        process::pidfd_send_signal(pidfd, Signal::KILL).ok()?;
    }
    Some(())
}

/// Kills and reaps every descendant that we started, after [`adopt_orphans`]. False if one would
/// not end.
pub(crate) fn kill_descendants() -> bool {
    kill_children(|_| true)
}

/// Like [`kill_descendants`], for those outside our own session. Every debugger and program gets a
/// session of its own, and a helper that a case starts by itself does not.
pub(crate) fn kill_other_sessions() -> bool {
    // A session's id is 0 if we cannot see its leader, and rustix's `getsid` panics on that.
    // SAFETY: getsid touches no memory, and cannot fail for the calling process.
    let ours = unsafe { libc::getsid(0) };
    kill_children(|child| child.session != ours)
}

/// Only direct children are signalled: their numbers cannot pass to a stranger before we reap them.
/// Their own children then become ours.
fn kill_children(is_meant: impl Fn(&Stat) -> bool) -> bool {
    let inherited = INHERITED.get().map_or(&[][..], Vec::as_slice);
    let deadline = super::now() + KILL_LIMIT;
    loop {
        let mut meant = children();
        meant.retain(|child| is_meant(child) && !inherited.contains(&child.pid));
        if meant.is_empty() || super::now() >= deadline {
            return meant.is_empty();
        }
        let meant: Vec<u32> = meant
            .iter()
            .map(|child| child.pid.cast_unsigned())
            .collect();
        meant.iter().copied().for_each(kill);
        let watched: Vec<WatchedChild> = meant
            .iter()
            .filter_map(|&child| WatchedChild::new(child).ok())
            .collect();
        let files: Vec<BorrowedFd> = watched.iter().map(AsFd::as_fd).collect();
        // A process that is traced ends only once its debugger is gone, which may be an orphan yet.
        super::wait_to_read(
            &files,
            deadline.min(super::now() + Duration::from_millis(50)),
        );
        for child in meant {
            let _ = process::waitpid(pid(child), WaitOptions::NOHANG);
        }
    }
}

/// The state, kernel stacks and maps of the processes under `root`. Reading them can block on a
/// wedged process, so what is not there in time is left out.
pub(crate) fn describe_descendants(root: u32) -> String {
    let (sender, receiver) = mpsc::channel();
    for process in descendants(root).into_iter().take(MOST_DESCRIBED) {
        let number = process.pid.cast_unsigned();
        let sender = sender.clone();
        std::thread::spawn(move || describe(number, &|part| drop(sender.send((number, part)))));
    }
    drop(sender);
    let deadline = Instant::now() + DESCRIBE_LIMIT;
    let next = || {
        receiver
            .recv_timeout(deadline.saturating_duration_since(Instant::now()))
            .ok()
    };
    let mut parts: Vec<(u32, String)> = std::iter::from_fn(next).collect();
    parts.sort_by_key(|(number, _)| *number);
    parts.into_iter().map(|(_, part)| part).collect()
}

fn describe(number: u32, report: &dyn Fn(String)) {
    let read = |name: &str| match fs::read(format!("/proc/{number}/{name}")) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).trim_end().to_owned(),
        Err(error) => format!("({error})"),
    };
    let status = read("status");
    let state = status
        .lines()
        .find_map(|line| line.strip_prefix("State:\t"))
        .unwrap_or("gone");
    let mut text = format!("--- process {number}, {}: {state}\n", read("comm"));
    for task in fs::read_dir(format!("/proc/{number}/task"))
        .into_iter()
        .flatten()
        .flatten()
        .take(64)
    {
        let task = task.file_name().to_string_lossy().into_owned();
        let [place, stack] = ["wchan", "stack"].map(|name| read(&format!("task/{task}/{name}")));
        let _ = writeln!(
            text,
            "kernel stack of thread {task}, waiting in {place}:\n{stack}"
        );
    }
    report(text);
    report(format!(
        "maps of process {number}:\n{}\n",
        crate::sys::text::abridge(&read("maps"), 32 << 10)
    ));
}
