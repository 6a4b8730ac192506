//! One run of one case, seen from the runner: starts its processes and takes in their events.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use super::results::{Attempt, Build, LeaseSpan};
use super::worker::{SETUP_VARIABLE, WorkOrder};
use crate::debugger::ATTEMPT_LIMIT;
use crate::error::IoContext;
use crate::event::{CaseEvent, Check, Failure, Speaker, Verdict};
use crate::system::{self, Watched};
use crate::text::{abridge, tail};
use crate::{Result, files};

/// Every event of an attempt, as lines of JSON, in the attempt's folder.
pub(crate) const EVENTS_FILE: &str = "events.jsonl";
const MESSAGES_FILE: &str = "stderr.txt";

/// The run's clock, and its signal to stop.
#[derive(Clone, Copy)]
pub(super) struct RunControl<'a> {
    pub began: Instant,
    pub stop: BorrowedFd<'a>,
}

impl RunControl<'_> {
    pub fn is_stopping(&self) -> bool {
        system::wait_to_read(&[self.stop], Instant::now())[0]
    }
}

struct Intake {
    attempt: Attempt,
    log: BufWriter<File>,
    began: Instant,
    awaiting_lease: Option<Instant>,
    is_holding: bool,
    is_finished: bool,
}

/// Runs `order` in `attempt.folder` under `out`. The flag says whether the run's stop cut it short.
pub(super) fn run(
    mut order: WorkOrder,
    limit: Duration,
    attempt: Attempt,
    out: &Path,
    control: RunControl,
) -> Result<(Attempt, bool)> {
    let folder = out.join(&attempt.folder);
    files::remove(&folder)?;
    files::create_folder(&folder)?;
    order.setup.out_dir = folder.clone();
    let create =
        |name: &str| File::create(folder.join(name)).cannot_at("write", &folder.join(name));

    let mut command = Command::new(std::env::current_exe().cannot("find this program")?);
    command
        .env(
            SETUP_VARIABLE,
            serde_json::to_string(&order).cannot("pass a case its settings")?,
        )
        .arg(&order.case);
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(create(MESSAGES_FILE)?);
    if !order.setup.interactive {
        // A signal to our whole group must leave the supervisor alive to clean up.
        command.process_group(0);
    }
    let log = BufWriter::new(create(EVENTS_FILE)?);
    let start = Instant::now();
    let mut supervisor = command.spawn().cannot("start a case's process")?;
    let attempt = Attempt {
        start: (start - control.began).as_secs_f64(),
        ..attempt
    };
    let mut intake = Intake {
        attempt,
        log,
        began: control.began,
        awaiting_lease: None,
        is_holding: false,
        is_finished: false,
    };

    let limit = if order.setup.interactive {
        Duration::from_secs(1 << 28)
    } else {
        limit
    };
    let evidence_time = order.setup.limits.scale(ATTEMPT_LIMIT).max(ATTEMPT_LIMIT) * 6;
    let outcome = intake.follow(&mut supervisor, start + limit, evidence_time, control);
    if let Ok(Outcome::TimedOut) = outcome {
        let processes = system::describe_descendants(supervisor.id());
        intake.say(format!("Evidence of the timeout:\n{processes}"))?;
    }
    // Closing its input tells the supervisor to end the case.
    supervisor.wait().cannot("wait for a case's process")?;
    let outcome = outcome?;

    let messages = files::read_text(&folder.join(MESSAGES_FILE))?;
    match messages.is_empty() {
        true => files::remove(&folder.join(MESSAGES_FILE))?,
        false => intake.say(abridge(&messages, 32 << 10).into())?,
    }
    let was_cut_short = matches!(outcome, Outcome::Stopped) && !intake.is_finished;
    if !intake.is_finished && !was_cut_short {
        let (verdict, remark, actual) = match outcome {
            Outcome::TimedOut => (
                Verdict::Fail,
                Some("timeout".into()),
                format!("no end after {limit:.1?}"),
            ),
            _ => (Verdict::Unresolved, None, tail(&messages, 4096).into()),
        };
        let failure = Some(Failure {
            expected: "that the case runs to its end".into(),
            actual,
            ..Failure::default()
        });
        intake.add(CaseEvent::Check(Check {
            name: "the case ends".into(),
            verdict,
            remark,
            failure,
        }))?;
    }
    intake.release_lease();
    intake.log.flush().cannot_at("write in", &folder)?;

    let mut attempt = Attempt {
        seconds: start.elapsed().as_secs_f64(),
        ..intake.attempt
    };
    let setup = &order.setup;
    note_bad_names(
        &mut attempt,
        &[out, &setup.suite.programs, setup.cache.folder()],
    );
    Ok((attempt, was_cut_short))
}

