//! Slurm cancels a job by signalling all of its processes at once. A debugger can then die before
//! the runner hears of the stop, which is no failure of its test.

use crate::results::check::{Cause, Check, Verdict, explain, title};
use crate::results::format::{Attempt, RunResults, Status, StopCause};
use crate::sys::text::re;

/// The longest that a run takes from Slurm's first signal to its own end.
const SECONDS_TO_STOP: f64 = 5.0;

/// Makes NOT RUN of each test that only lost its processes as the run was cancelled.
pub(super) fn excuse_victims(results: &mut RunResults) {
    if results.stopped_by != Some(StopCause::Signal) || std::env::var_os("SLURM_JOB_ID").is_none() {
        return;
    }
    let stop = results.seconds - SECONDS_TO_STOP;
    let is_victim = |attempt: &Attempt| {
        let has_ended_at_stop = attempt.start + attempt.seconds >= stop;
        has_ended_at_stop && attempt.failures().next().is_some_and(is_death_from_outside)
    };
    for case in &mut results.cases {
        let mut failed = case
            .attempts
            .iter()
            .filter(|attempt| attempt.has_failed_by_itself());
        if case.status == Status::Failed
            && case.decisive().is_some_and(is_victim)
            && failed.all(is_victim)
        {
            case.status = Status::NotRun;
        }
    }
}

/// False for a fault of the debugger's own, which a requeued task must not run again and clear.
fn is_death_from_outside(check: &Check) -> bool {
    let text = format!("{} {}", title(check), explain(check));
    let own_fault = re!(r"Fatal signal|internal.(?:error|warning)|SIG(?:SEGV|ABRT|BUS|ILL|FPE)");
    let is_death =
        check.is_a_crash() || check.verdict == Verdict::Unresolved || text.contains("SIGTERM");
    is_death && check.cause != Some(Cause::Sanitizer) && !own_fault.is_match(&text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::error::Error;

    #[test]
    fn a_crash_of_the_debuggers_own_is_no_part_of_a_cancellation() {
        for (how, is_from_outside) in [
            ("was killed by SIGTERM", true),
            ("exited with code 0", true),
            ("was killed by SIGSEGV", false),
            ("hit an internal error", false),
        ] {
            let lost = Error::DebuggerLost {
                how: how.into(),
                last_words: String::new(),
            };
            let check = Check::of_error(lost, Default::default());
            assert_eq!(is_death_from_outside(&check), is_from_outside, "{how}");
        }
    }
}
