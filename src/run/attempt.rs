//! One run of one job, seen from the runner: starts its processes and takes in their events.
//!
//! The job keeps its own time, and reports its own timeouts with evidence. The runner's limit is
//! for a job that is stuck outside the driver. It stands still between `LeaseAwaited` and
//! `LeaseAcquired`, and while a lease is held it leaves the job time to question a debugger.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::job_folder::MESSAGES_FILE;
use super::supervisor::LEFT_A_PROCESS;
use super::work_order::{Role, WorkOrder, command_of_this_program};
use crate::results::check::{Cause, Check, Failure, Verdict};
use crate::results::event::{CaseEvent, Speaker};
use crate::results::format::{Attempt, Build, EVENTS_FILE, LeaseSpan, Note, Span};
use crate::sys::error::{IoContext, Result};
use crate::sys::files;
use crate::sys::job_clock::evidence_limit;
use crate::sys::system::{self, StopRequest, Watched};
use crate::sys::text::{abridge, tail};

/// Interrupting, and asking for backtraces, take at most this many steps.
const EVIDENCE_STEPS: u32 = 8;

/// The run's start, and its signal to stop.
#[derive(Clone, Copy)]
pub(super) struct RunControl<'a> {
    pub began: Instant,
    pub stop: &'a StopRequest,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AttemptEnd {
    /// The job came to its end.
    Finished,
    /// Its processes ended, and it had not said that it was finished.
    Died,
    TimedOut,
    /// The run's stop cut it short.
    Stopped,
}

enum LeaseState {
    None,
    Awaited {
        /// On the clock of time limits.
        since: Instant,
        /// In seconds since the run began.
        start: f64,
    },
    Held,
}

/// Takes a job's events into its log and its results.
struct EventReader {
    attempt: Attempt,
    log: BufWriter<File>,
    began: Instant,
    lease: LeaseState,
    /// On the clock of time limits.
    deadline: Instant,
    is_finished: bool,
}

/// Runs `order`, and fills in `attempt`, which names its folder and its worker.
pub(super) fn run(
    order: &WorkOrder,
    mut attempt: Attempt,
    control: RunControl,
) -> Result<(Attempt, AttemptEnd)> {
    let settings = &order.settings;
    files::create_folder(&order.folder)?;
    let create = |name: &str| {
        let path = order.folder.join(name);
        File::create(&path).cannot_at("write", &path)
    };
    let log = BufWriter::new(create(EVENTS_FILE)?);
    order.write()?;

    let start = Instant::now();
    attempt.start = (start - control.began).as_secs_f64();
    let limit = settings.limits.for_job(order.job.limit);
    let mut supervisor = start_supervisor(order, create(MESSAGES_FILE)?)?;
    let mut reader = EventReader {
        attempt,
        log,
        began: control.began,
        lease: LeaseState::None,
        deadline: if settings.interactive {
            system::never()
        } else {
            system::now() + limit
        },
        is_finished: false,
    };
    let evidence_time = evidence_limit(settings.limits) * EVIDENCE_STEPS;
    let end = reader.follow(&mut supervisor, evidence_time, control.stop);
    if let Ok(AttemptEnd::TimedOut) = end {
        let processes = system::describe_descendants(supervisor.id());
        reader.say(format!("Evidence of the timeout:\n{processes}"))?;
    }
    // This closes its input, which tells the supervisor to end the job.
    let status = supervisor.wait().cannot("wait for a job's process")?;
    if status.code() == Some(LEFT_A_PROCESS.into()) {
        reader.add(CaseEvent::unkillable_process())?;
    }
    files::remove(&order.path())?;
    let end = end?;
    let end = if reader.is_finished {
        AttemptEnd::Finished
    } else {
        end
    };

    let messages = take_messages(&order.folder)?;
    if !messages.is_empty() {
        reader.say(abridge(&messages, 32 << 10).into())?;
    }
    let facts = reader.attempt.facts(&settings.target);
    let expectations = &settings.expectations;
    // Whether a known failure is gone shows only in the checks of all parts together.
    if reader.is_finished && order.part.is_none() {
        for check in expectations.unexpected_passes(&reader.attempt.checks, &facts) {
            reader.add(CaseEvent::Check(check))?;
        }
    } else if matches!(end, AttemptEnd::Died | AttemptEnd::TimedOut) {
        let check = expectations.turn(unfinished(end, limit, &messages), None, &facts);
        reader.add(CaseEvent::Check(check))?;
    }
    reader.end_lease();
    reader.log.flush().cannot_at("write in", &order.folder)?;

    let mut attempt = reader.attempt;
    attempt.seconds = start.elapsed().as_secs_f64();
    Ok((attempt, end))
}

fn start_supervisor(order: &WorkOrder, messages: File) -> Result<Child> {
    let mut command = command_of_this_program();
    command.args(order.arguments(Role::Supervisor));
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(messages);
    if !order.settings.interactive {
        // A signal to our whole group must leave the supervisor alive to clean up.
        command.process_group(0);
    }
    command.spawn().cannot("start a job's process")
}

/// What the job's processes printed. An empty file is removed.
fn take_messages(folder: &Path) -> Result<String> {
    let path = folder.join(MESSAGES_FILE);
    let messages = files::read_text(&path)?;
    if messages.is_empty() {
        files::remove(&path)?;
    }
    Ok(messages)
}

