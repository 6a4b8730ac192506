//! What a running case tells the runner. Every report is made from these events.

use std::io::{BufWriter, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::check::Check;
use crate::machine::facts::Facts;

pub(crate) const LONGEST_SPEECH: usize = 64 << 10;
/// DejaGnu's own log, in the folder of a `.exp` file's attempt.
pub(crate) const RUNTEST_LOG: &str = "gdb.log";

/// Who wrote a piece of the dialogue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Speaker {
    /// A line that the case typed, with its newline.
    Case,
    /// The debugger, prompts included.
    Debugger,
    /// The program under test.
    Program,
    /// Whole lines from the driver: command lines, compiler output, evidence.
    Driver,
}

/// What became of a snapshot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SnapshotState {
    Matched,
    /// Different or new, and left as a `.snap.new`.
    Pending,
    /// Different or new, and accepted by `--update`.
    Updated,
}

/// A text that a case has compared with its baseline. The runner decides what becomes of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TakenSnapshot {
    /// The full name of the check that reports the comparison.
    pub check: String,
    /// The baseline, relative to the snapshot folder.
    pub file: PathBuf,
    /// Normalised.
    pub text: String,
    pub facts: Facts,
    pub fit: BaselineFit,
    /// Whether a higher authority recorded the baseline.
    pub is_outranked: bool,
    /// Whether the check is expected to fail.
    pub is_doubted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum BaselineFit {
    Same,
    /// It matches, but a lower authority or older rules recorded it.
    Outdated,
    Different,
    Missing,
}

impl BaselineFit {
    pub fn is_a_match(self) -> bool {
        matches!(self, Self::Same | Self::Outdated)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum CaseEvent {
    Check(Check),
    /// Text with LF line ends, cut anywhere, and at most 64 KiB of it.
    Dialogue {
        speaker: Speaker,
        text: String,
    },
    /// Dialogue that is these bytes of [`RUNTEST_LOG`], and so is not stored again.
    Logged(std::ops::Range<u64>),
    /// The next check or note is DejaGnu's own, and stands for the line that its log has here.
    LoggedLine,
    /// A letter for each lane of a wave: `A`, `I`, `U` or `R`, `H` for a hit, or `-`.
    Lanes {
        caption: String,
        states: String,
    },
    Built {
        program: String,
        cached: bool,
        seconds: f64,
    },
    /// The case's clock stands still from here to `LeaseAcquired`.
    LeaseAwaited,
    LeaseAcquired {
        devices: Vec<String>,
    },
    LeaseReleased,
    /// A line of DejaGnu's summary that is no result, such as `ERROR: ...`.
    Note(String),
    Snapshot(Box<TakenSnapshot>),
    /// The outermost variants that one part of a spread case came to, its own or not.
    Variants(Vec<String>),
    /// News that fails nothing.
    Warning(String),
    /// The last event of a case whose process did not die.
    Finished,
}

impl CaseEvent {
    pub fn unkillable_process() -> Self {
        Self::Warning("a process did not end on SIGKILL, and may still be using its GPU".into())
    }
}

/// Writes events as lines of JSON. They are held back until [`flush`](Self::flush), so that a
/// quick exchange with the debugger costs no write of its own.
pub(crate) struct EventWriter {
    out: BufWriter<Box<dyn Write>>,
    speech: Option<(Speaker, String)>,
}

impl EventWriter {
    pub fn new(out: impl Write + 'static) -> Self {
        Self {
            out: BufWriter::with_capacity(LONGEST_SPEECH, Box::new(out)),
            speech: None,
        }
    }

    pub fn say(&mut self, speaker: Speaker, mut text: &str) {
        while !text.is_empty() {
            let piece = crate::sys::text::head(text, LONGEST_SPEECH / 2);
            text = &text[piece.len()..];
            match &mut self.speech {
                Some((last, said)) if *last == speaker && said.len() < LONGEST_SPEECH / 2 => {
                    *said += piece
                }
                _ => {
                    self.end_speech();
                    self.speech = Some((speaker, piece.into()));
                }
            }
        }
    }

    pub fn emit(&mut self, event: &CaseEvent) {
        self.end_speech();
        // If the runner is gone, the supervisor is about to end this process.
        let _ = serde_json::to_writer(&mut self.out, event);
        let _ = self.out.write_all(b"\n");
    }

    pub fn flush(&mut self) {
        self.end_speech();
        let _ = self.out.flush();
    }

    fn end_speech(&mut self) {
        if let Some((speaker, text)) = self.speech.take() {
            self.emit(&CaseEvent::Dialogue { speaker, text });
        }
    }
}
