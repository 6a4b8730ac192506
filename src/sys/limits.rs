//! How long a run waits, and how it reads.

use std::time::Duration;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Limits {
    /// For one reply, before `factor`.
    pub reply: Duration,
    /// For a job that names no limit of its own, before `factor`.
    pub job: Duration,
    pub factor: f64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            reply: Duration::from_secs(30),
            job: Duration::from_secs(600),
            factor: 1.0,
        }
    }
}

impl Limits {
    pub fn scale(&self, limit: Duration) -> Duration {
        limit.mul_f64(self.factor)
    }

    /// A job's own process gives up and gathers evidence after this long.
    pub fn for_job(&self, own_limit: Option<Duration>) -> Duration {
        self.scale(own_limit.unwrap_or(self.job))
    }
}

/// How the debugger's output is read. The odd ones shake out cases that depend on its chunks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum ReadMode {
    /// As it comes
    #[default]
    #[value(name = "check")]
    Normal,
    /// One byte at a time
    #[value(name = "check-read1")]
    OneByte,
    /// Late and in large pieces
    #[value(name = "check-readmore")]
    Delayed,
}
