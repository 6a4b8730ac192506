//! Reads `events.jsonl`, in which an attempt's events are kept as lines of JSON.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use super::event::{CaseEvent, LONGEST_SPEECH, RUNTEST_LOG, Speaker};
use super::format::{Attempt, EVENTS_FILE};
use crate::sys::text::decode;

/// Passes over a line that is cut short, or is an event that this release does not know.
pub(crate) fn read_events(log: impl BufRead) -> impl Iterator<Item = CaseEvent> {
    let lines = log.lines().map_while(io::Result::ok);
    lines.filter_map(|line| serde_json::from_str(&line).ok())
}

/// The events of an attempt, read as they are needed. Without its log, its checks alone.
pub(crate) fn events_of<'a>(
    attempt: &'a Attempt,
    out: &Path,
) -> impl Iterator<Item = CaseEvent> + use<'a> {
    let runtest_log = RuntestLog::of(attempt, out);
    stored_events_of(attempt, out).map(move |event| match event {
        CaseEvent::Logged(place) => CaseEvent::Dialogue {
            speaker: Speaker::Debugger,
            text: decode(&runtest_log.bytes_at(place)),
        },
        other => other,
    })
}

/// Like [`events_of`], with each [`CaseEvent::Logged`] left as it is.
pub(crate) fn stored_events_of<'a>(
    attempt: &'a Attempt,
    out: &Path,
) -> impl Iterator<Item = CaseEvent> + use<'a> {
    let log = File::open(out.join(&attempt.folder).join(EVENTS_FILE)).ok();
    let logs = log.into_iter().map(BufReader::new);
    let mut logged = logs.flat_map(read_events).fuse();
    // The runner adds and amends checks after the job's end, so the log only says where each belongs.
    let mut checks = attempt.checks.iter().cloned().map(CaseEvent::Check);
    std::iter::from_fn(move || match logged.next() {
        Some(CaseEvent::Check(_)) | None => checks.next(),
        other => other,
    })
}

/// DejaGnu's own log of an attempt, if it has one.
pub(crate) struct RuntestLog(Option<File>);

impl RuntestLog {
    pub fn of(attempt: &Attempt, out: &Path) -> Self {
        Self(File::open(out.join(&attempt.folder).join(RUNTEST_LOG)).ok())
    }

    /// What [`CaseEvent::Logged`] stands for, or as much of it as the log still holds.
    pub fn bytes_at(&self, place: Range<u64>) -> Vec<u8> {
        let length = place.end.saturating_sub(place.start);
        let mut bytes = vec![0; length.min(LONGEST_SPEECH as u64) as usize];
        let read = |log: &File| log.read_at(&mut bytes, place.start).ok();
        let length = self.0.as_ref().and_then(read);
        bytes.truncate(length.unwrap_or(0));
        bytes
    }
}