enum Outcome {
    Ended,
    TimedOut,
    Stopped,
}

impl Intake {
    fn follow(
        &mut self,
        supervisor: &mut std::process::Child,
        end: Instant,
        evidence_time: Duration,
        control: RunControl,
    ) -> Result<Outcome> {
        let watched = Watched::new(supervisor.id())?;
        let Some(pipe) = &mut supervisor.stdout else {
            return Ok(Outcome::Ended);
        };
        let (mut buffer, mut unread) = (vec![0; 64 << 10], Vec::new());
        loop {
            // The case keeps its own time. This limit is for one that is stuck outside the driver,
            // and leaves it time to gather evidence from a debugger.
            let grace = if self.is_holding {
                evidence_time
            } else {
                Duration::from_secs(1)
            };
            let deadline = match self.awaiting_lease {
                Some(_) => system::never(),
                None => end + Duration::from_secs_f64(self.attempt.seconds_awaiting_lease) + grace,
            };
            match system::wait_to_read(&[control.stop, pipe.as_fd(), watched.as_fd()], deadline)[..]
            {
                [true, ..] => return Ok(Outcome::Stopped),
                [_, false, true] => return Ok(Outcome::Ended),
                _ if Instant::now() >= deadline => return Ok(Outcome::TimedOut),
                [_, false, _] => continue,
                _ => {}
            }
            let count = pipe.read(&mut buffer).cannot("read a case's events")?;
            if count == 0 {
                return Ok(Outcome::Ended);
            }
            unread.extend_from_slice(&buffer[..count]);
            let whole = memchr::memrchr(b'\n', &unread).map_or(0, |last| last + 1);
            let mut start = 0;
            for end in memchr::memchr_iter(b'\n', &unread[..whole]) {
                self.take_line(&unread[start..=end])?;
                start = end + 1;
            }
            unread.drain(..whole);
        }
    }

    fn take_line(&mut self, line: &[u8]) -> Result<()> {
        if line.starts_with(br#"{"dialogue":"#) {
            return self.log.write_all(line).cannot("write a case's log");
        }
        match serde_json::from_slice(line) {
            Ok(event) => self.add(event),
            // The emulator shares the pipe.
            Err(_) => self.say(String::from_utf8_lossy(line).into()),
        }
    }

    fn say(&mut self, text: String) -> Result<()> {
        self.add(CaseEvent::Dialogue {
            speaker: Speaker::Driver,
            text,
        })
    }

    fn add(&mut self, event: CaseEvent) -> Result<()> {
        serde_json::to_writer(&mut self.log, &event).cannot("write a case's log")?;
        self.log.write_all(b"\n").cannot("write a case's log")?;
        match event {
            CaseEvent::Check(check) => self.attempt.checks.push(check),
            CaseEvent::Built {
                program,
                cached,
                seconds,
            } => self.attempt.builds.push(Build {
                program,
                cached,
                seconds,
            }),
            CaseEvent::LeaseAwaited => self.awaiting_lease = Some(Instant::now()),
            CaseEvent::LeaseAcquired { devices } => {
                let (waited, now) = (
                    self.awaiting_lease.take(),
                    self.began.elapsed().as_secs_f64(),
                );
                self.attempt.seconds_awaiting_lease +=
                    waited.map_or(0.0, |since| since.elapsed().as_secs_f64());
                self.attempt.leases.push(LeaseSpan {
                    devices,
                    start: now,
                    end: now,
                });
                self.is_holding = true;
            }
            CaseEvent::LeaseReleased => self.release_lease(),
            CaseEvent::Snapshot { file, state } => drop(self.attempt.snapshots.insert(file, state)),
            CaseEvent::Finished => self.is_finished = true,
            CaseEvent::Dialogue { .. } | CaseEvent::Lanes { .. } => {}
        }
        Ok(())
    }

    fn release_lease(&mut self) {
        if let Some(lease) = self.attempt.leases.last_mut().filter(|_| self.is_holding) {
            lease.end = self.began.elapsed().as_secs_f64();
        }
        self.is_holding = false;
    }
}

/// Such names cannot be compared between two runs.
fn note_bad_names(attempt: &mut Attempt, folders: &[&Path]) {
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
