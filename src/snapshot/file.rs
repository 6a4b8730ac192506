//! One insta file: its text, and what recorded it.

use std::path::{Path, PathBuf};

use crate::error::IoContext;
use crate::{Error, Result, files};

const HELD: &str = "other checks of its case failed";

/// What recorded a snapshot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin {
    pub target: String,
    pub debugger: String,
    pub architecture: String,
    pub device: String,
}

impl Origin {
    pub fn is_simulated(&self) -> bool {
        crate::targets::named(&self.target).is_none_or(|backend| backend.is_simulated())
    }
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(
            f,
            "{} ({}, {}; {})",
            self.target, self.architecture, self.device, self.debugger
        )
    }
}

#[derive(Clone, Debug)]
pub(crate) struct SnapshotFile {
    pub case: String,
    pub origin: Origin,
    /// Pending, and not to be accepted in bulk.
    pub is_held: bool,
    pub text: String,
}

pub(crate) fn pending_path(baseline: &Path) -> PathBuf {
    baseline.with_extension("snap.new")
}

impl SnapshotFile {
    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        if !path.exists() {
            return Ok(None);
        }
        let whole = files::read_text(path)?;
        let refuse =
            |line: usize, cause: &str| Error::Setup(format!("{}:{line}: {cause}", path.display()));
        // insta could read such a file as an empty snapshot.
        if let Some(at) = whole
            .lines()
            .position(|line| line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> "))
        {
            return Err(refuse(
                at + 1,
                "this is a conflict marker; resolve the merge, or delete the file and record it again",
            ));
        }
        let header = whole
            .strip_prefix("---\n")
            .and_then(|rest| Some(rest.split_once("\n---")?.0));
        let header = header.ok_or_else(|| {
            refuse(
                1,
                "a snapshot starts with a header between two lines of ---",
            )
        })?;

        // insta reads only files, and takes no byte order mark.
        let copy = tempfile::NamedTempFile::new();
        let copy = copy.and_then(|copy| std::fs::write(&copy, &whole).map(|()| copy));
        let source = copy.as_ref().map_or(path, |copy| copy.path());
        let snapshot = insta::Snapshot::from_file(source)
            .map_err(|error| refuse(2, &format!("the header is broken: {error}")))?;
        let text = snapshot
            .as_text()
            .map(ToString::to_string)
            .ok_or(std::io::ErrorKind::InvalidData)
            .cannot_at("read", path)?;

        let field = |name: &str| {
            let value = header
                .lines()
                .find_map(|line| line.trim_start().strip_prefix(name)?.strip_prefix(": "));
            value
                .map(|value| serde_json::from_str(value).unwrap_or_else(|_| value.to_owned()))
                .unwrap_or_default()
        };
        let origin = Origin {
            target: field("target"),
            debugger: field("debugger"),
            architecture: field("architecture"),
            device: field("device"),
        };
        Ok(Some(Self {
            case: field("case"),
            origin,
            is_held: !field("held").is_empty(),
            text,
        }))
    }

    /// Replaces `path` whole or not at all.
    pub fn write(&self, path: &Path) -> Result<()> {
        let Origin {
            target,
            debugger,
            architecture,
            device,
        } = &self.origin;
        let fields = [
            ("case", &*self.case),
            ("target", target),
            ("debugger", debugger),
            ("architecture", architecture),
            ("device", device),
        ];
        let info = fields
            .into_iter()
            .chain(self.is_held.then_some(("held", HELD)));
        // A JSON string is valid YAML.
        let info: String = info
            .map(|(name, value)| format!("  {name}: {}\n", serde_json::Value::from(value)))
            .collect();
        let source = format!("cases/{}.rs", self.case.replace('-', "_"));
        files::replace(
            path,
            format!(
                "---\nsource: {source}\ninfo:\n{info}---\n{}\n",
                self.text.trim_end()
            ),
        )
    }

    pub fn has_text(&self, text: &str) -> bool {
        self.text.trim_end() == text.trim_end()
    }
}
