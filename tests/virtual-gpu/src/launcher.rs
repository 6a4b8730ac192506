//! `mirage run`: a command, and the GPUs that last as long as it does.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, FromRawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::ptr::null_mut;
use std::time::Duration;

use crate::driver::Driver;
use crate::failure::checked;
use crate::server::Server;
use crate::{client, namespace, protocol};

const SHIM: &str = "libvirtual_gpu_shim.so";

pub struct Launch {
    pub command: Vec<OsString>,
    pub gpus: usize,
    pub prints_statistics: bool,
}

impl Launch {
    /// Returns the command's exit status, as a shell gives it.
    pub fn run(&self) -> Result<u8, String> {
        let shim = std::env::current_exe().map_err(|error| error.to_string())?;
        let shim = shim.with_file_name(SHIM);
        if !shim.exists() {
            let shim = shim.display();
            return Err(format!("{shim} is missing; build virtual-gpu-shim"));
        }
        let device = namespace::enter(&shim, self.gpus)?;
        let mut server = Server::listen(Driver::new(device, self.gpus))
            .map_err(|error| format!("cannot listen for driver calls: {error}"))?;
        let mut command = Running::start(&self.command)
            .map_err(|error| format!("cannot start {}: {error}", self.command[0].display()))?;

        let ending = loop {
            if let Err(message) = server.serve_until_readable(command.signals.as_fd()) {
                break Err(message);
            }
            match command.take_signal() {
                Ok(None) => {}
                Ok(Some(status)) => break Ok(status),
                Err(error) => break Err(format!("cannot wait for the command: {error}")),
            }
        };
        // The command goes first, so that it cannot report what follows as a result.
        drop(command);
        server.driver.kill_clients();
        if self.prints_statistics {
            let count = server.driver.instructions;
            let seconds = own_cpu_time().as_secs_f64();
            let rate = count as f64 / seconds / 1e6;
            eprintln!(
                "virtual GPU: {count} wave instructions in {seconds:.2} CPU seconds, {rate:.1} million a second"
            );
        }
        ending
    }
}

pub fn version() -> String {
    let name = protocol::NAME.to_string_lossy();
    format!("{name} {}", env!("CARGO_PKG_VERSION"))
}

fn own_cpu_time() -> Duration {
    client::read_clock(libc::CLOCK_PROCESS_CPUTIME_ID)
}

/// The command, and the signals that concern it.
struct Running {
    child: Child,
    signals: File,
}

impl Running {
    fn start(words: &[OsString]) -> io::Result<Self> {
        use libc::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
        let mut command = Command::new(&words[0]);
        // A suite that runs inside cannot tell these GPUs from hardware unless it is told.
        command
            .args(&words[1..])
            .env("GDBCASES_EMULATOR", version());
        // SAFETY: the sets are initialised before use, the descriptor is new, and the child makes
        // only system calls before `exec`.
        let signals = unsafe {
            let (mut caught, mut original) = (std::mem::zeroed(), std::mem::zeroed());
            libc::sigemptyset(&mut caught);
            for signal in [SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
                libc::sigaddset(&mut caught, signal);
            }
            checked(libc::sigprocmask(libc::SIG_BLOCK, &caught, &mut original))?;
            command.pre_exec(move || {
                checked(libc::sigprocmask(libc::SIG_SETMASK, &original, null_mut()))?;
                checked(libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL)).map(drop)
            });
            File::from_raw_fd(checked(libc::signalfd(-1, &caught, libc::SFD_CLOEXEC))?)
        };
        let child = command.spawn()?;
        Ok(Self { child, signals })
    }

    /// Passes one signal on, and returns the exit status if the command has ended.
    fn take_signal(&mut self) -> io::Result<Option<u8>> {
        let mut info = [0i32; size_of::<libc::signalfd_siginfo>() / 4];
        self.signals
            .read_exact(bytemuck::cast_slice_mut(&mut info))?;
        let [signal, _, sender, ..] = info;
        // A terminal signals the whole process group, so the command has that one already.
        if signal != libc::SIGCHLD && sender != libc::SI_KERNEL {
            // SAFETY: the child has not been waited for, so the id is still its own.
            unsafe { libc::kill(self.child.id() as i32, signal) };
        }
        let status = self.child.try_wait()?;
        let code = status.and_then(|status| status.code().or(status.signal().map(|n| 128 + n)));
        Ok(code.map(|code| code as u8))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
