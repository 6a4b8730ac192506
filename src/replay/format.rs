//! A run's dialogues as one file, from which it can be replayed. `docs/replay.md` describes it.
//!
//! People keep these files, so a change that an older one would not survive needs a new format
//! number, and a reader for the old one.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use flate2::{Compression, GzBuilder};
use serde::{Deserialize, Serialize};

use crate::machine::target::{
    Compiler, DebuggerTool, Device, DevicePool, Replay, Target, TargetInfo,
};
use crate::results::format::Provenance;
use crate::results::test_id::TestId;
use crate::sys::environment::Environment;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::text::whole_lines;

const FORMAT: u32 = 1;
/// In the output folder.
pub(crate) const RECORDING_FILE: &str = "recording.jsonl.gz";
/// The comment in its gzip header, by which we know the file for ours.
pub(crate) const SIGNATURE: &str = "a recording of rocgdb-tests";
/// The entries of one attempt, in its folder.
pub(crate) const DIALOGUES_FILE: &str = "dialogues.jsonl";
/// The most that a recording may hold once it is unpacked.
const MOST_BYTES: u64 = 1 << 30;

/// One thing that passed between a case and the world. Processes are numbered from 0, in the order
/// in which the case started them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Entry {
    /// The entries up to the next of these are this case's.
    Case(TestId),
    /// The case's variants ran at once, and the numbers of processes start again here.
    Part,
    /// What the machine said when it was asked for a need, a build or GPUs.
    Answer {
        question: Question,
        answer: serde_json::Value,
    },
    Started {
        pid: u32,
        arguments: Vec<String>,
    },
    Sent(usize, String),
    Said(usize, String),
    Printed(usize, String),
    /// What the program had printed when the case looked without waiting.
    Drained(usize, String),
    /// The debugger waited for an answer to a question.
    Waiting(usize),
    /// A wait ran out.
    Silence(usize),
    Terminated(usize),
    Exited(usize, i32),
    Killed(usize, String),
    /// The case said more than is kept.
    Cut,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Question {
    /// By the need's name.
    Need(String),
    /// By the program's sources and flags.
    Build(String),
    Gpus,
    /// Sanitizers' logs and core files, after the debugger with this id or at the case's end.
    #[serde(rename = "aftermath")]
    CrashFiles(Option<u32>),
    /// The rank that a launcher gave the process with this id.
    Rank(u32),
}

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    target: TargetInfo,
    /// RFC 3339.
    started: String,
    compiler: String,
    suite: String,
}

/// A GPU, with nothing that tells which one it is.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RecordedDevice {
    name: String,
    architecture: String,
    features: Vec<String>,
    wave_size: u32,
}

impl RecordedDevice {
    pub fn of(device: &Device) -> Self {
        Self {
            name: device.name.clone(),
            architecture: device.architecture.clone(),
            features: device.features.clone(),
            wave_size: device.wave_size,
        }
    }

    pub fn numbered(self, number: usize) -> Device {
        Device {
            id: number.to_string(),
            lock_name: String::new(),
            name: self.name,
            architecture: self.architecture,
            features: self.features,
            wave_size: self.wave_size,
            host_native_atomics: false,
        }
    }
}

pub(crate) struct Recording {
    path: PathBuf,
    header: Header,
    cases: BTreeMap<TestId, Vec<Entry>>,
    /// What every case was told of needs, so that a changed case can ask for one more.
    needs: BTreeMap<Question, Entry>,
}

