//! The flags with which a person debugs the debugger.

use clap::Args;

use super::split_words;
use crate::expectation::Pattern;
use crate::job::DebuggingAids;
use crate::sys::command_error::CommandResult;

#[derive(Args)]
#[command(next_help_heading = "Debugging the debugger")]
pub(super) struct AidFlags {
    /// Run the tests' debuggers under this command, such as valgrind; --timeout-factor then defaults to 20
    #[arg(long, value_name = "COMMAND", conflicts_with = "replay")]
    wrap: Option<String>,

    /// Give the tests' debuggers this argument too; repeat it for more
    #[arg(
        long,
        value_name = "ARGUMENT",
        allow_hyphen_values = true,
        conflicts_with = "replay"
    )]
    gdb_arg: Vec<String>,

    /// Write these logs of `set debug`, such as infrun,amd-dbgapi, to gdb.debug in each test's folder
    #[arg(
        long,
        value_name = "TOPICS",
        value_delimiter = ',',
        conflicts_with = "replay"
    )]
    debug_log: Vec<String>,

    /// Before the check or command that this glob names, print the debugger's process id and wait, with no time limits
    #[arg(
        long,
        value_name = "CHECK",
        allow_hyphen_values = true,
        conflicts_with = "replay"
    )]
    pub pause_before: Option<Pattern>,
}

impl AidFlags {
    pub fn resolve(&self, takes_over: bool) -> CommandResult<DebuggingAids> {
        Ok(DebuggingAids {
            wrapper: split_words("--wrap", self.wrap.as_deref())?,
            arguments: self.gdb_arg.clone(),
            log_topics: self.debug_log.clone(),
            pause_before: self.pause_before.clone(),
            takes_over,
            behind_script: None,
        })
    }
}
