//! Why a command does not exit with 0.

use super::error::Error;

pub(crate) type CommandResult<T = ()> = Result<T, CommandError>;

#[derive(Debug, thiserror::Error)]
pub(crate) enum CommandError {
    /// The command line or an input asks for something that cannot be done.
    #[error("{0}")]
    Refused(String),
    /// A tool, a file or the machine let the command down.
    #[error(transparent)]
    Broken(#[from] Error),
    /// The command has reported what failed.
    #[error("something failed")]
    Failed,
    /// The command has reported why it tested nothing.
    #[error("nothing was tested")]
    NothingTested,
    #[error("it was interrupted")]
    Interrupted,
    /// `debug` ends as its debugger did.
    #[error("the debugger exited with {0}")]
    DebuggerExited(u8),
}

impl CommandError {
    const NOTHING_TESTED: u8 = 2;
    const SKIP_IN_BISECTION: u8 = 125;

    /// Whether the command has told the user already.
    pub fn is_reported(&self) -> bool {
        !matches!(self, Self::Refused(_) | Self::Broken(_))
    }

    pub fn exit_status(&self, is_bisecting: bool) -> u8 {
        let status = match self {
            Self::Failed => 1,
            Self::Refused(_) | Self::Broken(_) | Self::NothingTested => Self::NOTHING_TESTED,
            Self::Interrupted => 130,
            Self::DebuggerExited(status) => *status,
        };
        match status {
            Self::NOTHING_TESTED if is_bisecting => Self::SKIP_IN_BISECTION,
            _ => status,
        }
    }
}

pub(crate) fn refuse<T>(why: impl Into<String>) -> CommandResult<T> {
    Err(CommandError::Refused(why.into()))
}

/// The end of a command that has reported its failures, if it had any.
pub(crate) fn fail_if(has_failed: bool) -> CommandResult {
    match has_failed {
        true => Err(CommandError::Failed),
        false => Ok(()),
    }
}
