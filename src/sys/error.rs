//! Why a case, or work that is done for one, cannot go on.

use std::io;
use std::path::Path;
use std::time::Duration;

/// The result of a step that a case cannot do without.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a case cannot go on. A case passes it up with `?`, and makes one of its own with
/// [`Error::unexpected`] or [`Error::other`].
// `non_exhaustive` keeps other crates from making the hidden variants.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The target lacks something that the case needs.
    #[error("{0}")]
    Unsupported(String),
    /// A tool is missing or broken, or the machine is not set up for the run.
    #[doc(hidden)]
    #[non_exhaustive]
    #[error("{0}")]
    Setup(String),
    /// A file that we were given is damaged, or does not hold what it should.
    #[doc(hidden)]
    #[non_exhaustive]
    #[error("{0}")]
    BadFile(String),
    /// The case has a mistake, such as a marker that no line has.
    #[doc(hidden)]
    #[non_exhaustive]
    #[error("{0}")]
    Misuse(String),
    /// The case gave up for a reason of its own.
    #[doc(hidden)]
    #[non_exhaustive]
    #[error("{0}")]
    Other(String),
    /// `program` is the first source file, and `output` the compiler's command line and messages.
    #[doc(hidden)]
    #[non_exhaustive]
    #[error("{program} failed to build:\n{output}")]
    Build { program: String, output: String },
    /// `actual` is what came meanwhile.
    #[doc(hidden)]
    #[non_exhaustive]
    #[error("timed out after {limit:.1?} waiting for {awaited}")]
    Timeout {
        awaited: String,
        limit: Duration,
        actual: String,
    },
    /// The debugger crashed, exited or hit an internal error. `how` is like `was killed by SIGSEGV`.
    #[doc(hidden)]
    #[non_exhaustive]
    #[error("the debugger {how}; its last words:\n{last_words}")]
    DebuggerLost { how: String, last_words: String },
    /// The debugger or the program did something else than the case needs.
    #[doc(hidden)]
    #[non_exhaustive]
    #[error("expected {expected}, but got:\n{actual}")]
    Unexpected { expected: String, actual: String },
    /// The operating system refused `action`, such as `write out/gdb.sum`.
    #[doc(hidden)]
    #[non_exhaustive]
    #[error("cannot {action}: {source}")]
    Io { action: String, source: io::Error },
}

impl Error {
    /// Any other reason why a case cannot go on. The case is then UNRESOLVED.
    pub fn other(reason: impl std::fmt::Display) -> Self {
        Self::Other(reason.to_string())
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
