//! Runs a short command that may hang, flood its output, or outlive this process.

use std::fs::File;
use std::io::Read;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Output, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

use super::held_signals::HeldSignals;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::system::{self, WatchedChild};
use crate::sys::text::{abridge, command_line};

const MOST_BYTES: usize = 4 << 20;
const LOOK_FOR_SIGNALS: Duration = Duration::from_millis(50);
const MOST_QUOTED: usize = 4 << 10;

/// A process group that ends when this is dropped, and also when this process is killed.
struct ProcessGroup {
    /// Waits for the end of its standard input, which only this process holds open.
    leader: Child,
}

impl ProcessGroup {
    fn new() -> Result<Self> {
        // SIGTERM comes first, so that an emulator can give its device back. `-$$` is the group that
        // this shell leads, so it could never reach ours, as `0` could.
        let script = "trap '' TERM; read never; kill -s TERM -- -$$; sleep 1; kill -s KILL -- -$$";
        let leader = Command::new("/bin/sh")
            .args(["-c", script])
            .env_clear()
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .cannot("run /bin/sh")?;
        Ok(Self { leader })
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.leader)
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = kill_process_group(self.id(), Signal::KILL);
        let _ = self.leader.wait();
    }
}

struct OutputPipe {
    /// `None` after its end.
    pipe: Option<File>,
    bytes: Vec<u8>,
}

impl OutputPipe {
    fn new(pipe: Option<impl Into<OwnedFd>>) -> Self {
        Self {
            pipe: pipe.map(|pipe| File::from(pipe.into())),
            bytes: Vec::new(),
        }
    }

    fn read_what_has_come(&mut self) {
        let mut buffer = [0; 1 << 16];
        while let Some(pipe) = &mut self.pipe
            && self.bytes.len() <= MOST_BYTES
            && system::wait_to_read(&[pipe.as_fd()], system::now())[0]
        {
            match pipe.read(&mut buffer) {
                Ok(0) | Err(_) => self.pipe = None,
                Ok(length) => self.bytes.extend(&buffer[..length]),
            }
        }
    }
}

/// What `command` printed and how it ended. Taking longer than `limit` is an error.
pub(crate) fn run(command: &mut Command, limit: Duration) -> Result<Output> {
    let line = command_line(command);
    let deadline = system::now() + limit;
    let signals = HeldSignals::hold();
    let group = ProcessGroup::new()?;
    let mut child = command
        .process_group(group.id().as_raw_nonzero().get())
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .cannot(format!("run {line}"))?;
    let watched = WatchedChild::new(child.id())?;
    let mut streams = [
        OutputPipe::new(child.stdout.take()),
        OutputPipe::new(child.stderr.take()),
    ];
    let complaint = loop {
        let pipes = streams.iter().filter_map(|stream| stream.pipe.as_ref());
        let mut awaited = vec![watched.as_fd()];
        awaited.extend(pipes.map(AsFd::as_fd));
        let has_ended =
            system::wait_to_read(&awaited, deadline.min(system::now() + LOOK_FOR_SIGNALS))[0];
        streams.iter_mut().for_each(OutputPipe::read_what_has_come);
        if streams.iter().any(|stream| stream.bytes.len() > MOST_BYTES) {
            break format!("printed more than {} MiB", MOST_BYTES >> 20);
        }
        if signals.has_caught_one() {
            break "was interrupted".into();
        }
        if has_ended {
            let [stdout, stderr] = streams.map(|stream| stream.bytes);
            return Ok(Output {
                status: child.wait().cannot(format!("wait for {line}"))?,
                stdout,
                stderr,
            });
        }
        if system::now() >= deadline {
            break format!("did not end within {limit:.1?}, which --timeout-factor scales");
        }
    };
    system::kill_tree(child.id());
    // A process that is stuck in a driver does not die, and must not hold us up.
    if watched.wait_until(system::now() + Duration::from_secs(1)) {
        let _ = child.wait();
    }
    let printed = excerpt(&streams[0].bytes, &streams[1].bytes);
    Err(Error::Setup(format!("{line} {complaint}{printed}")))
}

/// The standard output of a command that must succeed. Warnings on standard error are no answer.
pub(crate) fn answer(command: &mut Command, limit: Duration) -> Result<String> {
    let output = run(command, limit)?;
    if !output.status.success() {
        return Err(Error::Setup(format!(
            "{} failed ({}){}",
            command_line(command),
            output.status,
            excerpt(&output.stdout, &output.stderr)
        )));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

/// The end of a message: a colon and what a command printed, if it printed anything.
pub(crate) fn excerpt(stdout: &[u8], stderr: &[u8]) -> String {
    let printed = [stdout, stderr].concat();
    match String::from_utf8_lossy(&printed).trim() {
        "" => String::new(),
        text => format!(":\n{}", abridge(text, MOST_QUOTED)),
    }
}
