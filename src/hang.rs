//! Works out, from one look at each process, where their waves wait and which process is missing.

use std::collections::BTreeSet;
use std::fmt;

use crate::model::{Frame, WaveId};
use crate::text::{count, one_line};
use crate::{Debugger, Result};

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
        let mut waves = Vec::new();
        for thread in debugger.waves()? {
            debugger.select_thread(thread.id)?;
            let mut frames = debugger.backtrace()?;
            // A spinning wave passes in and out of HIP's own small functions.
            let inside_hip = frames.iter().take_while(|frame| is_hips_own(frame)).count();
            frames.drain(..inside_hip.min(frames.len() - 1));
            waves.push((thread.wave.unwrap_or_default(), frames));
        }
        let environment = std::fs::read(format!("/proc/{pid}/environ")).unwrap_or_default();
        let number = String::from_utf8_lossy(&environment)
            .split('\0')
            .find_map(|variable| {
                RANK_VARIABLES
                    .iter()
                    .find_map(|name| variable.strip_prefix(name)?.parse().ok())
            });
        Ok(Self { pid, number, waves })
    }
}

fn is_hips_own(frame: &Frame) -> bool {
    let in_headers = |file: &str| {
        ["/include/hip", "/include/crt/", "/include/cuda"]
            .iter()
            .any(|folder| file.contains(folder))
    };
    let is_built_in =
        frame.function.starts_with("__") || frame.file.as_deref().is_none_or(in_headers);
    is_built_in && !frame.function.starts_with("__syncthreads")
}

impl WaveGroup {
    /// The outermost call of rocSHMEM's interface, else the innermost function.
    pub fn wait_function(&self) -> &str {
        let functions = || self.frames.iter().map(|frame| frame.function.as_str());
        let mut names =
            functions().map(|function| function.strip_prefix("rocshmem::").unwrap_or(function));
        names
            .rfind(|name| name.starts_with("rocshmem_"))
            .or(functions().next())
            .unwrap_or("??")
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

    /// The processes that have no wave where most processes have one. It is empty when there is
    /// no such majority.
    pub fn missing(&self) -> Vec<&Rank> {
        let Some(most) = self.groups.first().map(WaveGroup::pids) else {
            return Vec::new();
        };
        let is_rival = |group: &WaveGroup| group.pids().len() == most.len() && group.pids() != most;
        let is_clear = !self.groups.iter().any(is_rival);
        self.ranks
            .iter()
            .filter(|rank| is_clear && !most.contains(&rank.pid))
            .collect()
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
            group
                .hint()
                .map_or(Ok(()), |hint| writeln!(f, "  Hint: {hint}."))?;
        }
        for rank in self.ranks.iter().filter(|rank| rank.waves.is_empty()) {
            writeln!(f, "No waves: {}", self.name(rank.pid))?;
        }
        let missing: Vec<String> = self
            .missing()
            .iter()
            .map(|rank| self.name(rank.pid))
            .collect();
        match self.groups.first().filter(|_| !missing.is_empty()) {
            Some(most) => writeln!(
                f,
                "Missing from {}: {}",
                one_line(most.wait_function()),
                missing.join(", ")
            ),
            None => writeln!(f, "No process stands out."),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rank(pid: u32, backtrace: &str) -> Rank {
        let waves = crate::parse::backtrace(backtrace).map(|frames| (WaveId::default(), frames));
        Rank {
            pid,
            number: None,
            waves: waves.into_iter().collect(),
        }
    }

    #[test]
    fn the_wait_is_named_by_rocshmems_entry_point() {
        let waiting = |line| {
            format!(
                "#0  rocshmem::Context::wait_until<long> (v={line}) at c.hpp:{line}\n\
             #1  rocshmem::rocshmem_ctx_barrier_all_wg () at g.cpp:7\n#2  rocshmem::rocshmem_barrier_all_wg () at g.cpp:9\n#3  k () at k.cpp:5\n"
            )
        };
        let hang = Hang::new(vec![
            rank(1, &waiting(3)),
            rank(2, ""),
            rank(3, &waiting(4)),
        ]);
        assert_eq!(hang.groups.len(), 1);
        assert!(
            hang.to_string().ends_with(
                "No waves: process 2\nMissing from rocshmem_barrier_all_wg: process 2\n"
            )
        );
        assert!(
            hang.to_string()
                .contains("Hint: it waits for another rank to write.")
        );
    }

    #[test]
    fn a_tie_blames_nobody() {
        let hang = Hang::new(vec![
            rank(1, "#0  a () at k.cpp:1\n"),
            rank(2, "#0  b () at k.cpp:2\n"),
        ]);
        assert!(hang.missing().is_empty());
    }
}
