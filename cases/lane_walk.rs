//! Steps through `branch` of `lane-execution.cpp`, and notes the markers of the lines on the way.

use gdbcases::LaneFilter::Active;
use gdbcases::{Debugger, Result, Stop};

const TESTS: [&str; 3] = ["first test", "second test", "third test"];
const CALLS: [&str; 2] = ["odd call", "in outer"];
const IN_BRANCHES: [&str; 7] = [
    "odd 1", "odd 2", "even 1", "even 2", "even 3", "in inner", "nobody",
];
const AFTER_BRANCHES: [&str; 2] = ["everybody", "end"];
const MOST_STEPS: usize = 40;

#[derive(Default)]
pub struct Walk {
    /// Lines without a marker are left out. So is a return to the `if` or the call that the lane is
    /// inside, which only some compilers have.
    pub stops: Vec<&'static str>,
    /// Each set of lanes that was seen active in an odd or an even branch, or in its calls.
    pub active_in_branches: Vec<Vec<u32>>,
}

impl Walk {
    /// Repeats `command`, such as `next`, up to the line `end`.
    pub fn to_the_end(gdb: &mut Debugger, command: &str) -> Result<Self> {
        let mut walk = Self::default();
        let mut inside = Vec::new();
        for _ in 0..MOST_STEPS {
            let stop = gdb.resume(command)?;
            let Some(line) = marker_at(gdb, &stop)?.filter(|line| !inside.contains(line)) else {
                continue;
            };
            walk.stops.push(line);
            if line == "end" {
                break;
            }
            if TESTS.contains(&line) {
                inside = vec![line];
            }
            if CALLS.contains(&line) {
                inside.push(line);
            }
            if CALLS.contains(&line) || IN_BRANCHES.contains(&line) {
                walk.active_in_branches.push(gdb.lane_numbers(Active)?);
                walk.active_in_branches.dedup();
            }
        }
        Ok(walk)
    }
}

/// The lines without the tests and without repeats. All compilers agree on these.
pub fn statements(lines: &[&'static str]) -> Vec<&'static str> {
    let mut statements = Vec::new();
    for &line in lines {
        if !TESTS.contains(&line) && !statements.contains(&line) {
            statements.push(line);
        }
    }
    statements
}

fn marker_at(gdb: &Debugger, stop: &Stop) -> Result<Option<&'static str>> {
    for marker in [&TESTS[..], &CALLS, &IN_BRANCHES, &AFTER_BRANCHES].concat() {
        if stop.line == Some(gdb.line_of(marker)?) {
            return Ok(Some(marker));
        }
    }
    Ok(None)
}
