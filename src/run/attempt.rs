//! One run of one job, seen from the runner: starts its processes and takes in their events.
//!
//! The job keeps its own time, and reports its own timeouts with evidence. The runner's limit is
//! for a job that is stuck outside the driver. It stands still between `LeaseAwaited` and
//! `LeaseAcquired`, and while a lease is held it leaves the job time to question a debugger.

use std::fs::File;
use std::io::{BufWriter, PipeReader, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use super::health::watch::{GpuEvent, GpuNews};
use super::job_folder::MESSAGES_FILE;
use super::supervisor::LEFT_A_PROCESS;
use super::work_order::{ProcessRole, WorkOrder, command_of_this_program};
use super::{conclude, spread};
use crate::job::Settings;
use crate::machine::need::Gpus;
use crate::replay::{DIALOGUES_FILE, Recording};
use crate::results::check::{Cause, Check};
use crate::results::event::{CaseEvent, Speaker, TakenSnapshot};
use crate::results::format::{Attempt, Build, EVENTS_FILE, LeaseSpan, Note, Span};
use crate::sys::error::{IoContext, Result};
use crate::sys::files;
use crate::sys::job_clock::evidence_limit;
use crate::sys::system::{self, StopRequest, WatchedChild};
use crate::sys::text::{abridge, tail};
use crate::targets::tools;

/// Interrupting, and asking for backtraces, take at most this many steps.
const EVIDENCE_STEPS: u32 = 8;

/// What every attempt needs of its run.
#[derive(Clone, Copy)]
pub(super) struct RunControl<'a> {
    pub began: Instant,
    pub stop: &'a StopRequest,
    /// The output folder.
    pub out: &'a Path,
    /// How many parts of one job may run at once.
    pub most_parts: usize,
    pub recording: Option<&'a Recording>,
    /// It becomes readable when this attempt alone must end.
    pub recall: Option<&'a PipeReader>,
    pub tell: &'a (dyn Fn(GpuNews) + Sync),
}

impl<'a> RunControl<'a> {
    /// For a job that runs live and in one piece, and that nobody watches.
    pub fn new(began: Instant, stop: &'a StopRequest, out: &'a Path) -> Self {
        Self {
            began,
            stop,
            out,
            most_parts: 1,
            recording: None,
            recall: None,
            tell: &drop,
        }
    }

    /// One of them is readable once the attempt must end.
    fn stop_files(&self) -> [BorrowedFd<'a>; 2] {
        let stop = self.stop.as_fd();
        [stop, self.recall.map_or(stop, AsFd::as_fd)]
    }

    pub fn must_end(&self) -> bool {
        system::wait_to_read(&self.stop_files(), system::now()).contains(&true)
    }
}

/// All that one attempt has told the runner.
pub(super) struct AttemptReport {
    pub attempt: Attempt,
    pub end: AttemptEnd,
    pub snapshots: Vec<TakenSnapshot>,
    /// The outermost variants that a part came to. One that died or was skipped names none.
    pub variants: Option<Vec<String>>,
    /// Whether it failed, and another attempt was to take its place.
    pub is_retried: bool,
}

/// A spread case ends as the greatest of its parts does.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum AttemptEnd {
    /// The job came to its end.
    Finished,
    /// Its processes ended, and it had not said that it was finished.
    Died {
        last_words: String,
    },
    TimedOut {
        limit: Duration,
    },
    /// The run's stop or a recall cut it short.
    Stopped,
}

impl AttemptReport {
    pub fn new(attempt: Attempt) -> Self {
        Self {
            attempt,
            end: AttemptEnd::Finished,
            snapshots: Vec::new(),
            variants: None,
            is_retried: false,
        }
    }

    pub fn was_stopped(&self) -> bool {
        self.end == AttemptEnd::Stopped
    }

