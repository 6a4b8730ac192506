//! Works out, from one look at each process, where their waves wait and which process is missing.

pub(crate) mod inspector;
mod meeting;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;

use crate::case::debugger::Debugger;
use crate::gdb::model::{Frame, WaveId};
use crate::gdb::session::Session;
use crate::replay::Question;
use crate::sys::error::Result;
use crate::sys::text::{count, one_line, re};

const RANK_VARIABLES: [&str; 4] = [
    "OMPI_COMM_WORLD_RANK=",
    "PMIX_RANK=",
    "PMI_RANK=",
    "SLURM_PROCID=",
];

/// One process, and the backtrace of each of its waves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rank {
    /// Its process id.
    pub pid: u32,
    /// The rank that its launcher gave it, if its environment says.
    pub number: Option<u32>,
    /// Its waves, each with its frames, innermost first.
    pub waves: Vec<(WaveId, Vec<Frame>)>,
    /// False under upstream GDB, which shows a wave's innermost function alone.
    has_callers: bool,
}

/// Waves that have the same backtrace, but for addresses, arguments and the innermost line.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WaveGroup {
    /// The frames of the first of them.
    pub frames: Vec<Frame>,
    /// Each wave, with the id of its process.
    pub members: Vec<(u32, WaveId)>,
}

/// The waves of several processes, grouped by backtrace. It is one sample: it shows where they
/// are, not that they will stay there.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Hang {
    /// The processes.
    pub ranks: Vec<Rank>,
    /// The group that spans the most processes comes first.
    pub groups: Vec<WaveGroup>,
}

impl Rank {
    /// Reads the waves of process `pid`, to which `debugger` is attached. It changes nothing.
    #[track_caller]
    pub fn sample(debugger: &mut Debugger, pid: u32) -> Result<Self> {
        let waves = Self::read_waves(&mut debugger.begin())?;
        let number = debugger
            .context()
            .replay_log
            .answer(Question::Rank(pid), || Ok(Self::number_of(pid)))?;
        Ok(Self {
            pid,
            number,
            waves,
            has_callers: !debugger.context().facts().upstream_gdb,
        })
    }

    pub(crate) fn read_waves(session: &mut Session) -> Result<Vec<(WaveId, Vec<Frame>)>> {
        let dialect = session.dialect();
        let mut waves = Vec::new();
        for thread in dialect.waves(session)? {
            dialect.select_thread(session, thread.id)?;
            let frames = waiting_frames(dialect.backtrace(session)?, dialect.toolkit_headers());
            waves.push((thread.wave.unwrap_or_default(), frames));
        }
        Ok(waves)
    }

    pub(crate) fn number_of(pid: u32) -> Option<u32> {
        let environment = std::fs::read(format!("/proc/{pid}/environ")).ok()?;
        String::from_utf8_lossy(&environment)
            .split('\0')
            .find_map(|variable| {
                RANK_VARIABLES
                    .iter()
                    .find_map(|name| variable.strip_prefix(name)?.parse().ok())
            })
    }
}

/// A spinning wave passes in and out of the toolkit's own small functions, so they are left out.
fn waiting_frames(mut frames: Vec<Frame>, toolkit_headers: &[&str]) -> Vec<Frame> {
    for frame in frames.iter_mut().filter(|frame| frame.file.is_none()) {
        frame.function = name_in_symbol(&frame.function).into();
    }
    let is_toolkits = |frame: &&Frame| {
        let file = frame.file.as_deref().unwrap_or_default();
        let is_in_header = toolkit_headers.iter().any(|folder| file.contains(folder));
        let is_built_in = is_in_header || frame.function.starts_with("__");
        is_built_in && !frame.function.starts_with("__syncthreads")
    };
    let inner = frames.iter().take_while(is_toolkits).count();
    frames.split_off(inner.min(frames.len() - 1))
}

/// Without debug information a frame has its whole symbol, such as `void wait<long>(long*) const`.
fn name_in_symbol(symbol: &str) -> &str {
    let parts =
        re!(r"^(?:[\w:*& ]+ )?((?:\(anonymous namespace\)::|[\w:])+(?:<.*>[\w:]*)??)\(.*\)");
    match parts.captures(symbol).and_then(|found| found.get(1)) {
        Some(name) if !name.as_str().ends_with("operator") => name.as_str(),
        _ => symbol,
    }
}

impl WaveGroup {
    /// The outermost call of rocSHMEM's interface, else the innermost function.
    pub(crate) fn wait_function(&self) -> &str {
        for frame in self.frames.iter().rev() {
            let name = meeting::without_rocshmem_namespace(&frame.function);
            if name.starts_with("rocshmem_") {
                return name;
            }
        }
        self.frames.first().map_or("??", |frame| &frame.function)
    }

