//! Opens a recording that may come from anywhere, in bounded memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;

use super::format::{
    FORMAT, Question, RecordedDevice, RecordedEvent, RecordedMachine, RecordingHeader,
};
use super::pack::write_line;
use super::{RECORDING_FILE, RecordedAnswer};
use crate::machine::target::{Compiler, DebuggerTool, ReplaySource, Target};
use crate::results::test_id::TestId;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, IoContext, Result};

/// The limits of a recording, once it is unpacked. A worker holds one case in memory.
const MOST_BYTES: u64 = 1 << 30;
const MOST_BYTES_OF_A_CASE: u64 = 64 << 20;
const MOST_EVENTS_OF_A_CASE: usize = 1_000_000;
const MOST_CASES: usize = 100_000;
/// What is kept in memory of the whole file: names of cases, and answers about the machine.
const MOST_BYTES_KEPT: usize = 16 << 20;

pub(crate) struct Recording {
    path: PathBuf,
    header: RecordingHeader,
    /// The events in today's format, in a file that has no name.
    unpacked: File,
    /// Where each case's events lie in that file.
    cases: BTreeMap<TestId, Range<u64>>,
    /// The first that any case was told of the machine, so that a changed case can ask for more.
    common_answers: BTreeMap<Question, RecordedEvent>,
}

impl Recording {
    /// `path` is the file, or the output folder that holds it.
    pub fn file_at(path: &Path) -> PathBuf {
        if path.is_dir() {
            path.join(RECORDING_FILE)
        } else {
            path.into()
        }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let path = Self::file_at(path);
        let file = File::open(&path).cannot_at("read the recording", &path)?;
        Self::from_lines(&path, BufReader::new(GzDecoder::new(file)))
            .map_err(|why| Error::BadFile(format!("{} {why}", path.display())))
    }

    /// An error is the rest of a sentence about the file.
    fn from_lines(path: &Path, text: impl BufRead) -> Result<Self, String> {
        let cannot_unpack = |error: io::Error| format!("cannot be unpacked: {error}");
        let mut lines = RecordingLines::new(text);
        let header = lines.header()?;
        let unpacked = tempfile::tempfile().map_err(cannot_unpack)?;
        let mut writer = BufWriter::new(&unpacked);
        let mut cases: Vec<(TestId, Range<u64>)> = Vec::new();
        let mut common_answers = BTreeMap::new();
        let (mut written, mut events_of_case, mut bytes_kept) = (0, 0, 0);

        while let Some(event) = lines.next::<RecordedEvent>()? {
            if let RecordedEvent::Case(id) = event {
                cases.push((id, written..written));
                events_of_case = 0;
                bytes_kept += lines.latest.len();
            } else {
                let Some((id, range)) = cases.last_mut() else {
                    return Err(lines.damaged("this entry belongs to no case"));
                };
                let event = event.upgrade(header.format);
                let mut line = Vec::new();
                write_line(&event, &mut line).map_err(cannot_unpack)?;
                writer.write_all(&line).map_err(cannot_unpack)?;
                written += line.len() as u64;
                range.end = written;
                events_of_case += 1;
                if events_of_case > MOST_EVENTS_OF_A_CASE
                    || written - range.start > MOST_BYTES_OF_A_CASE
                {
                    return Err(format!(
                        "holds more than {MOST_EVENTS_OF_A_CASE} entries or {} MiB for {id}",
                        MOST_BYTES_OF_A_CASE >> 20
                    ));
                }
                if let RecordedEvent::Answer { question, .. } = &event
                    && matches!(
                        question,
                        Question::Need(_) | Question::Machine | Question::Gpus
                    )
                    && !common_answers.contains_key(question)
                    && (*question != Question::Gpus || !devices_in(&event).is_empty())
                {
                    bytes_kept += line.len();
                    common_answers.insert(question.clone(), event);
                }
            }
            if cases.len() > MOST_CASES || bytes_kept > MOST_BYTES_KEPT {
                return Err(format!(
                    "holds more than {MOST_CASES} cases, or {} MiB of names",
                    MOST_BYTES_KEPT >> 20
                ));
            }
        }
        writer.flush().map_err(cannot_unpack)?;
        drop(writer);
        Ok(Self {
            path: path.into(),
            header,
            unpacked,
            cases: cases.into_iter().collect(),
            common_answers,
        })
    }

    pub fn has(&self, id: &TestId) -> bool {
        self.cases.contains_key(id)
    }

    /// Writes the events of one case, as a job reads them from its folder.
    pub fn write_case(&self, id: &TestId, file: &mut dyn Write) -> io::Result<()> {
        let range = self.cases.get(id).cloned().unwrap_or_default();
        let mut own = vec![0; (range.end - range.start) as usize];
        self.unpacked.read_exact_at(&mut own, range.start)?;
        file.write_all(&own)?;
        let mut common = self.common_answers.iter();
        common.try_for_each(|(question, answer)| match question {
            Question::Need(_) => write_line(answer, file),
            _ => Ok(()),
        })
    }

    /// The target as it was, with no tool that could be run.
    pub fn target(&self) -> Target {
        let RecordingHeader {
            target,
            started,
            compiler,
            suite,
            ..
        } = &self.header;
        let date = started.split('T').next().unwrap_or_default();
        Target {
            compiler: Compiler {
                target: target.name.clone(),
                identity: compiler.clone(),
                ..Compiler::default()
            },
            debugger: DebuggerTool {
                version: target.debugger.clone(),
                ..DebuggerTool::default()
            },
            environment: Environment::default(),
            pool: self.machine().into_pool(),
            launcher: None,
            notes: Vec::new(),
            replay: Some(ReplaySource {
                source: format!(
                    "{}, recorded on {date} with suite {suite}",
                    self.path.display()
                ),
                target: target.clone(),
            }),
        }
    }

