//! One insta file. insta parses it, compares its text and lays it out; we add what its header
//! says, and that a file is replaced whole.
//!
//! insta's assertions obey the environment, panic and write in place. So this uses the
//! `Snapshot` that lies under them and under `cargo insta`, which is made only from a file.

use std::borrow::Cow;
use std::path::Path;

use insta::internals::{Content, TextSnapshotContents};
use insta::{Snapshot, TextSnapshotKind};
use serde::Serialize;
use tempfile::NamedTempFile;

use super::origin::{Authority, Origin};
use crate::snapshot::normalize::{RulesVersion, without_address_spaces};
use crate::sys::edit;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::one_line;

const MOST_MEGABYTES: u64 = 64;

/// Why a pending snapshot is not accepted in bulk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Hold {
    CaseFailed,
    Varies,
    KnownWrong,
}

impl Hold {
    /// Also its spelling in a header.
    pub fn reason(self) -> &'static str {
        match self {
            Self::CaseFailed => "other checks of its case failed",
            Self::Varies => "its text varied within one run",
            Self::KnownWrong => "its check is expected to fail",
        }
    }

    fn of_reason(reason: &str) -> Self {
        let known = [Self::Varies, Self::KnownWrong]
            .into_iter()
            .find(|hold| hold.reason() == reason);
        known.unwrap_or(Self::CaseFailed)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SnapshotFile {
    pub origin: Origin,
    pub rules: RulesVersion,
    pub hold: Option<Hold>,
    pub text: String,
}

#[derive(Serialize)]
struct SnapshotHeader<'a> {
    source: String,
    info: SnapshotInfo<'a>,
}

#[derive(Serialize)]
struct SnapshotInfo<'a> {
    case: &'a str,
    target: String,
    debugger: String,
    architecture: String,
    device: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    emulated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    emulator: Option<String>,
    rules: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    held: Option<&'static str>,
}

impl SnapshotFile {
    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let refuse = |line: usize, cause: &str| {
            Error::BadFile(one_line(&format!("{}:{line}: {cause}", path.display())))
        };
        let metadata = path.metadata().cannot_at("read", path)?;
        if !metadata.is_file() || metadata.len() > MOST_MEGABYTES << 20 {
            return Err(refuse(
                1,
                &format!("a snapshot is a plain file of at most {MOST_MEGABYTES} MB"),
            ));
        }
        // insta takes no byte order mark, and reads the next two faults as an empty snapshot.
        let whole = files::read_text(path)?;
        let is_marker = |line: &str| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ");
        if let Some(index) = whole.lines().position(is_marker) {
            let cause = "this is a conflict marker; resolve the merge, or delete the file and record it again";
            return Err(refuse(index + 1, cause));
        }
        if !whole.starts_with("---\n") || !whole.contains("\n---") {
            return Err(refuse(
                1,
                "a snapshot starts with a header between two lines of ---",
            ));
        }

        let copy = scratch_file(&whole).cannot_at("make a temporary copy of", path)?;
        // Its parser panics on some numbers, such as `.inf`.
        let parsed = std::panic::catch_unwind(|| Snapshot::from_file(copy.path()).ok());
        let snapshot = parsed.ok().flatten();
        let file = snapshot.as_ref().and_then(Self::of_snapshot);
        let file = file.ok_or_else(|| {
            refuse(
                2,
                "the header is broken: it is not that of a text snapshot, in YAML",
            )
        })?;
        if file.rules > RulesVersion::CURRENT {
            let cause = "a newer rocgdb-tests recorded this, under rules that this one lacks";
            return Err(refuse(2, cause));
        }
        Ok(Some(file))
    }

    fn of_snapshot(snapshot: &Snapshot) -> Option<Self> {
        let fields = match snapshot.metadata().private_info() {
            Some(Content::Map(fields)) => fields.as_slice(),
            _ => &[],
        };
        let field = |name: &str| {
            let found = fields.iter().find(|(key, _)| key.as_str() == Some(name));
            found.map(|(_, value)| value)
        };
        let text = |name: &str| {
            field(name)
                .and_then(Content::as_str)
                .unwrap_or_default()
                .to_owned()
        };
        let rules = match field("rules") {
            Some(number) => RulesVersion(
                number
                    .as_u64()?
                    .try_into()
                    .ok()
                    .filter(|&number| number > 0)?,
            ),
            None => RulesVersion::FIRST,
        };
        Some(Self {
            origin: Origin {
                target: text("target"),
                debugger: text("debugger"),
                architecture: text("architecture"),
                device: text("device"),
                emulated: field("emulated").map_or(Some(false), Content::as_bool)?,
                emulator: field("emulator").map(|_| text("emulator")),
            },
            rules,
            hold: field("held").map(|_| Hold::of_reason(&text("held"))),
            text: snapshot.as_text()?.to_string(),
        })
    }

    /// Replaces `path` whole or not at all.
    pub fn write(&self, case: &str, path: &Path) -> Result<()> {
        let bytes = self.laid_out(case);
        let bytes = bytes
            .map_err(|error| Error::Setup(format!("cannot write {}: {error}", path.display())))?;
        edit::save(path, &bytes)
    }

    fn laid_out(&self, case: &str) -> std::result::Result<Vec<u8>, Box<dyn std::error::Error>> {
        let header = SnapshotHeader {
            source: format!("cases/{}.rs", case.replace('-', "_")),
            // How insta writes a value of several lines depends on the environment.
            info: SnapshotInfo {
                case,
                target: one_line(&self.origin.target),
                debugger: one_line(&self.origin.debugger),
                architecture: one_line(&self.origin.architecture),
                device: one_line(&self.origin.device),
                emulated: self.origin.emulated,
                emulator: self.origin.emulator.as_deref().map(one_line),
                rules: self.rules.0,
                held: self.hold.map(Hold::reason),
            },
        };
        // JSON is YAML.
        let header = serde_json::to_string_pretty(&header)?;
        let draft = scratch_file(&format!("---\n{header}\n---\n{}", self.text))?;
        Snapshot::from_file(draft.path())?.save(draft.path())?;
        Ok(std::fs::read(draft.path())?)
    }

    /// The two texts as they are compared: `sim` knows no address spaces, so it is held to none,
    /// and what it recorded demands none.
    pub fn comparable<'a>(&'a self, other: &'a Self) -> [Cow<'a, str>; 2] {
        let is_flat = |file: &Self| file.origin.authority() == Authority::Simulator;
        [self, other].map(|file| match is_flat(self) || is_flat(other) {
            true => without_address_spaces(&file.text),
            false => Cow::from(&file.text),
        })
    }

    pub fn agrees_with(&self, other: &Self) -> bool {
        let [own, others] = self.comparable(other);
        same_text(&own, &others)
    }
}

pub(super) fn same_text(one: &str, other: &str) -> bool {
    let contents = |text: &str| TextSnapshotContents::new(text.into(), TextSnapshotKind::File);
    contents(one).matches_latest(&contents(other))
}

fn scratch_file(text: &str) -> std::io::Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    std::fs::write(&file, text)?;
    Ok(file)
}
