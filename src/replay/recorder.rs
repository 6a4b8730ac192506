//! Writes down what passes through a job's transports.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::rc::Rc;

use serde::Serialize;

use super::PrivateNames;
use super::format::{Question, RecordedEvent};
use super::pack::write_line;
use crate::gdb::transport::{Arrival, Transport};
use crate::sys::error::Result;
use crate::sys::job_clock::{Clock, Deadline};
use crate::sys::system::{Exit, RawMode};

/// The most text that is kept of one job.
const MOST_BYTES: usize = 8 << 20;
/// What an event counts for without its text, so that endless empty ones reach the limit too.
const BYTES_OF_AN_EVENT: usize = 16;

pub(crate) struct Recorder {
    /// `None` once nothing more is written.
    file: RefCell<Option<BufWriter<File>>>,
    /// It may still grow: text is joined up, so that the file is small and easy to read.
    latest: RefCell<Option<RecordedEvent>>,
    bytes: Cell<usize>,
    processes: Cell<usize>,
}

struct RecordedTransport {
    inner: Box<dyn Transport>,
    number: usize,
    recorder: Rc<Recorder>,
    /// Whether the next line is a command of the driver's own.
    is_housekeeping: bool,
}

impl Recorder {
    pub fn new(file: &Path, names: PrivateNames) -> Self {
        Self {
            file: RefCell::new(File::create(file).ok().map(BufWriter::new)),
            latest: RefCell::new(Some(RecordedEvent::Private(names.into()))),
            bytes: Cell::default(),
            processes: Cell::default(),
        }
    }

    pub fn note_answer(&self, question: Question, answer: &impl Serialize) {
        if let Ok(answer) = serde_json::value::to_raw_value(answer) {
            self.add(RecordedEvent::Answer { question, answer });
        }
    }

    pub fn listen_to(
        self: &Rc<Self>,
        inner: Box<dyn Transport>,
        arguments: &[String],
    ) -> Box<dyn Transport> {
        let number = self.processes.replace(self.processes.get() + 1);
        self.add(RecordedEvent::Started {
            pid: inner.pid(),
            arguments: arguments.into(),
        });
        Box::new(RecordedTransport {
            inner,
            number,
            recorder: self.clone(),
            is_housekeeping: false,
        })
    }

    pub fn flush(&self) {
        self.write_latest();
        if let Some(file) = &mut *self.file.borrow_mut() {
            let _ = file.flush();
        }
    }

    fn add(&self, event: RecordedEvent) {
        let text = match &event {
            RecordedEvent::Said(_, text)
            | RecordedEvent::Printed(_, text)
            | RecordedEvent::Drained(_, text)
            | RecordedEvent::Sent(_, text) => text,
            RecordedEvent::Answer { answer, .. } => answer.get(),
            _ => "",
        };
        self.bytes.set(self.bytes.get() + text.len());
        if self.bytes.get() > MOST_BYTES {
            self.write_latest();
            self.write(&RecordedEvent::Cut);
            self.file.take();
            return;
        }
        match (&mut *self.latest.borrow_mut(), &event) {
            (Some(RecordedEvent::Said(earlier, text)), RecordedEvent::Said(process, more))
            | (
                Some(RecordedEvent::Printed(earlier, text)),
                RecordedEvent::Printed(process, more),
            ) if earlier == process => {
                return text.push_str(more);
            }
            _ => {}
        }
        self.bytes.set(self.bytes.get() + BYTES_OF_AN_EVENT);
        self.write_latest();
        self.latest.replace(Some(event));
    }

    fn write_latest(&self) {
        if let Some(event) = self.latest.take() {
            self.write(&event);
        }
    }

    fn write(&self, event: &RecordedEvent) {
        if let Some(file) = &mut *self.file.borrow_mut() {
            let _ = write_line(event, file);
        }
    }
}

impl Transport for RecordedTransport {
    fn pid(&self) -> u32 {
        self.inner.pid()
    }

    fn send(&mut self, keys: &[u8]) -> Result<()> {
        let line = super::playback::typed_text(keys);
        let event = match std::mem::take(&mut self.is_housekeeping) {
            true => RecordedEvent::Housekeeping(self.number, line),
            false => RecordedEvent::Sent(self.number, line),
        };
        self.recorder.add(event);
        // A job that is killed while it waits for the reply must leave what led there.
        self.recorder.flush();
        self.inner.send(keys)
    }

    fn announce_housekeeping(&mut self, _: &str) -> bool {
        self.is_housekeeping = true;
        true
    }

    fn receive(&mut self, deadline: Deadline) -> Result<Arrival> {
        let arrival = self.inner.receive(deadline)?;
        self.recorder.add(match arrival.clone() {
            Arrival::Said(text) => RecordedEvent::Said(self.number, text),
            Arrival::Printed(text) => RecordedEvent::Printed(self.number, text),
            Arrival::Ended(Exit::Code(code)) => RecordedEvent::Exited(self.number, code),
            Arrival::Ended(Exit::Signal(signal)) => RecordedEvent::Killed(self.number, signal),
            Arrival::Silence => RecordedEvent::Silence(self.number),
        });
        Ok(arrival)
    }

    fn take_printed(&mut self) -> Result<String> {
        let printed = self.inner.take_printed()?;
        self.recorder
            .add(RecordedEvent::Drained(self.number, printed.clone()));
        Ok(printed)
    }

    fn is_waiting_for_input(&mut self) -> bool {
        let is_waiting = self.inner.is_waiting_for_input();
        if is_waiting {
            self.recorder.add(RecordedEvent::Waiting(self.number));
        }
        is_waiting
    }

    fn is_out_of_time(&mut self, clock: &Clock) -> bool {
        let is_out_of_time = clock.is_out_of_time();
        if is_out_of_time {
            self.recorder.add(RecordedEvent::OutOfTime(self.number));
        }
        is_out_of_time
    }

    fn terminate(&mut self) {
        self.recorder.add(RecordedEvent::Terminated(self.number));
        self.inner.terminate();
    }

    fn relay(&mut self, user: &mut RawMode) {
        self.inner.relay(user);
    }
}

impl Drop for RecordedTransport {
    fn drop(&mut self) {
        self.recorder.flush();
    }
}
