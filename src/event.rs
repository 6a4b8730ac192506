//! What a running case tells the runner. Every report is made from these events.

use std::fmt;
use std::io::{BufWriter, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

const LONGEST_SPEECH: usize = 64 << 10;

/// DejaGnu's results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Verdict {
    Pass,
    Fail,
    XPass,
    XFail,
    KPass,
    KFail,
    Unresolved,
    Untested,
    Unsupported,
}

impl Verdict {
    pub const ALL: [Self; 9] = [
        Self::Pass,
        Self::Fail,
        Self::XPass,
        Self::XFail,
        Self::KPass,
        Self::KFail,
        Self::Unresolved,
        Self::Untested,
        Self::Unsupported,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Pass => "PASS",
            Self::Fail => "FAIL",
            Self::XPass => "XPASS",
            Self::XFail => "XFAIL",
            Self::KPass => "KPASS",
            Self::KFail => "KFAIL",
            Self::Unresolved => "UNRESOLVED",
            Self::Untested => "UNTESTED",
            Self::Unsupported => "UNSUPPORTED",
        }
    }

    /// Whether this result fails the run.
    pub fn is_unexpected(self) -> bool {
        matches!(
            self,
            Self::Fail | Self::XPass | Self::KPass | Self::Unresolved
        )
    }

    /// Whether the check was really made.
    pub fn was_tested(self) -> bool {
        !matches!(self, Self::Untested | Self::Unsupported)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.label())
    }
}

/// One named result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Check {
    /// With its prefixes, without the case's name. The same whether it passes or fails.
    pub name: String,
    pub verdict: Verdict,
    /// `timeout`, or the reason for an XFAIL, a KFAIL or an UNSUPPORTED. No part of the name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remark: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

impl Check {
    pub fn new(name: impl Into<String>, verdict: Verdict, remark: Option<String>) -> Self {
        Self {
            name: name.into(),
            verdict,
            remark,
            failure: None,
        }
    }
}

/// Why a check failed.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Failure {
    /// `cases/lane_info.rs:31`.
    pub site: Option<String>,
    /// The last command sent to the debugger.
    pub command: Option<String>,
    pub expected: String,
    pub actual: String,
    /// A unified diff, for a snapshot.
    pub diff: Option<String>,
    /// What to do about it.
    pub advice: Option<String>,
}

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

/// How a snapshot compared with its baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum SnapshotState {
    Matched,
    /// Different or new, and left as a `.snap.new`.
    Pending,
    /// Different or new, and accepted by `--update`.
    Updated,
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
    /// `file` is the baseline, relative to the snapshot folder.
    Snapshot {
        file: PathBuf,
        state: SnapshotState,
    },
    /// The last event of a case whose process did not die.
    Finished,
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
            let piece = crate::text::head(text, LONGEST_SPEECH / 2);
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