    fn pids(&self) -> BTreeSet<u32> {
        self.members.iter().map(|(pid, _)| *pid).collect()
    }

    fn hint(&self) -> Option<&'static str> {
        let rules = [
            ("wait_until", "it waits for another rank to write"),
            ("poll_cq", "it polls the network card for a completion"),
            ("quiet", "it waits for its own transfers to complete"),
            ("spin_lock", "it waits for a queue's lock"),
        ];
        let hint = |frame: &Frame| rules.iter().find(|(word, _)| frame.function.contains(word));
        self.frames.iter().find_map(hint).map(|(_, hint)| *hint)
    }
}

impl Hang {
    /// Groups the waves of `ranks`.
    pub fn new(ranks: Vec<Rank>) -> Self {
        fn shape(frames: &[Frame]) -> impl Iterator<Item = (&str, Option<u32>)> {
            frames
                .iter()
                .enumerate()
                .map(|(level, frame)| (frame.function.as_str(), frame.line.filter(|_| level > 0)))
        }
        let mut groups: Vec<WaveGroup> = Vec::new();
        for rank in &ranks {
            for (wave, frames) in &rank.waves {
                match groups
                    .iter_mut()
                    .find(|group| shape(&group.frames).eq(shape(frames)))
                {
                    Some(group) => group.members.push((rank.pid, *wave)),
                    None => groups.push(WaveGroup {
                        frames: frames.clone(),
                        members: vec![(rank.pid, *wave)],
                    }),
                }
            }
        }
        groups.sort_by_key(|group| std::cmp::Reverse((group.pids().len(), group.members.len())));
        Self { ranks, groups }
    }

    /// The processes that have no wave in a call that most processes are in, on whichever line
    /// they wait within it. It is empty when there is no such majority, or the debugger cannot
    /// unwind a wave.
    pub fn missing(&self) -> Vec<&Rank> {
        let Some(meeting) = self.meeting() else {
            return Vec::new();
        };
        let is_missing = |rank: &&Rank| !meeting.pids.contains(&rank.pid);
        self.ranks.iter().filter(is_missing).collect()
    }

    /// Whether every wave's callers are known. The process that skipped a barrier may wait in the same
    /// function as the others, so without them nothing can be concluded.
    fn has_callers(&self) -> bool {
        self.ranks.iter().all(|rank| rank.has_callers)
    }

    fn meeting(&self) -> Option<meeting::MeetingPoint<'_>> {
        meeting::find(&self.ranks).filter(|_| self.has_callers())
    }

    fn name(&self, pid: u32) -> String {
        match self
            .ranks
            .iter()
            .find(|rank| rank.pid == pid)
            .and_then(|rank| rank.number)
        {
            Some(number) => format!("rank {number} (process {pid})"),
            None => format!("process {pid}"),
        }
    }
}

impl fmt::Display for Hang {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (group, number) in self.groups.iter().zip(1..) {
            let waves = count(group.members.len(), "wave");
            writeln!(
                f,
                "Group {number}: {waves} in {}",
                one_line(group.wait_function())
            )?;
            for members in group.members.chunk_by(|a, b| a.0 == b.0) {
                let place = |(_, wave): &(u32, WaveId)| match (wave.group, wave.index) {
                    (Some([x, y, z]), Some(index)) => format!(" ({x},{y},{z})/{index}"),
                    _ => " (?,?,?)/?".into(),
                };
                writeln!(
                    f,
                    "  {}:{}",
                    self.name(members[0].0),
                    members.iter().map(place).collect::<String>()
                )?;
            }
            for (level, frame) in group.frames.iter().enumerate() {
                let place = frame
                    .file
                    .as_ref()
                    .zip(frame.line)
                    .map(|(file, line)| format!(" at {file}:{line}"));
                writeln!(
                    f,
                    "  #{level} {}",
                    one_line(&format!("{}{}", frame.function, place.unwrap_or_default()))
                )?;
            }
            if let Some(hint) = group.hint() {
                writeln!(f, "  Hint: {hint}.")?;
            }
        }
        for rank in self.ranks.iter().filter(|rank| rank.waves.is_empty()) {
            writeln!(f, "No waves: {}", self.name(rank.pid))?;
        }
        let missing: Vec<String> = self
            .missing()
            .iter()
            .map(|rank| self.name(rank.pid))
            .collect();
        match self.meeting() {
            Some(meeting) => writeln!(
                f,
                "Missing from {}: {}",
                one_line(meeting.function),
                missing.join(", ")
            ),
            None if self.has_callers() => writeln!(f, "No process stands out."),
            None => writeln!(
                f,
                "This debugger cannot unwind a wave, so it cannot tell which process is missing; use ROCgdb."
            ),
        }
    }
}