    pub fn has_failed_beyond_snapshots(&self) -> bool {
        let mut failures = self.attempt.failures();
        failures.any(|check| check.cause != Some(Cause::Snapshot))
    }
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

/// Why the runner reads no more of a job's events.
enum EndOfEvents {
    Closed,
    Deadline,
    Stop,
}

/// Takes a job's events into its log and its results.
struct EventReader<'a> {
    report: AttemptReport,
    log: BufWriter<File>,
    control: RunControl<'a>,
    is_finished: bool,
    /// Those that [`GpuNews`] is about.
    gpus: Vec<String>,
    /// One crash fails several checks, so it is told once for each lease.
    has_told_crash: bool,
    lease: LeaseState,
    /// On the clock of time limits.
    deadline: Instant,
}

/// Runs `order`, whole or in parts, as the worker of that number.
pub(super) fn run(order: &WorkOrder, worker: usize, control: RunControl) -> Result<AttemptReport> {
    if let Some(recording) = control.recording {
        let file = order.folder.join(DIALOGUES_FILE);
        files::replace_with(&file, |file| recording.write_case(&order.job.id, file))?;
    }
    let folder = order.folder.strip_prefix(control.out);
    let blank = Attempt {
        folder: folder.unwrap_or(&order.folder).into(),
        worker,
        ..Attempt::default()
    };
    let mut report = match spread::width(&order.job, &order.settings, control.most_parts) {
        0 | 1 => run_processes(order, blank, control)?,
        width => spread::run(order, blank, control, width)?,
    };
    conclude::close_attempt(&mut report, order, control.out);
    if report.attempt.has_failed() {
        // An error here comes again at the end of the run, where it is reported.
        let _ = clean_up_launcher(&order.settings);
    }
    Ok(report)
}

/// Frees the devices that killed jobs left behind. Older launchers lack the command.
pub(super) fn clean_up_launcher(settings: &Settings) -> Result<()> {
    let target = &settings.target;
    if let Some(launcher) = &target.launcher {
        tools::output_of(
            &mut launcher.clean_up_command(&target.environment),
            &settings.limits,
        )?;
    }
    Ok(())
}

/// Runs the supervisor and the worker of `order`, and fills in `attempt`.
pub(super) fn run_processes(
    order: &WorkOrder,
    mut attempt: Attempt,
    control: RunControl,
) -> Result<AttemptReport> {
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
    let first_gpu = settings.target.pool.devices.first();
    let first_gpu = first_gpu.filter(|_| order.job.gpus != Gpus::None);
    let mut reader = EventReader {
        report: AttemptReport::new(attempt),
        log,
        control,
        is_finished: false,
        gpus: first_gpu
            .map(|device| device.id.clone())
            .into_iter()
            .collect(),
        has_told_crash: false,
        lease: LeaseState::None,
        deadline: if settings.aids.needs_the_user() {
            system::never()
        } else {
            system::now() + limit
        },
    };
    let evidence_time = evidence_limit(settings.limits) * EVIDENCE_STEPS;
    let end = reader.follow(&mut supervisor, evidence_time);
    if let Ok(EndOfEvents::Deadline) = end {
        let processes = system::describe_descendants(supervisor.id());
        reader.say(format!("Evidence of the timeout:\n{processes}"))?;
        reader.tell(GpuEvent::TimedOut);
    }
    // This closes its input, which tells the supervisor to end the job.
    let status = supervisor.wait().cannot("wait for a job's process")?;
    if status.code() == Some(LEFT_A_PROCESS.into()) {
        reader.add(CaseEvent::unkillable_process())?;
    }
    files::remove(&order.path())?;
    let messages = take_messages(&order.folder)?;
    if !messages.is_empty() {
        reader.say(abridge(&messages, 32 << 10).into())?;
    }
    reader.end_lease();
    reader.log.flush().cannot_at("write in", &order.folder)?;

    let mut report = reader.report;
    report.attempt.seconds = start.elapsed().as_secs_f64();
    report.end = match end? {
        _ if reader.is_finished => AttemptEnd::Finished,
        EndOfEvents::Closed => AttemptEnd::Died {
            last_words: tail(&messages, 4096).into(),
        },
        EndOfEvents::Deadline => AttemptEnd::TimedOut { limit },
        EndOfEvents::Stop => AttemptEnd::Stopped,
    };
    Ok(report)
}

