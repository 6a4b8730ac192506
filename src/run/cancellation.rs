//! Slurm cancels a job by signalling all of its processes at once. A debugger can then die before
//! the runner hears of the stop, which is no failure of its test.

use crate::results::check::{Check, Verdict, explain};
use crate::results::format::{Attempt, RunResults, Status, StopCause};

/// The longest that a run takes from Slurm's first signal to its own end.
const SECONDS_TO_STOP: f64 = 5.0;

/// Makes NOT RUN of each test that only lost its processes as the run was cancelled.
pub(super) fn excuse_victims(results: &mut RunResults) {
    if results.stopped_by != Some(StopCause::Signal) || std::env::var_os("SLURM_JOB_ID").is_none() {
        return;
    }
    let is_death = |check: &Check| {
        check.is_a_crash()
            || check.verdict == Verdict::Unresolved
            || explain(check).contains("SIGTERM")
    };
    let stop = results.seconds - SECONDS_TO_STOP;
    let is_victim = |attempt: &Attempt| {
        let has_ended_at_stop = attempt.start + attempt.seconds >= stop;
        has_ended_at_stop && attempt.failures().next().is_some_and(is_death)
    };
    for case in &mut results.cases {
        if case.status == Status::Failed && case.decisive().is_some_and(is_victim) {
            case.status = Status::NotRun;
        }
    }
}
