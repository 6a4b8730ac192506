//! Which attempt starts next. It touches nothing outside itself.

use std::collections::VecDeque;

pub(super) struct Schedule {
    /// In the order in which they start.
    jobs: Vec<JobTurns>,
    until_failure: bool,
}

/// How often each job runs, apart from its retries.
#[derive(Clone, Copy)]
pub(crate) struct Repeats {
    pub count: u32,
    /// Whether the first failure of any job ends the repetitions of all.
    pub until_failure: bool,
}

struct JobTurns {
    retries: u32,
    repeats_left: u32,
    /// The retries that are due, which have no numbers yet.
    due: VecDeque<Turn>,
    begun: usize,
    running: usize,
    is_abandoned: bool,
    is_held: bool,
}

/// One attempt at one job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Turn {
    /// The job's index.
    pub job: usize,
    /// From 1.
    pub number: usize,
    /// The number of the failed attempt that it retries.
    pub retry_of: Option<usize>,
    /// Whether that one, or one which it retried in turn, timed out.
    pub follows_timeout: bool,
    retries_left: u32,
}

/// As much of an attempt's results as decides what follows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TurnEnd {
    Passed,
    /// It was skipped or its failure is ignored, so it cannot end a hunt for a failure.
    Futile,
    Failed,
    TimedOut,
    /// The debugger crashed or a sanitizer reported an error, which no retry could excuse.
    Crashed,
}

impl Schedule {
    /// `retries` has a number for each job.
    pub fn new(retries: impl IntoIterator<Item = u32>, repeats: Repeats) -> Self {
        let turns = |retries| JobTurns {
            retries,
            repeats_left: repeats.count,
            due: VecDeque::new(),
            begun: 0,
            running: 0,
            is_abandoned: false,
            is_held: false,
        };
        Self {
            jobs: retries.into_iter().map(turns).collect(),
            until_failure: repeats.until_failure,
        }
    }

    /// `None` if nothing can start before a running turn ends.
    pub fn start_next(&mut self) -> Option<Turn> {
        let jobs = self.jobs.iter_mut().enumerate();
        let mut unfinished = jobs.filter(|(_, job)| job.has_more());
        let (index, job) = match self.until_failure {
            // The jobs take turns, since the first might never fail.
            true => unfinished.min_by_key(|(_, job)| job.begun)?,
            false => unfinished.next()?,
        };
        let turn = job.due.pop_front().unwrap_or_else(|| {
            job.repeats_left -= 1;
            Turn {
                job: index,
                number: 0,
                retry_of: None,
                follows_timeout: false,
                retries_left: job.retries,
            }
        });
        job.begun += 1;
        job.running += 1;
        let number = job.begun;
        Some(Turn { number, ..turn })
    }

    /// Returns whether a retry takes the place of `turn`.
    pub fn end(&mut self, turn: Turn, end: TurnEnd) -> bool {
        let job = &mut self.jobs[turn.job];
        job.running -= 1;
        let is_retried =
            matches!(end, TurnEnd::Failed | TurnEnd::TimedOut) && turn.retries_left > 0;
        if is_retried {
            job.due.push_back(Turn {
                retry_of: Some(turn.number),
                follows_timeout: turn.follows_timeout || end == TurnEnd::TimedOut,
                retries_left: turn.retries_left - 1,
                ..turn
            });
        }
        match end {
            TurnEnd::Passed => {}
            _ if !self.until_failure => {}
            TurnEnd::Futile => job.repeats_left = 0,
            // A job that has not begun still runs once, so that the results are whole.
            _ => self
                .jobs
                .iter_mut()
                .for_each(|job| job.repeats_left = (job.begun == 0).into()),
        }
        is_retried
    }

    /// Has a turn that was cut short and has [ended](Self::end) made again, under a new number.
    pub fn start_again(&mut self, turn: Turn) {
        self.jobs[turn.job].due.push_back(turn);
    }

    /// Gives up a turn that cannot start, and the rest of its job, which is then never done.
    pub fn abandon(&mut self, turn: Turn) {
        self.jobs[turn.job].running -= 1;
        self.jobs[turn.job].is_abandoned = true;
    }

    /// A job does not start while it is held.
    pub fn hold(&mut self, job: usize, is_held: bool) {
        self.jobs[job].is_held = is_held;
    }

