//! The flags that say how patient to be.

use std::time::Duration;

use clap::Args;

use crate::run::config::Setup;
use crate::sys::limits::ReadMode;

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub(in crate::cli) struct DialogueFlags {
    /// The limit for one reply [default: 30, or 600 with --emulate]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub default_timeout: Option<Duration>,

    /// How the debugger's output is read
    #[arg(long, value_name = "HOW", default_value = "check")]
    pub check_type: ReadMode,
}

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub(super) struct LimitFlags {
    #[command(flatten)]
    pub dialogue: DialogueFlags,

    /// The limit for one reply, in a retry after a timeout
    #[arg(long, value_name = "SECONDS", default_value = "100", value_parser = seconds)]
    pub retry_timeout: Duration,

    /// The limit for one case [default: 600, or 3600 with --emulate]
    #[arg(long, visible_alias = "one-by-one-test-timeout", value_name = "SECONDS", value_parser = seconds)]
    pub case_timeout: Option<Duration>,

    /// The limit for the kernel of --sanity-check
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    pub sanity_check_timeout: Duration,
}

impl DialogueFlags {
    pub fn applied_to(&self, setup: Setup) -> Setup {
        Setup {
            reply_limit: self.default_timeout,
            read_mode: self.check_type,
            ..setup
        }
    }
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|x| *x > 0.0 && *x <= 1e6);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("it must be a number of seconds above 0, and at most 1000000")
}
