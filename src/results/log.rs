//! A job's stream of events, and the source line and command that its next failure will cite.

use std::cell::{Cell, RefCell};
use std::io::{self, Write};
use std::panic::Location;

use crate::results::check::{Failure, LONGEST_EVIDENCE};
use crate::results::event::{CaseEvent, EventWriter, Speaker};
use crate::sys::system;
use crate::sys::text::abridge;

pub(crate) struct Log {
    events: RefCell<EventWriter>,
    /// The line of the case's source that is being carried out.
    site: Cell<Option<&'static Location<'static>>>,
    /// A script's line, which is cited in place of the code that carries it out.
    pinned_site: RefCell<Option<String>>,
    last_command: RefCell<Option<String>>,
}

impl Log {
    pub fn new(out: impl Write + 'static) -> Self {
        Self {
            events: EventWriter::new(UncountedWriter(out)).into(),
            site: Cell::default(),
            pinned_site: RefCell::default(),
            last_command: RefCell::default(),
        }
    }

    pub fn say(&self, speaker: Speaker, text: &str) {
        self.events.borrow_mut().say(speaker, text);
    }

    /// The event may be held back until the next long wait.
    pub fn emit(&self, event: &CaseEvent) {
        self.events.borrow_mut().emit(event);
    }

    pub fn emit_now(&self, event: &CaseEvent) {
        self.emit(event);
        self.flush();
    }

    pub fn flush(&self) {
        self.events.borrow_mut().flush();
    }

    #[track_caller]
    pub fn note_site(&self) {
        self.site.set(Some(Location::caller()));
    }

    pub fn pin_site(&self, site: String) {
        self.pinned_site.replace(Some(site));
    }

    pub fn last_command(&self) -> Option<String> {
        self.last_command.borrow().clone()
    }

    pub fn set_last_command(&self, command: Option<String>) {
        self.last_command.replace(command);
    }

    /// A failure at the current line and command.
    pub fn failure(&self, expected: &str, actual: &str) -> Failure {
        let site = self.site.get().map(|site| {
            let file = site.file().rsplit("../").next().unwrap_or_default();
            format!("{file}:{}", site.line())
        });
        Failure {
            site: self.pinned_site.borrow().clone().or(site),
            command: self.last_command(),
            expected: abridge(expected, LONGEST_EVIDENCE).into(),
            actual: abridge(actual, LONGEST_EVIDENCE).into(),
            ..Failure::default()
        }
    }
}

/// Keeps the time spent in writing off the job's clock. A runner that is stopped does not read its
/// pipe, and the job must not time out for that.
struct UncountedWriter<W>(W);

impl<W: Write> Write for UncountedWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        system::uncounted(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