    pub fn is_done(&self, job: usize) -> bool {
        let job = &self.jobs[job];
        job.running == 0 && !job.has_more() && !job.is_abandoned
    }
}

impl JobTurns {
    fn has_more(&self) -> bool {
        !self.is_abandoned && !self.is_held && (self.repeats_left > 0 || !self.due.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::TurnEnd::{Crashed, Failed, Futile, Passed, TimedOut};
    use super::*;

    fn repeating<const JOBS: usize>(retries: [u32; JOBS], count: u32) -> Schedule {
        let until_failure = count == u32::MAX;
        Schedule::new(
            retries,
            Repeats {
                count,
                until_failure,
            },
        )
    }

    /// Gives the first job's turns these ends, and says which of them were retried.
    fn retried(schedule: &mut Schedule, ends: &[TurnEnd]) -> Vec<bool> {
        let play = |&end: &TurnEnd| {
            assert!(!schedule.is_done(0));
            let turn = schedule.start_next().unwrap();
            schedule.end(turn, end)
        };
        let retried = ends.iter().map(play).collect();
        assert!(schedule.is_done(0));
        retried
    }

    #[test]
    fn each_repetition_has_its_own_retries() {
        let ends = [Failed, Passed, Passed, Failed, Failed, Failed];
        let expected = [true, false, false, true, true, false];
        assert_eq!(retried(&mut repeating([2], 3), &ends), expected);
        assert_eq!(retried(&mut repeating([0], 1), &[Failed]), [false]);
    }

    #[test]
    fn a_crash_is_never_retried() {
        let mut schedule = repeating([3], 1);
        assert_eq!(retried(&mut schedule, &[Failed, Crashed]), [true, false]);
    }

    #[test]
    fn a_recall_costs_no_retry_and_an_abandoned_job_is_never_done() {
        let mut schedule = repeating([1], 2);
        let recalled = schedule.start_next().unwrap();
        schedule.end(recalled, Passed);
        schedule.start_again(recalled);
        let again = schedule.start_next().unwrap();
        assert!(again.number == 2 && schedule.end(again, Failed));
        let retry = schedule.start_next().unwrap();
        schedule.abandon(retry);
        assert!(schedule.start_next().is_none() && !schedule.is_done(0));
    }

    #[test]
    fn the_repetitions_of_one_job_run_at_once() {
        let mut schedule = repeating([0; 2], 2);
        let turns = std::iter::from_fn(|| schedule.start_next());
        let turns: Vec<_> = turns.map(|turn| (turn.job, turn.number)).collect();
        assert_eq!(turns, [(0, 1), (0, 2), (1, 1), (1, 2)]);
    }

    #[test]
    fn a_hunt_goes_round_until_a_failure_and_leaves_no_job_out() {
        let jobs_of = |ends: &[TurnEnd]| {
            let mut schedule = repeating([0; 3], u32::MAX);
            let play = |&end: &TurnEnd| {
                let turn = schedule.start_next().unwrap();
                schedule.end(turn, end);
                turn.job
            };
            let jobs: Vec<usize> = ends.iter().map(play).collect();
            assert!((0..3).all(|job| schedule.is_done(job)));
            jobs
        };
        let ends = [Passed, Futile, Passed, Passed, Passed, Failed];
        assert_eq!(jobs_of(&ends), [0, 1, 2, 0, 2, 0]);
        assert_eq!(jobs_of(&[Crashed, Passed, Passed]), [0, 1, 2]);
    }

    #[test]
    fn jobs_start_in_their_order_and_a_retry_comes_before_a_new_job() {
        let mut schedule = repeating([1; 3], 1);
        let [first, second] = [(); 2].map(|()| schedule.start_next().unwrap());
        assert_eq!([first.job, second.job], [0, 1]);
        schedule.end(second, Failed);
        let rest = std::iter::from_fn(|| schedule.start_next());
        let rest: Vec<_> = rest.map(|turn| (turn.job, turn.number)).collect();
        assert_eq!(rest, [(1, 2), (2, 1)]);
    }

    #[test]
    fn only_a_timeout_gives_the_retry_more_time() {
        for (end, has_more_time) in [(Failed, false), (TimedOut, true)] {
            let mut schedule = repeating([1], 1);
            let turn = schedule.start_next().unwrap();
            schedule.end(turn, end);
            let retry = schedule.start_next().unwrap();
            assert_eq!(retry.follows_timeout, has_more_time);
        }
    }
}
