//! Readers of ROCgdb's output. A row that they cannot read is an error, never left out.

use super::words::*;
use crate::gdb::model::{Agent, Dispatch, Focus, Lane, LaneId, LaneState, Queue, Thread, WaveId};
use crate::gdb::parse::{
    self, Row, Switch, dim3, frame, table, thread_id, unreadable, unwrapped_lines,
};
use crate::sys::error::Result;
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

/// From `AMDGPU Wave 1:2:3:4 (0,0,0)/1`, whatever its words.
pub(crate) fn wave_id(text: &str) -> Option<WaveId> {
    let found = re!(r" ([\d?]+:[\d?:]+) (\([\d?,()/]+\))/([\d?]+)").captures(text)?;
    Some(WaveId {
        index: found[3].parse().ok(),
        ..wave_in(&found[1], &found[2])
    })
}

/// From `AMDGPU Lane 1:2:3:4/5 (0,0,0)[5,0,0]`, whatever its words.
pub(crate) fn lane_id(text: &str) -> Option<LaneId> {
    let found = re!(r" ([\d?]+:[\d?:]+)/(\d+) (\([\d?,()/]+\))(\[[\d?,]+\])").captures(text)?;
    Some(LaneId {
        wave: wave_in(&found[1], &found[3]),
        index: found[2].parse().ok()?,
        work_item: dim3(&found[4]),
    })
}

pub(crate) fn switch(line: &str) -> Option<Switch> {
    let rest = SWITCHING.strip_from(line)?;
    let thread = TO_THREAD
        .strip_from(rest)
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
    table(text, &[ID, STATE, TARGET_ID, FRAME], FILE, |row| {
        let state = match row.cell(STATE) {
            state if ACTIVE.is(state) => LaneState::Active,
            state if INACTIVE.is(state) => LaneState::Inactive,
            state if UNUSED.is(state) => LaneState::Unused,
            state if RUNNING.is(state) => LaneState::Running,
            _ => return None,
        };
        Some(Lane {
            index: row.cell(ID).parse().ok()?,
            current: row.starred,
            state,
            id: lane_id(row.cell(TARGET_ID))?,
            frame: frame(row.cell(FRAME)),
            frame_text: row.cell(FRAME).into(),
        })
    })
}

pub(crate) fn agents(text: &str) -> Result<Vec<Agent>> {
    let titles = [
        ID,
        STATE,
        TARGET_ID,
        ARCHITECTURE,
        DEVICE_NAME,
        CORES,
        THREADS,
        LOCATION,
    ];
    table(text, &titles, FILE, |row| {
        let (inferior, id) = id_of(row)?;
        Some(Agent {
            id,
            inferior,
            current: row.starred,
            debuggable: ACTIVE.is(row.cell(STATE)),
            architecture: row.cell(ARCHITECTURE).into(),
            name: row.cell(DEVICE_NAME).into(),
            location: row.cell(LOCATION).into(),
        })
    })
}

/// With several inferiors an id reads `INFERIOR.NUMBER`, as a thread's does.
fn id_of(row: &Row) -> Option<(Option<u32>, u32)> {
    let id = thread_id(row.cell(ID))?;
    Some((id.inferior, id.number))
}

/// The first number in `AMDGPU Queue 1:2 (QID 0)`.
fn agent_of(row: &Row) -> Option<u32> {
    re!(r"\d+").find(row.cell(TARGET_ID))?.as_str().parse().ok()
}

pub(crate) fn queues(text: &str) -> Result<Vec<Queue>> {
    table(
        text,
        &[ID, TARGET_ID, TYPE, READ, WRITE, SIZE, ADDRESS],
        FILE,
        |row| {
            let (inferior, id) = id_of(row)?;
            Some(Queue {
                id,
                inferior,
                current: row.starred,
                agent: agent_of(row)?,
                kind: row.cell(TYPE).into(),
                read: row.cell(READ).parse().ok(),
                write: row.cell(WRITE).parse().ok(),
                size: row.cell(SIZE).parse().ok()?,
            })
        },
    )
}

pub(crate) fn dispatches(text: &str) -> Result<Vec<Dispatch>> {
    let titles = [
        ID,
        TARGET_ID,
        GRID,
        CLUSTER,
        WORKGROUP,
        FENCE,
        ADDRESS_SPACES,
        KERNEL_DESCRIPTOR,
        KERNEL_ARGS,
        COMPLETION_SIGNAL,
        KERNEL_FUNCTION,
    ];
    table(text, &titles, FILE, |row| {
        let (inferior, id) = id_of(row)?;
        Some(Dispatch {
            id,
            inferior,
            current: row.starred,
            agent: agent_of(row)?,
            grid: dim3(row.cell(GRID))?,
            workgroup: dim3(row.cell(WORKGROUP))?,
            kernel: row.cell(KERNEL_FUNCTION).into(),
            cells: row.cells.clone(),
        })
    })
}

/// From the reply to `thread`, `thread T`, `lane` or `lane N`.
pub(crate) fn focus(text: &str) -> Result<Focus> {
    let selected = re!(format!(
        r"(?m)^(?:{SWITCHING}{TO_THREAD}|{CURRENT}.*?{THREAD_IS})([\d.]+).*"
    ));
    let found = selected.captures(text).and_then(|found| {
        Some(Focus {
            thread: thread_id(&found[1])?,
            lane: lane_id(&found[0]),
            inactive: LANE_IS_INACTIVE.is_in(text),
            frame: unwrapped_lines(text)
                .iter()
                .filter(|(line, _)| line.starts_with('#'))
                .find_map(|(line, _)| frame(line)),
        })
    });
    found.ok_or_else(|| unreadable("a selected thread", FILE, text))
}

/// The `Lane L (ID):` sections of `lane apply`, each with the command's output.
pub(crate) fn lane_sections(text: &str) -> Result<Vec<(LaneId, String)>> {
    let mut sections: Vec<(LaneId, String)> = Vec::new();
    for line in text.lines().filter(|line| !line.is_empty()) {
        let heading = re!(r"^[A-Za-z]+ (\d+) \((.*)\):$").captures(line);
        match (heading, sections.last_mut()) {
            (Some(found), _) => {
                let id = lane_id(&found[2]).filter(|id| found[1].parse() == Ok(id.index));
                sections.push((
                    id.ok_or_else(|| unreadable("a lane's heading", FILE, line))?,
                    String::new(),
                ));
            }
            (None, Some((_, output))) => output.extend([line, "\n"]),
            (None, None) => return Err(unreadable("a section for each lane", FILE, text)),
        }
    }
    Ok(sections)
}
