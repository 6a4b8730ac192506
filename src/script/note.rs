//! What a `#>` line says about the command above it.

use std::fmt;
use std::str::FromStr;

use crate::gdb::model::{Dim3, StopReason};
use crate::sys::system::Exit;
use crate::sys::text::re;

/// A work-item, named so that it is the same one at every wave size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct GridItem {
    pub group: Dim3,
    /// Counted through the waves of the group.
    pub index: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum StepNote {
    /// Only a wave may hit the breakpoint.
    OnGpu,
    /// Only the wave that has this work-item stops at the breakpoint.
    InWaveOf(GridItem),
    /// The stop is on the line that has this marker.
    At(String),
    /// The stop is a signal or an exit.
    Because(StopReason),
    Returned(String),
    /// The values that a watchpoint reports.
    Old(String),
    New(String),
    /// What `print` prints.
    Value(i64),
    Snapshot,
    SnapshotByWaveSize,
    /// The command prints nothing.
    Quiet,
    Unchecked,
}

const NOTES: &str = "on gpu, in wave of (X,Y,Z) item N, at {MARKER}, signal NAME, exit CODE, \
                     killed NAME, returned VALUE, old VALUE, new VALUE, value INTEGER, snapshot, \
                     snapshot by wave size, quiet and unchecked";

impl FromStr for StepNote {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        let rest = rest.trim();
        let words = Vec::from_iter(rest.split_whitespace()).join(" ");
        let no_integer = |_| format!("`{word}` takes an integer, and `{rest}` is none");
        let exited = |exit| Self::Because(StopReason::Exited(exit));
        Ok(match (word, words.as_str()) {
            ("on", "gpu") => Self::OnGpu,
            ("in", item) if item.starts_with("wave of ") => {
                Self::InWaveOf(item["wave of ".len()..].parse()?)
            }
            ("at", _) => Self::At(marker_in(rest).ok_or("write a marker in braces")?.into()),
            ("signal", name) if name.starts_with("SIG") => {
                Self::Because(StopReason::Signal(name.into()))
            }
            ("killed", name) if name.starts_with("SIG") => exited(Exit::Signal(name.into())),
            ("exit", code) => exited(Exit::Code(code.parse().map_err(no_integer)?)),
            ("value", value) => Self::Value(value.parse().map_err(no_integer)?),
            ("returned", _) if !rest.is_empty() => Self::Returned(rest.into()),
            ("old", _) if !rest.is_empty() => Self::Old(rest.into()),
            ("new", _) if !rest.is_empty() => Self::New(rest.into()),
            ("snapshot", "") => Self::Snapshot,
            ("snapshot", "by wave size") => Self::SnapshotByWaveSize,
            ("quiet", "") => Self::Quiet,
            ("unchecked", "") => Self::Unchecked,
            _ => {
                return Err(format!(
                    "`{text}` is no note on a command; there are {NOTES}"
                ));
            }
        })
    }
}

impl fmt::Display for StepNote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OnGpu => write!(f, "on gpu"),
            Self::InWaveOf(item) => write!(f, "in wave of {item}"),
            Self::At(marker) => write!(f, "at {{{marker}}}"),
            Self::Because(StopReason::Signal(name)) => write!(f, "signal {name}"),
            Self::Because(StopReason::Exited(Exit::Code(code))) => write!(f, "exit {code}"),
            Self::Because(StopReason::Exited(Exit::Signal(name))) => write!(f, "killed {name}"),
            Self::Returned(value) => write!(f, "returned {value}"),
            Self::Old(value) => write!(f, "old {value}"),
            Self::New(value) => write!(f, "new {value}"),
            Self::Value(value) => write!(f, "value {value}"),
            Self::Because(_) | Self::Snapshot => write!(f, "snapshot"),
            Self::SnapshotByWaveSize => write!(f, "snapshot by wave size"),
            Self::Quiet => write!(f, "quiet"),
            Self::Unchecked => write!(f, "unchecked"),
        }
    }
}

/// The marker that `{MARKER}` names.
pub(super) fn marker_in(text: &str) -> Option<&str> {
    Some(text.strip_prefix('{')?.strip_suffix('}')?.trim())
}

impl FromStr for GridItem {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let found = re!(r"^\( *(\d+), *(\d+), *(\d+) *\) +item +(\d+)$").captures(text)?;
            let [x, y, z, index] = found.extract().1.map(|number| number.parse().ok());
            Some(Self {
                group: [x?, y?, z?],
                index: index?,
            })
        };
        read().ok_or_else(|| format!("`{text}` is no work-item; write one as `(2,0,0) item 70`"))
    }
}

impl fmt::Display for GridItem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [x, y, z] = self.group;
        write!(f, "({x},{y},{z}) item {}", self.index)
    }
}