    fn machine(&self) -> RecordedMachine {
        let recorded = self.common_answers.get(&Question::Machine);
        recorded.and_then(value_in).unwrap_or_else(|| {
            // Format 1 knows only the GPUs that were leased, and the header's words for them.
            let leased = self.common_answers.get(&Question::Gpus);
            let device = leased.and_then(|lease| devices_in(lease).into_iter().next());
            let mut device = device.or_else(|| RecordedDevice::typical_of(&self.header.target));
            if let Some(device) = &mut device {
                device.wave_size = self.header.target.wave_size;
            }
            RecordedMachine {
                devices: Vec::from_iter(device),
                why_empty: None,
                contended: true,
            }
        })
    }
}

fn devices_in(lease: &RecordedEvent) -> Vec<RecordedDevice> {
    value_in(lease).unwrap_or_default()
}

fn value_in<T: serde::de::DeserializeOwned>(event: &RecordedEvent) -> Option<T> {
    let RecordedEvent::Answer { answer, .. } = event else {
        return None;
    };
    let answer: RecordedAnswer<T> = serde_json::from_str(answer.get()).ok()?;
    answer.into_result().ok()
}

/// Reads a line at a time, and refuses one that is past a limit before it is all in memory.
struct RecordingLines<R> {
    text: R,
    latest: Vec<u8>,
    number: usize,
    bytes: u64,
}

impl<R: BufRead> RecordingLines<R> {
    fn new(text: R) -> Self {
        Self {
            text,
            latest: Vec::new(),
            number: 0,
            bytes: 0,
        }
    }

    fn header(&mut self) -> Result<RecordingHeader, String> {
        #[derive(serde::Deserialize)]
        struct FormatNumber {
            format: u32,
        }
        let Some(FormatNumber { format }) = self.next()? else {
            return Err(self.damaged("it is empty"));
        };
        if !(1..=FORMAT).contains(&format) {
            return Err(format!(
                "has format {format}, and this release reads up to {FORMAT}"
            ));
        }
        serde_json::from_slice(&self.latest).map_err(|error| self.damaged(error))
    }

    fn next<T: serde::de::DeserializeOwned>(&mut self) -> Result<Option<T>, String> {
        self.latest.clear();
        self.number += 1;
        let mut bounded = (&mut self.text).take(MOST_BYTES_OF_A_CASE);
        let read = bounded.read_until(b'\n', &mut self.latest);
        let length = read.map_err(|error| self.damaged(error))? as u64;
        self.bytes += length;
        if length == MOST_BYTES_OF_A_CASE {
            return Err(self.damaged(format!("it is longer than {} MiB", length >> 20)));
        }
        if self.bytes > MOST_BYTES {
            return Err(format!("holds more than {} GiB", MOST_BYTES >> 30));
        }
        if length == 0 {
            return Ok(None);
        }
        let value = serde_json::from_slice(&self.latest).map_err(|error| self.damaged(error))?;
        Ok(Some(value))
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> String {
        format!(
            "is damaged, or is no recording: line {}: {cause}",
            self.number
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    const LINES: [&str; 8] = [
        r#"{"format":1,"target":{"name":"sim","debugger":"gdb","architecture":"x86-64","wave_size":64},"started":"","compiler":"","suite":""}"#,
        r#"{"case":"simple"}"#,
        r#"{"answer":{"question":"gpus","answer":{"ok":[]}}}"#,
        r#"{"answer":{"question":"machine","answer":7}}"#,
        r#"{"started":{"pid":1,"arguments":["gdb"]}}"#,
        r#"{"sent":[18446744073709551615,"info inferiors\n"]}"#,
        r#""part""#,
        r#""cut""#,
    ];

    fn read(text: impl Read) -> Result<Recording, String> {
        Recording::from_lines(Path::new("r"), BufReader::new(text))
    }

    #[test]
    fn a_case_with_endless_entries_or_an_endless_line_is_refused() {
        let start = format!("{}\n{}\n", LINES[0], LINES[1]);
        let entries = "\"cut\"\n".repeat(MOST_EVENTS_OF_A_CASE + 1);
        let refusal = read(start.as_bytes().chain(entries.as_bytes())).err();
        assert!(refusal.unwrap().ends_with("entries or 64 MiB for simple"));
        let refusal = read(start.as_bytes().chain(io::repeat(b' '))).err();
        assert!(refusal.unwrap().ends_with("3: it is longer than 64 MiB"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_lines_are_opened_or_refused_by_their_number(
            picks in prop::collection::vec(1..LINES.len(), 0..12),
            damage in prop::option::of((any::<prop::sample::Index>(), any::<u8>())),
        ) {
            let lines = [0, 1].iter().chain(&picks).map(|&pick| format!("{}\n", LINES[pick]));
            let mut bytes = lines.collect::<String>().into_bytes();
            if let Some((place, byte)) = damage {
                *place.get_mut(&mut bytes) = byte;
            }
            match read(&bytes[..]) {
                Ok(recording) => {
                    recording.target();
                    for id in recording.cases.keys() {
                        let mut file = tempfile::NamedTempFile::new().unwrap();
                        recording.write_case(id, &mut file).unwrap();
                        super::super::Playback::new(file.path(), &Default::default());
                    }
                }
                Err(why) => {
                    prop_assert!(damage.is_some(), "{why}");
                    prop_assert!(why.contains(": line ") || why.starts_with("has format"), "{why}");
                }
            }
        }
    }
}