/// The result of a job that did not say that it had finished.
fn unfinished(end: AttemptEnd, limit: Duration, messages: &str) -> Check {
    let failed = |actual: String| {
        let failure = Failure {
            expected: "that the case runs to its end".into(),
            actual,
            ..Failure::default()
        };
        Check::failed("the case ends", failure)
    };
    match end {
        AttemptEnd::TimedOut => Check {
            remark: Some("timeout".into()),
            ..failed(format!("no end after {limit:.1?}")).caused_by(Cause::Timeout)
        },
        AttemptEnd::Finished | AttemptEnd::Died | AttemptEnd::Stopped => Check {
            verdict: Verdict::Unresolved,
            ..failed(tail(messages, 4096).into())
        },
    }
}

impl EventReader {
    fn follow(
        &mut self,
        supervisor: &mut Child,
        evidence_time: Duration,
        stop: &StopRequest,
    ) -> Result<AttemptEnd> {
        let watched = Watched::new(supervisor.id())?;
        let Some(pipe) = &mut supervisor.stdout else {
            return Ok(AttemptEnd::Died);
        };
        let mut buffer = vec![0; 64 << 10];
        let mut unread = Vec::new();
        loop {
            let deadline = match self.lease {
                LeaseState::Awaited { .. } => system::never(),
                LeaseState::Held => self.deadline + evidence_time,
                LeaseState::None => self.deadline + Duration::from_secs(1),
            };
            let files = [stop.as_fd(), pipe.as_fd(), watched.as_fd()];
            match system::wait_to_read(&files, deadline)[..] {
                [true, ..] => return Ok(AttemptEnd::Stopped),
                [_, false, true] => return Ok(AttemptEnd::Died),
                _ if system::now() >= deadline => return Ok(AttemptEnd::TimedOut),
                _ => {}
            }
            let count = pipe.read(&mut buffer).cannot("read a job's events")?;
            if count == 0 {
                return Ok(AttemptEnd::Died);
            }
            unread.extend_from_slice(&buffer[..count]);
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', &unread) {
                self.take_line(&unread[start..=end])?;
                start = end + 1;
            }
            unread.drain(..start);
        }
    }

    fn take_line(&mut self, line: &[u8]) -> Result<()> {
        let Ok(event) = serde_json::from_slice(line) else {
            // A launcher shares the pipe.
            return self.say(String::from_utf8_lossy(line).into());
        };
        self.log.write_all(line).cannot("write a job's log")?;
        self.note(event);
        Ok(())
    }

    fn say(&mut self, text: String) -> Result<()> {
        self.add(CaseEvent::Dialogue {
            speaker: Speaker::Driver,
            text,
        })
    }

    /// Takes an event of the runner's own.
    fn add(&mut self, event: CaseEvent) -> Result<()> {
        serde_json::to_writer(&mut self.log, &event).cannot("write a job's log")?;
        self.log.write_all(b"\n").cannot("write a job's log")?;
        self.note(event);
        Ok(())
    }

    fn note(&mut self, event: CaseEvent) {
        let attempt = &mut self.attempt;
        match event {
            CaseEvent::Check(check) => attempt.checks.push(check),
            CaseEvent::Warning(warning) => attempt.warnings.push(warning),
            CaseEvent::Built {
                program,
                cached,
                seconds,
            } => {
                attempt.builds.push(Build {
                    program,
                    cached,
                    seconds,
                });
            }
            CaseEvent::LeaseAwaited => {
                self.lease = LeaseState::Awaited {
                    since: system::now(),
                    start: self.began.elapsed().as_secs_f64(),
                };
            }
            CaseEvent::LeaseAcquired { devices } => {
                let now = self.began.elapsed().as_secs_f64();
                let awaited = self.end_wait(now);
                self.attempt.leases.push(LeaseSpan {
                    devices,
                    awaited,
                    start: now,
                    end: now,
                });
                self.lease = LeaseState::Held;
            }
            CaseEvent::Note(line) => {
                let after = attempt.checks.len();
                attempt.notes.push(Note { after, line });
            }
            CaseEvent::LeaseReleased => self.end_lease(),
            CaseEvent::Snapshot { file, state } => {
                attempt.snapshots.insert(file, state);
            }
            CaseEvent::Finished => self.is_finished = true,
            CaseEvent::Dialogue { .. } | CaseEvent::Lanes { .. } => {}
        }
    }

    /// Returns how long the job has waited, if it was waiting.
    fn end_wait(&mut self, end: f64) -> f64 {
        let LeaseState::Awaited { since, start } = self.lease else {
            return 0.0;
        };
        self.deadline += system::now() - since;
        self.attempt.add_wait(Span { start, end });
        end - start
    }

    /// Ends the lease, or the wait for one that never came.
    fn end_lease(&mut self) {
        let now = self.began.elapsed().as_secs_f64();
        self.end_wait(now);
        if let LeaseState::Held = self.lease
            && let Some(lease) = self.attempt.leases.last_mut()
        {
            lease.end = now;
        }
        self.lease = LeaseState::None;
    }
}

/// Notes the names that cannot be compared between two runs: repeated ones, and those that hold
/// one of `folders`.
pub(super) fn note_bad_names(attempt: &mut Attempt, folders: &[&Path]) {
    let mut seen = HashSet::new();
    for name in attempt.checks.iter().map(|check| &check.name) {
        if !seen.insert(name) && !attempt.duplicate_names.contains(name) {
            attempt.duplicate_names.push(name.clone());
        }
        if folders
            .iter()
            .any(|folder| name.contains(&*folder.to_string_lossy()))
        {
            attempt.names_with_paths.push(name.clone());
        }
    }
}