/// Joins the cases' own files. The name of the host is left out, since the file is meant to be sent.
pub(crate) fn pack<'a>(
    target: &TargetInfo,
    started: &str,
    made_by: &Provenance,
    cases: impl Iterator<Item = (&'a TestId, PathBuf)>,
    file: &mut dyn Write,
) -> io::Result<()> {
    let mut packed = GzBuilder::new()
        .comment(SIGNATURE)
        .write(file, Compression::default());
    let header = Header {
        format: FORMAT,
        target: target.clone(),
        started: started.into(),
        compiler: made_by.compiler.clone(),
        suite: made_by.suite.clone(),
    };
    writeln!(packed, "{}", serde_json::to_string(&header)?)?;
    for (id, path) in cases {
        // A job that is no case, or that did not run, has none.
        let Ok(entries) = std::fs::read(path) else {
            continue;
        };
        writeln!(
            packed,
            "{}",
            serde_json::to_string(&Entry::Case(id.clone()))?
        )?;
        packed.write_all(whole_lines(&entries))?;
    }
    packed.finish().map(drop)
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
        let damaged = |line: usize, cause: &dyn std::fmt::Display| {
            Error::Setup(format!(
                "{} is damaged, or is no recording: line {line}: {cause}",
                path.display()
            ))
        };
        let mut unpacked = BufReader::new(GzDecoder::new(file).take(MOST_BYTES));
        let mut first = String::new();
        unpacked
            .read_line(&mut first)
            .map_err(|error| damaged(1, &error))?;
        let header: serde_json::Value =
            serde_json::from_str(&first).map_err(|error| damaged(1, &error))?;
        if let Some(format) = header["format"]
            .as_u64()
            .filter(|format| *format != u64::from(FORMAT))
        {
            let path = path.display();
            return Err(Error::Setup(format!(
                "{path} has format {format}, and this release reads up to {FORMAT}"
            )));
        }
        let header = serde_json::from_value(header).map_err(|error| damaged(1, &error))?;

        let mut cases: Vec<(TestId, Vec<Entry>)> = Vec::new();
        let mut needs = BTreeMap::new();
        for (line, number) in (&mut unpacked).lines().zip(2..) {
            let line = line.map_err(|error| damaged(number, &error))?;
            let entry = serde_json::from_str(&line).map_err(|error| damaged(number, &error))?;
            if let Entry::Answer {
                question: question @ Question::Need(_),
                ..
            } = &entry
            {
                needs.insert(question.clone(), entry.clone());
            }
            match (entry, cases.last_mut()) {
                (Entry::Case(id), _) => cases.push((id, Vec::new())),
                (entry, Some((_, entries))) => entries.push(entry),
                (_, None) => return Err(damaged(number, &"this entry belongs to no case")),
            }
        }
        if unpacked.get_ref().limit() == 0 {
            return Err(Error::Setup(format!(
                "{} holds more than 1 GiB",
                path.display()
            )));
        }
        Ok(Self {
            path,
            header,
            cases: cases.into_iter().collect(),
            needs,
        })
    }

    pub fn has(&self, id: &TestId) -> bool {
        self.cases.contains_key(id)
    }

    /// Writes the entries of one case, as a job reads them from its folder.
    pub fn write_case(&self, id: &TestId, file: &mut dyn Write) -> io::Result<()> {
        let own = self.cases.get(id).into_iter().flatten();
        for entry in own.chain(self.needs.values()) {
            writeln!(file, "{}", serde_json::to_string(entry)?)?;
        }
        Ok(())
    }

    /// The target as it was, with no tool that could be run.
    pub fn target(&self) -> Target {
        let Header {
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
            pool: DevicePool::new("", self.first_devices(), PathBuf::new()),
            launcher: None,
            notes: Vec::new(),
            replay: Some(Replay {
                source: format!(
                    "{}, recorded on {date} with suite {suite}",
                    self.path.display()
                ),
                target: target.clone(),
            }),
        }
    }

    /// Those of the first lease that got any. They stand for the machine until a case has its own.
    fn first_devices(&self) -> Vec<Device> {
        let leases = self
            .cases
            .values()
            .flatten()
            .filter_map(|entry| match entry {
                Entry::Answer {
                    question: Question::Gpus,
                    answer,
                } => Vec::<RecordedDevice>::deserialize(&answer["ok"]).ok(),
                _ => None,
            });
        // Among unlike GPUs, a case that asked before its lease was told the header's wave size.
        let stand_in = |device: RecordedDevice| Device {
            wave_size: self.header.target.wave_size,
            ..device.numbered(0)
        };
        leases.flatten().take(1).map(stand_in).collect()
    }
}
