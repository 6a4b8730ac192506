//! Finds the call that most processes wait in, and some never made.
//!
//! Whole backtraces cannot be compared for this. In a barrier the root waits on another line than
//! the rest, and one wave polls while the others of its work-group stand in `__syncthreads`. So
//! every path from a kernel down to one of its frames is a place, and the processes in each are counted.

use std::collections::{BTreeMap, BTreeSet};

use super::Rank;
use crate::gdb::model::Frame;

/// The function that most processes are in.
pub(super) struct MeetingPoint<'a> {
    pub function: &'a str,
    pub pids: BTreeSet<u32>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct CallSite<'a> {
    function: &'a str,
    /// The caller's line, where there is debug information.
    from_line: Option<u32>,
}

/// A path of calls, and who is in it.
#[derive(Default)]
struct CallPath<'a> {
    function: &'a str,
    depth: usize,
    pids: BTreeSet<u32>,
    waves: usize,
}

impl CallPath<'_> {
    /// A call of rocSHMEM is known to wait for other processes, so it settles a tie.
    fn weight(&self) -> (usize, bool) {
        (self.pids.len(), is_rocshmem(self.function))
    }
}

/// `None` unless one place clearly holds the most processes, and lacks some.
pub(super) fn find(ranks: &[Rank]) -> Option<MeetingPoint<'_>> {
    // A process with no waves may be a launcher, which must not hide the rank that is elsewhere.
    let with_waves = ranks.iter().filter(|rank| !rank.waves.is_empty()).count();
    find_lacking(ranks, with_waves).or_else(|| find_lacking(ranks, ranks.len()))
}

/// Looks among the places that hold fewer than `processes`.
fn find_lacking(ranks: &[Rank], processes: usize) -> Option<MeetingPoint<'_>> {
    let mut places = places(ranks);
    places.retain(|place| place.pids.len() < processes);
    let best = places
        .iter()
        .max_by_key(|place| (place.weight(), place.waves, place.depth))?;
    let is_rival = |place: &CallPath| place.weight() == best.weight() && place.pids != best.pids;

    let with_waves = ranks.iter().filter(|rank| !rank.waves.is_empty()).count();
    let inside = best.pids.len();
    let outside = with_waves - inside;
    let is_majority = inside > outside || (inside == outside && is_rocshmem(best.function));
    if !is_majority || places.iter().any(is_rival) {
        return None;
    }
    Some(MeetingPoint {
        function: without_rocshmem_namespace(best.function),
        pids: best.pids.clone(),
    })
}

fn places(ranks: &[Rank]) -> Vec<CallPath<'_>> {
    let mut places: BTreeMap<Vec<CallSite>, CallPath> = BTreeMap::new();
    for rank in ranks {
        for (_, frames) in &rank.waves {
            let mut path = Vec::new();
            for call in calls(frames) {
                path.push(call);
                let place = places.entry(path.clone()).or_default();
                place.function = call.function;
                place.depth = path.len();
                place.pids.insert(rank.pid);
                place.waves += 1;
            }
        }
    }
    places.into_values().collect()
}

/// From the kernel inwards. Where a rank waits within rocSHMEM depends on its role, so the path ends there.
fn calls(frames: &[Frame]) -> Vec<CallSite<'_>> {
    let mut calls = Vec::new();
    let mut from_line = None;
    // Without debug information, the debugger may unwind into frames that it cannot name.
    for frame in frames.iter().rev().filter(|frame| frame.function != "??") {
        calls.push(CallSite {
            function: &frame.function,
            from_line,
        });
        if is_rocshmem(&frame.function) {
            break;
        }
        from_line = frame.line;
    }
    calls
}

fn is_rocshmem(function: &str) -> bool {
    function.starts_with("rocshmem::") || function.starts_with("rocshmem_")
}

/// The functions of rocSHMEM's interface have its name twice.
pub(super) fn without_rocshmem_namespace(function: &str) -> &str {
    match function.strip_prefix("rocshmem::") {
        Some(name) if name.starts_with("rocshmem_") => name,
        _ => function,
    }
}
