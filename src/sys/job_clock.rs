//! The time limits of one job.

use std::time::{Duration, Instant};

use crate::sys::error::Error;
use crate::sys::limits::Limits;
use crate::sys::system;
use crate::sys::text::tail;

/// For each step of gathering evidence. The runner allows a late job this much several times.
const EVIDENCE_LIMIT: Duration = Duration::from_secs(3);

#[derive(Clone, Copy)]
pub(crate) struct Clock {
    limits: Limits,
    job: Deadline,
}

/// When a wait gives up.
#[derive(Clone, Copy)]
pub(crate) struct Deadline {
    pub at: Instant,
    limit: Duration,
    is_the_jobs: bool,
}

impl Clock {
    /// Starts the clock of a job, which may have a limit of its own.
    pub fn start(limits: Limits, own_limit: Option<Duration>) -> Self {
        let job = Deadline {
            is_the_jobs: true,
            ..Deadline::after(limits.for_job(own_limit))
        };
        Self { limits, job }
    }

    pub fn job_limit(&self) -> Duration {
        self.job.limit
    }

    /// For one reply.
    pub fn for_reply(&self) -> Deadline {
        self.after(self.limits.reply)
    }

    /// The same clock, with `factor` times as long for a reply.
    pub fn with_longer_replies(mut self, factor: u32) -> Self {
        self.limits.reply *= factor;
        self
    }

    /// For the first prompt, before which a debugger reads its symbols.
    pub fn for_start_up(&self) -> Deadline {
        self.after(self.limits.reply * 6)
    }

    /// For one step of gathering evidence, which goes on past the job's own limit.
    pub fn for_evidence(&self) -> Deadline {
        Deadline::after(evidence_limit(self.limits))
    }

    /// `limit` is scaled by `--timeout-factor`, and cut short by the job's own limit.
    pub fn after(&self, limit: Duration) -> Deadline {
        let own = Deadline::after(self.limits.scale(limit));
        if own.at < self.job.at { own } else { self.job }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.job.has_passed()
    }
}

pub(crate) fn evidence_limit(limits: Limits) -> Duration {
    limits.scale(EVIDENCE_LIMIT).max(EVIDENCE_LIMIT)
}

impl Deadline {
    pub fn after(limit: Duration) -> Self {
        Self {
            at: system::now() + limit,
            limit,
            is_the_jobs: false,
        }
    }

    pub fn has_passed(self) -> bool {
        system::now() >= self.at
    }

    /// The error for `awaited` not having come. `actual` is what came meanwhile.
    pub fn missed(self, awaited: &str, actual: &str) -> Error {
        let whose = if self.is_the_jobs {
            " (the limit of the whole case)"
        } else {
            ""
        };
        Error::Timeout {
            awaited: format!("{awaited}{whose}"),
            limit: self.limit,
            actual: tail(actual, 4096).into(),
        }
    }
}
