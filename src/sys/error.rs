//! Why a case or a command cannot go on.

use std::io;
use std::path::Path;
use std::time::Duration;

/// The result of a step that a case cannot do without.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a case or a command cannot go on. A case passes it up with `?`.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Bad usage, a bad input file or a missing tool: nothing can be tested.
    #[error("{0}")]
    Setup(String),
    /// The target lacks something that the case needs.
    #[error("{0}")]
    Unsupported(String),
    /// A program did not compile.
    #[error("{program} failed to build:\n{output}")]
    Build {
        /// The program's first source file.
        program: String,
        /// The compiler's command line and messages.
        output: String,
    },
    /// Something did not happen in time.
    #[error("timed out after {limit:.1?} waiting for {awaited}")]
    Timeout {
        /// What should have happened.
        awaited: String,
        /// How long it was given.
        limit: Duration,
        /// What came meanwhile.
        actual: String,
    },
    /// The debugger crashed, exited or reported an internal error.
    #[error("the debugger {how}; its last words:\n{last_words}")]
    DebuggerLost {
        /// What happened, such as `was killed by SIGSEGV`.
        how: String,
        /// The end of its output.
        last_words: String,
    },
    /// The debugger or the program did something else than the case needs.
    #[error("expected {expected}, but got:\n{actual}")]
    Unexpected {
        /// What the case needs.
        expected: String,
        /// What came.
        actual: String,
    },
    /// The operating system refused an operation.
    #[error("cannot {action}: {source}")]
    Io {
        /// What was tried, such as `write out/gdb.sum`.
        action: String,
        /// The operating system's answer.
        source: io::Error,
    },
}

impl Error {
    /// Any other reason why a case cannot go on. The case is then UNRESOLVED.
    pub fn other(reason: impl std::fmt::Display) -> Self {
        Self::Setup(reason.to_string())
    }

    /// Says that `actual` came where `expected` was needed.
    pub fn unexpected(expected: impl Into<String>, actual: impl Into<String>) -> Self {
        Self::Unexpected {
            expected: expected.into(),
            actual: actual.into(),
        }
    }
}

impl From<io::Error> for Error {
    /// Lets a case read a file with `?`.
    fn from(source: io::Error) -> Self {
        Self::Io {
            action: "use a file or a process".into(),
            source,
        }
    }
}

/// Names the operation behind an I/O error.
pub(crate) trait IoContext<T>: Sized {
    /// Reads as "cannot ACTION: cause".
    fn cannot(self, action: impl Into<String>) -> Result<T>;

    /// Reads as "cannot VERB PATH: cause".
    fn cannot_at(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T, E: Into<io::Error>> IoContext<T> for std::result::Result<T, E> {
    fn cannot(self, action: impl Into<String>) -> Result<T> {
        self.map_err(|source| Error::Io {
            action: action.into(),
            source: source.into(),
        })
    }

    fn cannot_at(self, verb: &str, path: &Path) -> Result<T> {
        self.or_else(|source| Err(source).cannot(format!("{verb} {}", path.display())))
    }
}