fn start_supervisor(order: &WorkOrder, messages: File) -> Result<Child> {
    let mut command = command_of_this_program();
    command.args(order.arguments(ProcessRole::Supervisor));
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(messages);
    if !order.settings.aids.needs_the_user() {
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

impl EventReader<'_> {
    fn follow(&mut self, supervisor: &mut Child, evidence_time: Duration) -> Result<EndOfEvents> {
        let watched = WatchedChild::new(supervisor.id())?;
        let Some(pipe) = &mut supervisor.stdout else {
            return Ok(EndOfEvents::Closed);
        };
        let mut buffer = vec![0; 64 << 10];
        let mut unread = Vec::new();
        loop {
            let deadline = match self.lease {
                LeaseState::Awaited { .. } => system::never(),
                LeaseState::Held => self.deadline + evidence_time,
                LeaseState::None => self.deadline + Duration::from_secs(1),
            };
            let [stop, recall] = self.control.stop_files();
            let files = [stop, recall, pipe.as_fd(), watched.as_fd()];
            match system::wait_to_read(&files, deadline)[..] {
                [true, ..] | [_, true, ..] => return Ok(EndOfEvents::Stop),
                [.., false, true] => return Ok(EndOfEvents::Closed),
                _ if system::now() >= deadline => return Ok(EndOfEvents::Deadline),
                _ => {}
            }
            let count = pipe.read(&mut buffer).cannot("read a job's events")?;
            if count == 0 {
                return Ok(EndOfEvents::Closed);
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
        match &event {
            CaseEvent::Check(check) => self.tell_trouble(check),
            CaseEvent::Warning(_) if event == CaseEvent::unkillable_process() => {
                self.tell(GpuEvent::LeftAProcess)
            }
            _ => {}
        }
        let attempt = &mut self.report.attempt;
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
                    start: self.control.began.elapsed().as_secs_f64(),
                };
                self.tell(GpuEvent::Awaited);
            }
            CaseEvent::LeaseAcquired { devices } => {
                let now = self.control.began.elapsed().as_secs_f64();
                let awaited = self.end_wait(now);
                self.gpus.clone_from(&devices);
                self.report.attempt.leases.push(LeaseSpan {
                    devices,
                    awaited,
                    start: now,
                    end: now,
                });
                self.lease = LeaseState::Held;
                self.has_told_crash = false;
                self.tell(GpuEvent::Leased);
            }
            CaseEvent::Note(line) => {
                let after = attempt.checks.len();
                attempt.notes.push(Note { after, line });
            }
            CaseEvent::LeaseReleased => self.end_lease(),
            CaseEvent::Snapshot(taken) => self.report.snapshots.push(*taken),
            CaseEvent::Variants(variants) => self.report.variants = Some(variants),
            CaseEvent::Finished => self.is_finished = true,
            CaseEvent::Dialogue { .. }
            | CaseEvent::Logged(_)
            | CaseEvent::LoggedLine
            | CaseEvent::Lanes { .. } => {}
        }
    }

    fn tell_trouble(&mut self, check: &Check) {
        match check.cause.filter(|_| check.verdict.is_unexpected()) {
            Some(Cause::Timeout) => self.tell(GpuEvent::TimedOut),
            Some(Cause::Crash) if !self.has_told_crash => {
                self.has_told_crash = true;
                self.tell(GpuEvent::Crashed);
            }
            _ => {}
        }
    }

    fn tell(&self, event: GpuEvent) {
        (self.control.tell)(GpuNews {
            event,
            gpus: self.gpus.clone(),
            is_held: matches!(self.lease, LeaseState::Held),
        });
    }

    /// Returns how long the job has waited, if it was waiting.
    fn end_wait(&mut self, end: f64) -> f64 {
        let LeaseState::Awaited { since, start } = self.lease else {
            return 0.0;
        };
        self.deadline += system::now() - since;
        self.report.attempt.add_wait(Span { start, end });
        end - start
    }

    /// Ends the lease, or the wait for one that never came.
    fn end_lease(&mut self) {
        let now = self.control.began.elapsed().as_secs_f64();
        self.end_wait(now);
        if let LeaseState::Held = self.lease
            && let Some(lease) = self.report.attempt.leases.last_mut()
        {
            lease.end = now;
            self.tell(GpuEvent::Released);
        }
        self.lease = LeaseState::None;
    }
}
