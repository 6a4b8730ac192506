//! What `runtest` asks of the process that started it, or tells it: a line, answered by another.
//! Since `runtest` waits for the answer, all that it wrote before can be read by then.
//!
//! It opens our two pipes through `/proc`, so the debugger and its programs inherit no stray file.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

use crate::sys::error::{Error, IoContext, Result};
use crate::sys::system::Exit;

const BETWEEN_FIELDS: char = '\x1f';
/// Stands for a newline within a field.
const NEWLINE: char = '\x1e';

#[derive(Debug, PartialEq)]
pub(super) enum RuntestRequest {
    /// Answered with the ids of the leased devices.
    Lease,
    /// Answered with `released`, unless a process may still use the GPU.
    Release,
    /// For one of the library's locks, by its name.
    Lock(String),
    Unlock(String),
    /// From the process, by its id, that stands in for the HIP compiler.
    Compile(u32),
    Tell(RuntestNews),
}

/// What the summary leaves out.
#[derive(Debug, PartialEq)]
pub(super) enum RuntestNews {
    /// The next result is a failure. Either text may be empty.
    Failing {
        command: String,
        pattern: String,
    },
    /// The compiler's messages.
    FailedBuild(String),
    FailedHipProbe(String),
    /// How the debugger ended when the library closed it, unless that was with code 0.
    DebuggerEnded(Exit),
}

impl RuntestRequest {
    fn parse(line: &str) -> Option<Self> {
        use RuntestNews::{DebuggerEnded, FailedBuild, FailedHipProbe, Failing};
        let line = line.trim_end_matches('\n').replace(NEWLINE, "\n");
        let (kind, rest) = line.split_once(BETWEEN_FIELDS).unwrap_or((&line, ""));
        Some(match (kind, rest.split_once(BETWEEN_FIELDS)) {
            ("lease", _) => Self::Lease,
            ("release", _) => Self::Release,
            ("lock", _) => Self::Lock(rest.into()),
            ("unlock", _) => Self::Unlock(rest.into()),
            ("compile", _) => Self::Compile(rest.parse().ok()?),
            ("failed-build", _) => Self::Tell(FailedBuild(rest.replace('\r', ""))),
            ("failed-hip-probe", _) => Self::Tell(FailedHipProbe(rest.replace('\r', ""))),
            ("failing", Some((command, pattern))) => Self::Tell(Failing {
                command: command.into(),
                pattern: pattern.into(),
            }),
            ("debugger-ended", Some((code, ""))) => {
                Self::Tell(DebuggerEnded(Exit::Code(code.parse().ok()?)))
            }
            ("debugger-ended", Some((_, signal))) => {
                Self::Tell(DebuggerEnded(Exit::Signal(signal.into())))
            }
            _ => return None,
        })
    }
}

pub(super) struct RequestPipes {
    requests: BufReader<PipeReader>,
    their_requests: PipeWriter,
    answers: PipeWriter,
    their_answers: PipeReader,
}

fn path_of(pipe: &impl AsRawFd) -> String {
    format!("/proc/{}/fd/{}", std::process::id(), pipe.as_raw_fd())
}

impl RequestPipes {
    pub fn new() -> Result<Self> {
        let (requests, their_requests) = io::pipe().cannot("create a pipe")?;
        let (their_answers, answers) = io::pipe().cannot("create a pipe")?;
        Ok(Self {
            requests: BufReader::new(requests),
            their_requests,
            answers,
            their_answers,
        })
    }

    pub(super) fn request_path(&self) -> String {
        path_of(&self.their_requests)
    }

    pub(super) fn answer_path(&self) -> String {
        path_of(&self.their_answers)
    }

    pub fn next(&mut self) -> Result<RuntestRequest> {
        let mut line = Vec::new();
        let read = self.requests.read_until(b'\n', &mut line);
        read.cannot("read runtest's request")?;
        let line = String::from_utf8_lossy(&line);
        RuntestRequest::parse(&line)
            .ok_or_else(|| Error::unexpected("a request from runtest", line))
    }

    pub fn answer(&mut self, answer: &str) -> Result<()> {
        let line = format!("{answer}\n");
        self.answers
            .write_all(line.as_bytes())
            .cannot("answer runtest")
    }
}

impl AsFd for RequestPipes {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.requests.get_ref().as_fd()
    }
}
