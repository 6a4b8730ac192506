//! Everything that one job learns from the world passes through its replay log: the dialogues at their
//! transports, and the machine's answers to [`Question`]s. A replay log either records those, or plays an
//! earlier recording back and touches nothing.

pub(crate) mod format;
mod playback;
mod recorder;

use std::path::Path;
use std::rc::Rc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::playback::Playback;
use self::recorder::Recorder;
use crate::gdb::transport::Transport;
use crate::replay::format::Question;
use crate::sys::error::{Error, Result};

pub(crate) struct ReplayLog(Mode);

enum Mode {
    Recording(Rc<Recorder>),
    Playing(Rc<Playback>),
}

/// The folders of this machine, each with the name that a recording has for it.
pub(crate) struct NeutralPaths(Vec<(String, &'static str)>);

/// A result, as a recording keeps it.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome<T> {
    Ok(T),
    Unsupported(String),
    BuildFailed { program: String, output: String },
    Error(String),
}

impl NeutralPaths {
    pub fn new(folders: &[(&Path, &'static str)]) -> Self {
        // A folder such as `/` or `/tmp` tells nothing, and its name is a part of many others.
        let telling = folders
            .iter()
            .filter(|(folder, _)| folder.components().count() > 2);
        let mut pairs: Vec<_> = telling
            .map(|(folder, name)| (folder.to_string_lossy().into_owned(), *name))
            .collect();
        // One may lie inside another.
        pairs.sort_by_key(|(folder, _)| std::cmp::Reverse(folder.len()));
        Self(pairs)
    }

    fn apply(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (folder, name) in &self.0 {
            if crate::sys::text::contains(&text, folder) {
                text = text.replace(folder, name);
            }
        }
        text
    }
}

impl ReplayLog {
    /// Records to `file`. A recording that cannot be written fails nothing but its own replay.
    pub fn record(file: &Path, paths: NeutralPaths) -> Self {
        Self(Mode::Recording(Rc::new(Recorder::new(file, paths))))
    }

    pub fn play(file: &Path, paths: NeutralPaths) -> Self {
        Self(Mode::Playing(Rc::new(Playback::new(file, paths))))
    }

    /// What `ask` finds out, or found out when it was recorded.
    pub fn answer<T: Serialize + DeserializeOwned>(
        &self,
        question: Question,
        ask: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        match &self.0 {
            Mode::Recording(recorder) => {
                let result = ask();
                recorder.note_answer(question, &Outcome::of(&result));
                result
            }
            Mode::Playing(playback) => playback.answer::<Outcome<T>>(&question)?.into_result(),
        }
    }

    /// The process that `start` starts, or its recording. `arguments` tell it from another.
    pub fn process(
        &self,
        arguments: Vec<String>,
        start: impl FnOnce() -> Result<Box<dyn Transport>>,
    ) -> Result<Box<dyn Transport>> {
        match &self.0 {
            Mode::Recording(recorder) => Ok(recorder.listen_to(start()?, &arguments)),
            Mode::Playing(playback) => playback.next_process(&arguments),
        }
    }

    /// How the job has left its recording. Nothing after that can be played.
    pub fn divergence(&self) -> Option<String> {
        match &self.0 {
            Mode::Recording(_) => None,
            Mode::Playing(playback) => playback.divergence(),
        }
    }

    pub fn flush(&self) {
        if let Mode::Recording(recorder) = &self.0 {
            recorder.flush();
        }
    }
}

impl<T> Outcome<T> {
    fn of(result: &Result<T>) -> Outcome<&T> {
        match result {
            Ok(answer) => Outcome::Ok(answer),
            Err(Error::Unsupported(reason)) => Outcome::Unsupported(reason.clone()),
            Err(Error::Build { program, output }) => Outcome::BuildFailed {
                program: program.clone(),
                output: output.clone(),
            },
            Err(error) => Outcome::Error(error.to_string()),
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
