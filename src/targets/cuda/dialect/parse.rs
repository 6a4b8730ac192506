//! Readers of cuda-gdb's output. Its tables are aligned to the right, so rows are read by form.

use std::collections::BTreeMap;

use regex::{Captures, Regex};

use super::words::*;
use crate::gdb::model::{Agent, Dim3, Dispatch, Frame, Lane, LaneId, LaneState, WaveId};
use crate::gdb::parse::{dim3, unreadable};
use crate::sys::error::Result;
use crate::sys::text::re;

pub(super) const WARP_SIZE: u32 = 32;

/// `[Switching focus to CUDA kernel 0, grid 1, block (0,0,0), thread (64,0,0), device 0, ...]`,
/// or the `[Current focus set to ...]` that `thread` prints.
pub(super) fn focus(line: &str) -> Option<LaneId> {
    let pattern = re!(format!(
        r"(?m)^\[.* {KERNEL} (\d+), .*{BLOCK} (\([\d,]+\)), {THREAD} (\([\d,]+\)), {DEVICE} (\d+), .* {LANE} (\d+)\]"
    ));
    let found = pattern.captures(line)?;
    let wave = WaveId {
        agent: found[4].parse().ok(),
        dispatch: found[1].parse().ok(),
        group: dim3(&found[2]),
        ..WaveId::default()
    };
    Some(LaneId {
        wave,
        index: found[5].parse().ok()?,
        work_item: dim3(&found[3]),
    })
}

/// Takes the launch's shape off a kernel's name, and nvcc's private namespace off a built-in's.
pub(super) fn tidy(frame: &mut Frame) {
    frame.function = re!(r"<<<.*>>>$|^_INTERNAL_\w+::")
        .replace_all(&frame.function, "")
        .into();
}

/// Every line that starts as a row does must be one.
fn rows<T>(
    text: &str,
    pattern: &Regex,
    mut read: impl FnMut(bool, &Captures) -> Option<T>,
) -> Result<Vec<T>> {
    let is_row = |line: &&str| {
        line.starts_with(['*', ' '])
            && line[1..]
                .trim_start()
                .starts_with(|c: char| c.is_ascii_digit() || c == '(')
    };
    let row = |line: &str| {
        let found = pattern
            .captures(line[1..].trim())
            .and_then(|found| read(line.starts_with('*'), &found));
        found.ok_or_else(|| unreadable("a readable row", FILE, line))
    };
    let rows = text
        .lines()
        .filter(is_row)
        .map(row)
        .collect::<Result<Vec<T>>>()?;
    if rows.is_empty() && !NONE.is_in(text) {
        Err(unreadable("a table", FILE, text))
    } else {
        Ok(rows)
    }
}

/// From `info cuda lanes`, for `wave`. Lanes that have ended are not listed.
pub(super) fn lanes(text: &str, wave: WaveId) -> Result<Vec<Lane>> {
    rows(
        text,
        re!(r"^(\d+) +(\w+) +0x[0-9a-f]+ +(\([\d,]+\))"),
        |current, found| {
            let index = found[1].parse().ok()?;
            let state = match &found[2] {
                state if ACTIVE.is(state) => LaneState::Active,
                state if DIVERGENT.is(state) => LaneState::Inactive,
                _ => return None,
            };
            let id = LaneId {
                wave,
                index,
                work_item: dim3(&found[3]),
            };
            Some(Lane {
                index,
                current,
                state,
                id,
                frame: None,
                frame_text: String::new(),
            })
        },
    )
}

/// A row of `info cuda threads`, with coalescing off.
pub(super) struct WorkItem {
    pub current: bool,
    pub device: u32,
    pub block: Dim3,
    pub thread: Dim3,
    pub frame: Frame,
}

pub(super) fn work_items(text: &str) -> Result<Vec<WorkItem>> {
    rows(
        text,
        re!(r"^(\([\d,]+\)) +(\([\d,]+\)) +0x([0-9a-f]+) +(\d+) +\d+ +\d+ +\d+ +(.*?) +(\d+)$"),
        |current, found| {
            let frame = Frame {
                address: u64::from_str_radix(&found[3], 16).ok(),
                function: "??".into(),
                file: Some(found[5].into()),
                line: found[6].parse().ok(),
                ..Frame::default()
            };
            Some(WorkItem {
                current,
                device: found[4].parse().ok()?,
                block: dim3(&found[1])?,
                thread: dim3(&found[2])?,
                frame,
            })
        },
    )
}

pub(super) fn devices(text: &str) -> Result<Vec<Agent>> {
    rows(
        text,
        re!(r"^(\d+) +([0-9a-f:.]+) +(.*?) +[^ ]+ +(sm_\w+) "),
        |current, found| {
            let location = found[2].into();
            let name = found[3].into();
            let architecture = found[4].into();
            Some(Agent {
                id: found[1].parse().ok()?,
                inferior: None,
                current,
                debuggable: true,
                architecture,
                name,
                location,
            })
        },
    )
}

pub(super) fn kernels(text: &str) -> Result<Vec<Dispatch>> {
    rows(
        text,
        re!(r"^(\d+) +[^ ]+ +(\d+) +\d+ +(\w+) +0x[0-9a-f]+ +(\([\d,]+\)) +(\([\d,]+\)) +(.*)$"),
        |current, found| {
            let blocks = dim3(&found[4])?;
            let workgroup = dim3(&found[5])?;
            Some(Dispatch {
                id: found[1].parse().ok()?,
                inferior: None,
                current,
                agent: found[2].parse().ok()?,
                grid: std::array::from_fn(|axis| blocks[axis].saturating_mul(workgroup[axis])),
                workgroup,
                kernel: found[6].into(),
                cells: BTreeMap::from([("Status".into(), found[3].into())]),
            })
        },
    )
}
