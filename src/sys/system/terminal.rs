//! Pseudo-terminals and terminal modes.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::fs::{Mode, OFlags};
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, OptionalActions, OutputModes, Termios, Winsize};

/// A terminal for a program, which passes its output on unchanged.
pub(crate) struct Pty {
    /// Never blocks.
    pub master: OwnedFd,
    /// Kept open, so that the master sees no end of file between two programs.
    pub slave: OwnedFd,
    pub path: PathBuf,
}

impl Pty {
    pub fn open() -> io::Result<Self> {
        let master = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC)?;
        pty::unlockpt(&master)?;
        rustix::io::ioctl_fionbio(&master, true)?;
        let path = PathBuf::from(
            pty::ptsname(&master, Vec::new())?
                .to_string_lossy()
                .into_owned(),
        );
        let slave = rustix::fs::open(
            &path,
            OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        change_modes(&slave, |modes| {
            modes.output_modes.remove(OutputModes::OPOST)
        })?;
        Ok(Self {
            master,
            slave,
            path,
        })
    }
}

pub(crate) fn change_modes(
    terminal: impl AsFd,
    change: impl FnOnce(&mut Termios),
) -> io::Result<()> {
    let mut modes = termios::tcgetattr(&terminal)?;
    change(&mut modes);
    Ok(termios::tcsetattr(&terminal, OptionalActions::Now, &modes)?)
}

pub(crate) fn users_terminal() -> io::Result<File> {
    File::options().read(true).write(true).open("/dev/tty")
}

/// The user's terminal, passing each key on at once until this is dropped.
pub(crate) struct RawMode {
    pub terminal: File,
    /// Gets a byte whenever the window changes its size.
    pub resizes: UnixStream,
    before: Termios,
}

impl RawMode {
    pub fn enter() -> io::Result<Self> {
        let terminal = users_terminal()?;
        let (resizes, notifier) = UnixStream::pair()?;
        signal_hook::low_level::pipe::register(libc::SIGWINCH, notifier)?;
        let before = termios::tcgetattr(&terminal)?;
        change_modes(&terminal, |modes| {
            modes.make_raw();
            modes.output_modes = before.output_modes;
        })?;
        Ok(Self {
            terminal,
            resizes,
            before,
        })
    }

    /// A terminal that has no size is taken for the usual one.
    pub fn size(&self) -> Winsize {
        let size = termios::tcgetwinsize(&self.terminal).ok();
        size.filter(|size| size.ws_col > 0).unwrap_or(Winsize {
            ws_row: 24,
            ws_col: 80,
            ws_xpixel: 0,
            ws_ypixel: 0,
        })
    }
}

impl Drop for RawMode {
    fn drop(&mut self) {
        // The terminal may be gone.
        let _ = termios::tcsetattr(&self.terminal, OptionalActions::Drain, &self.before);
    }
}
