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
    let log = File::open(out.join(&attempt.folder).join(EVENTS_FILE)).ok();
    let logs = log.into_iter().map(BufReader::new);
    let mut logged = logs.flat_map(read_events).fuse();
    // The runner adds and amends checks after the job's end, so the log only says where each belongs.
    let mut checks = attempt.checks.iter().cloned().map(CaseEvent::Check);
    let runtest_log = File::open(out.join(&attempt.folder).join(RUNTEST_LOG)).ok();
    std::iter::from_fn(move || match logged.next() {
        Some(CaseEvent::Logged(place)) => Some(logged_dialogue(runtest_log.as_ref(), place)),
        Some(CaseEvent::Check(_)) | None => checks.next(),
        other => other,
    })
}

/// The dialogue that [`CaseEvent::Logged`] stands for, or as much of it as `log` still holds.
fn logged_dialogue(log: Option<&File>, place: Range<u64>) -> CaseEvent {
    let mut bytes = vec![
        0;
        place
            .end
            .saturating_sub(place.start)
            .min(LONGEST_SPEECH as u64) as usize
    ];
    let read = log.and_then(|log| log.read_at(&mut bytes, place.start).ok());
    CaseEvent::Dialogue {
        speaker: Speaker::Debugger,
        text: decode(&bytes[..read.unwrap_or(0)]),
    }
}
