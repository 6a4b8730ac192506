//! Readers of ROCgdb's output. A row that they cannot read is an error, never left out.

use crate::gdb::model::{Agent, Dispatch, Focus, Lane, LaneId, LaneState, Queue, Thread, WaveId};
use crate::gdb::parse::{self, Row, Switch, dim3, frame, table, thread_id, unwrapped_lines};
use crate::sys::error::{Error, Result};
use crate::sys::text::re;

/// `A:Q:D:W`, and `(GROUP)` or `(CLUSTER)/(GROUP)`. Unknown parts are `?`.
fn wave_in(numbers: &str, place: &str) -> WaveId {
    let mut numbers = numbers.split(':');
    let mut next = || numbers.next().and_then(|number| number.parse::<u64>().ok());
    let mut small = || next().and_then(|number| u32::try_from(number).ok());
    let agent = small();
    let queue = small();
    let dispatch = small();
    let (cluster, group) = place
        .split_once('/')
        .map_or((None, place), |(cluster, group)| (dim3(cluster), group));
    WaveId {
        agent,
        queue,
        dispatch,
        number: next(),
        cluster,
        group: dim3(group),
        index: None,
    }
}

pub(crate) fn wave_id(text: &str) -> Option<WaveId> {
    let found =
        re!(r"AMDGPU (?:Wave|Thread) ([\d?:]+) (\([\d?,()/]+\))/([\d?]+)").captures(text)?;
    Some(WaveId {
        index: found[3].parse().ok(),
        ..wave_in(&found[1], &found[2])
    })
}

pub(crate) fn lane_id(text: &str) -> Option<LaneId> {
    let found = re!(r"AMDGPU Lane ([\d?:]+)/(\d+) (\([\d?,()/]+\))(\[[\d?,]+\])").captures(text)?;
    Some(LaneId {
        wave: wave_in(&found[1], &found[3]),
        index: found[2].parse().ok()?,
        work_item: dim3(&found[4]),
    })
}

pub(crate) fn switch(line: &str) -> Option<Switch> {
    let rest = line.strip_prefix("[Switching to ")?;
    let thread = rest
        .strip_prefix("thread ")
        .and_then(|rest| thread_id(rest.split([',', ' ']).next()?));
    Some(Switch {
        thread,
        lane: lane_id(rest),
    })
}

pub(crate) fn threads(text: &str) -> Result<Vec<Thread>> {
    parse::threads(text, wave_id)
}

pub(crate) fn lanes(text: &str) -> Result<Vec<Lane>> {
    table(text, &["Id", "State", "Target Id", "Frame"], |row| {
        let state = match row.cell("State") {
            "A" => LaneState::Active,
            "I" => LaneState::Inactive,
            "U" => LaneState::Unused,
            "R" => LaneState::Running,
            _ => return None,
        };
        Some(Lane {
            index: row.cell("Id").parse().ok()?,
            current: row.starred,
            state,
            id: lane_id(row.cell("Target Id"))?,
            frame: frame(row.cell("Frame")),
            frame_text: row.cell("Frame").into(),
        })
    })
}

pub(crate) fn agents(text: &str) -> Result<Vec<Agent>> {
    let titles = [
        "Id",
        "State",
        "Target Id",
        "Architecture",
        "Device Name",
        "Cores",
        "Threads",
        "Location",
    ];
    table(text, &titles, |row| {
        let (inferior, id) = id_of(row)?;
        Some(Agent {
            id,
            inferior,
            current: row.starred,
            debuggable: row.cell("State") == "A",
            architecture: row.cell("Architecture").into(),
            name: row.cell("Device Name").into(),
            location: row.cell("Location").into(),
        })
    })
}

/// With several inferiors an id reads `INFERIOR.NUMBER`, as a thread's does.
fn id_of(row: &Row) -> Option<(Option<u32>, u32)> {
    let id = thread_id(row.cell("Id"))?;
    Some((id.inferior, id.number))
}

/// The first number in `AMDGPU Queue 1:2 (QID 0)`.
fn agent_of(row: &Row) -> Option<u32> {
    row.cell("Target Id").split([' ', ':']).nth(2)?.parse().ok()
}

pub(crate) fn queues(text: &str) -> Result<Vec<Queue>> {
    table(
        text,
        &[
            "Id",
            "Target Id",
            "Type",
            "Read",
            "Write",
            "Size",
            "Address",
        ],
        |row| {
            let (inferior, id) = id_of(row)?;
            Some(Queue {
                id,
                inferior,
                current: row.starred,
                agent: agent_of(row)?,
                kind: row.cell("Type").into(),
                read: row.cell("Read").parse().ok(),
                write: row.cell("Write").parse().ok(),
                size: row.cell("Size").parse().ok()?,
            })
        },
    )
}

pub(crate) fn dispatches(text: &str) -> Result<Vec<Dispatch>> {
    let usual = [
        "Id",
        "Target Id",
        "Grid",
        "Cluster",
        "Workgroup",
        "Fence",
        "Kernel Function",
    ];
    let full = [
        "Address Spaces",
        "Kernel Descriptor",
        "Kernel Args",
        "Completion Signal",
    ];
    table(text, &[&usual[..], &full].concat(), |row| {
        let (inferior, id) = id_of(row)?;
        Some(Dispatch {
            id,
            inferior,
            current: row.starred,
            agent: agent_of(row)?,
            grid: dim3(row.cell("Grid"))?,
            workgroup: dim3(row.cell("Workgroup"))?,
            kernel: row.cell("Kernel Function").into(),
            cells: row.cells.clone(),
        })
    })
}

/// From the reply to `thread`, `thread T`, `lane` or `lane N`.
pub(crate) fn focus(text: &str) -> Result<Focus> {
    let selected = re!(
        r"(?m)^\[(?:Switching to thread|Current thread is|Current lane is \d+, thread) ([\d.]+).*"
    );
    let found = selected.captures(text).and_then(|found| {
        Some(Focus {
            thread: thread_id(&found[1])?,
            lane: lane_id(&found[0]),
            inactive: text.contains("warning: Current lane is inactive."),
            frame: unwrapped_lines(text)
                .iter()
                .filter(|(line, _)| line.starts_with('#'))
                .find_map(|(line, _)| frame(line)),
        })
    });
    found.ok_or_else(|| Error::unexpected("a selected thread", text))
}

/// The `Lane L (ID):` sections of `lane apply`, each with the command's output.
pub(crate) fn lane_sections(text: &str) -> Result<Vec<(LaneId, String)>> {
    let mut sections: Vec<(LaneId, String)> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty()) {
        let heading = line
            .strip_prefix("Lane ")
            .and_then(|rest| rest.strip_suffix("):")?.split_once(" ("));
        match (heading, sections.last_mut()) {
            (Some((number, id)), _) => {
                let id = lane_id(id).filter(|id| number.parse() == Ok(id.index));
                sections.push((
                    id.ok_or_else(|| Error::unexpected("a lane's heading", line))?,
                    String::new(),
                ));
            }
            (None, Some((_, output))) => output.extend([line, "\n"]),
            (None, None) => return Err(Error::unexpected("a section for each lane", text)),
        }
    }
    Ok(sections)
}
