//! Looks at the ranks of a job that hangs, as `rocgdb-tests hang` does.

use std::collections::BTreeMap;

use gdbcases::{Cx, Debugger, Hang, Process, Rank, Required, Result};

pub const RANKS: u32 = 3;

/// One look at each process of a job.
pub struct Look {
    pub hang: Hang,
    /// As the processes themselves say.
    pub rank_of_pid: BTreeMap<u32, u32>,
    /// Still attached to the last process.
    pub gdb: Debugger,
}

/// Attaches to each process in turn. `Rank::sample` sends `info threads`, and then `thread ID` and
/// `backtrace` for each wave. `Hang` compares the backtraces.
pub fn look_at(cx: &Cx, job: &mut Process) -> Result<Look> {
    let mut rank_of_pid = BTreeMap::new();
    for _ in 0..RANKS {
        // A rank prints this once its kernel has said that it waits.
        let line = job.wait_for_line(" waits in process ")?;
        let rank = number_after("rank ", &line)?;
        rank_of_pid.insert(number_after("process ", &line)?, rank);
    }
    let mut samples = Vec::new();
    let mut attached: Option<Debugger> = None;
    for &pid in rank_of_pid.keys() {
        if let Some(mut previous) = attached.take() {
            previous.detach()?;
        }
        let mut gdb = cx.launch_bare().debug()?;
        gdb.attach(pid)?;
        samples.push(Rank::sample(&mut gdb, pid)?);
        attached = Some(gdb);
    }
    Ok(Look {
        hang: Hang::new(samples),
        rank_of_pid,
        gdb: attached.required("a process")?,
    })
}

fn number_after(label: &str, line: &str) -> Result<u32> {
    let (_, rest) = line.rsplit_once(label).unwrap_or_default();
    let word = rest.split_whitespace().next().unwrap_or_default();
    let expected = format!("a number after {label:?} in {line:?}");
    word.parse().ok().required(&expected)
}

impl Look {
    /// How many waves have `function` in their backtrace.
    pub fn waves_in(&self, function: &str) -> usize {
        let groups = self.hang.groups.iter();
        groups
            .filter(|group| group.frames.iter().any(|frame| frame.function == function))
            .map(|group| group.members.len())
            .sum()
    }

    pub fn missing_ranks(&self) -> Vec<u32> {
        let missing = self.hang.missing().into_iter();
        missing
            .map(|process| self.rank_of_pid[&process.pid])
            .collect()
    }

    /// The rank of each process, as the analysis read it from the launcher's variables.
    pub fn launcher_ranks(&self) -> BTreeMap<u32, u32> {
        let processes = self.hang.ranks.iter();
        processes
            .filter_map(|process| Some((process.pid, process.number?)))
            .collect()
    }
}
