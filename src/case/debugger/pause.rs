//! `--pause-before`: waits, so that the user can attach to the debugger.

use std::cell::RefCell;
use std::io::{self, BufRead, BufReader, Write};

use crate::expectation::Pattern;
use crate::job::Settings;
use crate::results::masking::lasting_name;
use crate::sys::system;
use crate::sys::text::one_line;

pub(in crate::case) struct Pause {
    /// `None` once the case has paused.
    before: RefCell<Option<Pattern>>,
    /// The processes that the case started as debuggers, and has not ended.
    pub(super) debuggers: RefCell<Vec<u32>>,
}

impl Pause {
    pub fn new(settings: &Settings) -> Self {
        Self {
            before: settings.aids.pause_before.clone().into(),
            debuggers: RefCell::default(),
        }
    }

    /// Pauses if the glob matches `name`, with or without `prefix`. `note` is for the user.
    pub fn at(&self, prefix: &str, name: &str, note: &str) {
        let matches = |glob: &mut Pattern| {
            // A failure is named after its command with each number masked.
            let names = [name.to_owned(), lasting_name(name)];
            names
                .iter()
                .any(|name| glob.matches(name) || glob.matches(&format!("{prefix}{name}")))
        };
        if self.before.borrow_mut().take_if(matches).is_some() {
            // With no terminal there is nobody to wait for.
            let _ = system::uncounted(|| self.wait(&format!("{prefix}{name}"), note));
        }
    }

    /// The glob, if nothing has matched it.
    pub fn missed(&self) -> Option<Pattern> {
        self.before.take()
    }

    fn wait(&self, name: &str, note: &str) -> io::Result<()> {
        let mut terminal = system::users_terminal()?;
        writeln!(terminal, "Paused before: {}{note}", one_line(name))?;
        for &started in self.debuggers.borrow().iter() {
            let pid = debuggers_pid(started);
            writeln!(terminal, "The debugger is process {pid}: gdb -p {pid}")?;
        }
        writeln!(terminal, "Time limits are off. Press Enter to go on.")?;
        BufReader::new(terminal)
            .read_line(&mut String::new())
            .map(drop)
    }
}

/// Under a tool or a script, the debugger is not the process that we `started`.
pub(super) fn debuggers_pid(started: u32) -> u32 {
    system::innermost_with_argument(started, "--tty")
}
