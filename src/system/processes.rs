//! Watching, describing and ending this process's own descendants.

use std::fmt::Write;
use std::fs;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use rustix::process::{self, Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, WaitOptions};

use crate::Result;
use crate::error::IoContext;

/// A process that is stuck in a driver cannot be killed, and must not hold up the run.
const KILL_LIMIT: Duration = Duration::from_secs(10);
const DESCRIBE_LIMIT: Duration = Duration::from_secs(2);
const MOST_DESCRIBED: usize = 16;

/// A child whose end can be awaited with `poll`. Its terminal's end of file is no such sign,
/// since its own children may keep that open.
pub(crate) struct Watched(OwnedFd);

impl Watched {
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

impl AsFd for Watched {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}

fn pid(number: u32) -> Option<Pid> {
    Pid::from_raw(number.try_into().ok()?)
}

/// Makes this process the parent of any descendant whose own parent dies.
pub(crate) fn adopt_orphans() -> Result<()> {
    process::set_child_subreaper(Some(process::getpid())).cannot("become a subreaper")
}

/// Every process, with its parent.
fn parents() -> Vec<(u32, u32)> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let parent = |entry: fs::DirEntry| {
        let number = entry.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        Some((
            number,
            stat.rsplit_once(") ")?.1.split(' ').nth(1)?.parse().ok()?,
        ))
    };
    entries.filter_map(parent).collect()
}

fn descendants(root: u32) -> Vec<u32> {
    let (all, mut found, mut next) = (parents(), vec![root], 0);
    while let Some(&parent) = found.get(next).filter(|_| next <= all.len()) {
        found.extend(
            all.iter()
                .filter(|(_, of)| *of == parent)
                .map(|(child, _)| child),
        );
        next += 1;
    }
    found.split_off(1)
}

fn kill(number: u32) {
    // It may be gone already.
    let _ = pid(number).map(|pid| process::kill_process(pid, Signal::KILL));
}

/// Kills a child that has not been reaped, and all under it.
pub(crate) fn kill_tree(child: u32) {
    descendants(child).into_iter().chain([child]).for_each(kill);
}

/// Kills and reaps every descendant, after [`adopt_orphans`]. Only direct children are signalled:
/// their numbers cannot pass to a stranger before we reap them.
pub(crate) fn kill_descendants() {
    let deadline = Instant::now() + KILL_LIMIT;
    while Instant::now() < deadline {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => continue,
            Ok(None) => {}
            Err(_) => return,
        }
        let own = parents()
            .into_iter()
            .filter(|(_, parent)| *parent == std::process::id());
        let children: Vec<u32> = own.map(|(child, _)| child).collect();
        children.iter().copied().for_each(kill);
        let watched: Vec<Watched> = children
            .iter()
            .filter_map(|&child| Watched::new(child).ok())
            .collect();
        super::wait_to_read(
            &watched.iter().map(AsFd::as_fd).collect::<Vec<_>>(),
            deadline.min(Instant::now() + Duration::from_millis(50)),
        );
    }
}

/// The state, kernel stacks and maps of the processes under `root`. Reading them can block on a
/// wedged process, so what is not there in time is left out.
pub(crate) fn describe_descendants(root: u32) -> String {
    let (sender, receiver) = mpsc::channel();
    for number in descendants(root).into_iter().take(MOST_DESCRIBED) {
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
        crate::text::abridge(&read("maps"), 32 << 10)
    ));
}
