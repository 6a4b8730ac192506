//! Threads, waves and lanes.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use super::Frame;

/// Coordinates or sizes along X, Y and Z.
pub type Dim3 = [u32; 3];

/// The debugger's number for a thread or a wave. It varies from run to run.
#[derive(Clone, Copy, Debug)]
pub struct ThreadId {
    /// Absent while there is one inferior. The id still names the same thread once there are more.
    pub(crate) inferior: Option<u32>,
    pub(crate) number: u32,
}

impl PartialEq for ThreadId {
    fn eq(&self, other: &ThreadId) -> bool {
        self.key() == other.key()
    }
}

impl Eq for ThreadId {}

impl PartialOrd for ThreadId {
    fn partial_cmp(&self, other: &ThreadId) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for ThreadId {
    fn cmp(&self, other: &ThreadId) -> Ordering {
        self.key().cmp(&other.key())
    }
}

impl Hash for ThreadId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl ThreadId {
    /// The number of the inferior that owns the thread.
    pub fn inferior(&self) -> u32 {
        self.inferior.unwrap_or(1)
    }

    /// With its inferior, so that it names this thread whichever inferior is selected.
    pub(crate) fn qualified(&self) -> String {
        format!("{}.{}", self.inferior(), self.number)
    }

    fn key(&self) -> (u32, u32) {
        (self.inferior(), self.number)
    }
}

impl fmt::Display for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.inferior {
            Some(inferior) => write!(f, "{inferior}.{}", self.number),
            None => write!(f, "{}", self.number),
        }
    }
}

/// Which wave. A part is `None` where the debugger prints `?`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct WaveId {
    /// The agent's number.
    pub agent: Option<u32>,
    /// The queue's number.
    pub queue: Option<u32>,
    /// The dispatch's number.
    pub dispatch: Option<u32>,
    /// The wave's own number, which says nothing of its place in the grid.
    pub number: Option<u64>,
    /// The cluster, in a dispatch that has them.
    pub cluster: Option<Dim3>,
    /// The work-group.
    pub group: Option<Dim3>,
    /// The wave's index in its work-group. ROCgdb's lane ids leave it out.
    pub index: Option<u32>,
}

/// Which lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LaneId {
    /// Its wave.
    pub wave: WaveId,
    /// Its index in the wave.
    pub index: u32,
    /// Its work-item's place in the work-group.
    pub work_item: Option<Dim3>,
}

/// A host thread or a wave.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Thread {
    /// What selects it.
    pub id: ThreadId,
    /// Whether it is selected.
    pub current: bool,
    /// `None` for a host thread.
    pub wave: Option<WaveId>,
    /// The name in quotes.
    pub name: Option<String>,
    /// `None` while it runs.
    pub frame: Option<Frame>,
}

impl Thread {
    /// Whether it is a wave, rather than a host thread.
    pub fn is_wave(&self) -> bool {
        self.wave.is_some()
    }

    /// Whether the table shows it as `(running)`.
    pub fn is_running(&self) -> bool {
        self.frame.is_none()
    }

    /// The number of a wave's GPU, where the debugger knows it.
    pub fn agent(&self) -> Option<u32> {
        self.wave?.agent
    }

    /// A wave's work-group, where the debugger knows it.
    pub fn group(&self) -> Option<Dim3> {
        self.wave?.group
    }

    /// A wave's index in its work-group, where the debugger knows it.
    pub fn index(&self) -> Option<u32> {
        self.wave?.index
    }

    /// The source line of the frame, unless the thread runs.
    pub fn line(&self) -> Option<u32> {
        self.frame.as_ref()?.line
    }

    /// The function of the frame, or an empty string while the thread runs.
    pub fn function(&self) -> &str {
        self.frame.as_ref().map_or("", |frame| &frame.function)
    }
}

/// What a lane is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LaneState {
    /// It executes the wave's next instruction.
    Active,
    /// It has a work-item, but is masked off.
    Inactive,
    /// It lies past the end of a partial wave.
    Unused,
    /// It has a work-item, and the wave is running.
    Running,
}

impl LaneState {
    /// As the `State` column has it.
    pub(crate) fn letter(self) -> char {
        match self {
            Self::Active => 'A',
            Self::Inactive => 'I',
            Self::Unused => 'U',
            Self::Running => 'R',
        }
    }
}

/// Which lanes of a wave a verb takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LaneFilter {
    /// Those that have a work-item.
    Used,
    /// Unused ones too.
    All,
    /// Those that are executing.
    Active,
    /// Those that have a work-item, but are masked off.
    Inactive,
}

/// A row of the lane table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Lane {
    /// The row's own number.
    pub index: u32,
    /// Whether it is selected.
    pub current: bool,
    /// What it is doing.
    pub state: LaneState,
    /// Its target id.
    pub id: LaneId,
    /// Its innermost frame, if it is active.
    pub frame: Option<Frame>,
    /// The last column as printed, such as `(inactive)`.
    pub frame_text: String,
}

impl Lane {
    /// Its frame's [`call`](Frame::call), or an empty string if it is not active.
    pub fn call(&self) -> String {
        self.frame.as_ref().map(Frame::call).unwrap_or_default()
    }
}

/// The selected thread and lane.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Focus {
    /// The thread or wave.
    pub thread: ThreadId,
    /// `None` on a host thread.
    pub lane: Option<LaneId>,
    /// Whether the debugger warned that the lane is inactive.
    pub inactive: bool,
    /// The frame, if the debugger printed one.
    pub frame: Option<Frame>,
}
