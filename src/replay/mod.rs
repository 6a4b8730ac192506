//! Everything that one job learns from the world passes through its [`ReplayLog`]: the dialogues
//! at their transports, and the machine's answers to [`Question`]s. The log either records those,
//! or plays an earlier recording back and touches nothing.

mod format;
mod pack;
mod playback;
mod privacy;
mod recorder;
mod recording;

pub(crate) use format::{Question, RecordedDevice, RecordedEvent};
pub(crate) use pack::{SIGNATURE, pack};
pub(crate) use privacy::PrivateNames;
pub(crate) use recording::Recording;

use std::path::Path;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::format::RecordedMachine;
use self::playback::Playback;
use self::recorder::Recorder;
use crate::gdb::transport::Transport;
use crate::machine::target::DevicePool;
use crate::sys::error::{Error, Result};
use crate::sys::files;

/// In the output folder.
pub(crate) const RECORDING_FILE: &str = "recording.jsonl.gz";
/// The events of one attempt, in its folder.
pub(crate) const DIALOGUES_FILE: &str = "dialogues.jsonl";

pub(crate) enum ReplayLog {
    Recording(Rc<Recorder>),
    Playing(Rc<Playback>),
}

/// A result, as a recording keeps it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecordedAnswer<T> {
    Ok(T),
    Unsupported(String),
    BuildFailed { program: String, output: String },
    Error(String),
}

impl ReplayLog {
    /// Records to `file`. A recording that cannot be written fails nothing but its own replay.
    pub fn record(file: &Path, names: PrivateNames) -> Self {
        Self::Recording(Rc::new(Recorder::new(file, names)))
    }

    pub fn play(file: &Path, names: &PrivateNames) -> Self {
        Self::Playing(Rc::new(Playback::new(file, names)))
    }

    /// What `ask` finds out, or found out when it was recorded.
    pub fn answer<T: Serialize + DeserializeOwned>(
        &self,
        question: Question,
        ask: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Recording(recorder) => {
                let result = ask();
                recorder.note_answer(question, &RecordedAnswer::of(&result));
                result
            }
            Self::Playing(playback) => playback
                .answer::<RecordedAnswer<T>>(&question)?
                .into_result(),
        }
    }

    /// False for a question that a replay cannot answer, since its release did not ask it.
    pub fn can_answer(&self, question: &Question) -> bool {
        match self {
            Self::Recording(_) => true,
            Self::Playing(playback) => playback.has_answer(question),
        }
    }

    /// Notes the job's GPUs, or replaces them with those that it had when it was recorded.
    pub fn settle_machine(&self, pool: &mut DevicePool) {
        if self.can_answer(&Question::Machine) {
            let machine = self.answer(Question::Machine, || Ok(RecordedMachine::of(pool)));
            if let (Self::Playing(_), Ok(machine)) = (self, machine) {
                *pool = machine.into_pool();
            }
        }
    }

    /// Notes the hash of a program's text. A replay fails if the text has changed since, because
    /// the recording says nothing about the new program.
    pub fn pin_sources(&self, program: &str, hash: &str) -> Result<()> {
        let question = Question::Sources(program.into());
        if !self.can_answer(&question) {
            return Ok(());
        }
        let recorded: String = self.answer(question, || Ok(hash.to_owned()))?;
        match self {
            Self::Playing(playback) if recorded != hash => Err(playback.diverge(
                &format!("{program} as it is today"),
                "that program with another text; run the case live",
            )),
            _ => Ok(()),
        }
    }

    /// The process that `start` starts, or its recording. `arguments` tell it from another.
    pub fn process(
        &self,
        arguments: Vec<String>,
        start: impl FnOnce() -> Result<Box<dyn Transport>>,
    ) -> Result<Box<dyn Transport>> {
        match self {
            Self::Recording(recorder) => Ok(recorder.listen_to(start()?, &arguments)),
            Self::Playing(playback) => playback.next_process(&arguments),
        }
    }

    /// How the job has left its recording. Nothing after that can be played.
    pub fn divergence(&self) -> Option<String> {
        match self {
            Self::Recording(_) => None,
            Self::Playing(playback) => playback.divergence(),
        }
    }

    pub fn flush(&self) {
        if let Self::Recording(recorder) = self {
            recorder.flush();
        }
    }
}

/// The events in a job's own file. A job that was killed may have left half a line.
fn read_events(file: &Path) -> Vec<RecordedEvent> {
    let text = files::read_text(file).unwrap_or_default();
    let events = text.lines().map(serde_json::from_str);
    events.filter_map(std::result::Result::ok).collect()
}

impl<T> RecordedAnswer<T> {
    fn of(result: &Result<T>) -> RecordedAnswer<&T> {
        match result {
            Ok(answer) => RecordedAnswer::Ok(answer),
            Err(Error::Unsupported(reason)) => RecordedAnswer::Unsupported(reason.clone()),
            Err(Error::Build { program, output }) => RecordedAnswer::BuildFailed {
                program: program.clone(),
                output: output.clone(),
            },
            Err(error) => RecordedAnswer::Error(error.to_string()),
        }
    }

    fn into_result(self) -> Result<T> {
        match self {
            Self::Ok(answer) => Ok(answer),
            Self::Unsupported(reason) => Err(Error::Unsupported(reason)),
            Self::BuildFailed { program, output } => Err(Error::Build { program, output }),
            Self::Error(message) => Err(Error::Setup(message)),
        }
    }
}
