//! What `runtest` asks of the process that started it: a line of text, answered by another.
//!
//! It opens our two pipes through `/proc`, so the debugger and its programs inherit no stray file.

use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

use crate::sys::error::{Error, IoContext, Result};

#[derive(Debug, PartialEq)]
pub(crate) enum RuntestRequest {
    /// Answered with the ids of the leased devices.
    Lease,
    Release,
    /// From the process, by its id, that stands in for the HIP compiler.
    Compile(u32),
}

pub(crate) struct RequestPipes {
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
        let mut line = String::new();
        self.requests
            .read_line(&mut line)
            .cannot("read runtest's request")?;
        let line = line.trim_end();
        let compiler = line.strip_prefix("compile ").map(str::parse);
        match (line, compiler) {
            ("lease", _) => Ok(RuntestRequest::Lease),
            ("release", _) => Ok(RuntestRequest::Release),
            (_, Some(Ok(process))) => Ok(RuntestRequest::Compile(process)),
            _ => Err(Error::unexpected("a request from runtest", line)),
        }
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
