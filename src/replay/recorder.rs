//! Writes down what passes through a job's transports.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::rc::Rc;

use serde::Serialize;

use super::NeutralPaths;
use crate::gdb::transport::{Arrival, Transport};
use crate::replay::format::{Entry, Question};
use crate::sys::error::Result;
use crate::sys::job_clock::Deadline;
use crate::sys::system::{Exit, RawMode};

/// The most text that is kept of one job.
const MOST_BYTES: usize = 8 << 20;

pub(super) struct Recorder {
    /// `None` once nothing more is written.
    file: RefCell<Option<BufWriter<File>>>,
    paths: NeutralPaths,
    /// It may still grow: text is joined up, so that a path is not cut in two.
    latest: RefCell<Option<Entry>>,
    bytes: Cell<usize>,
    processes: Cell<usize>,
}

struct RecordedTransport {
    inner: Box<dyn Transport>,
    number: usize,
    recorder: Rc<Recorder>,
}

impl Recorder {
    pub fn new(file: &Path, paths: NeutralPaths) -> Self {
        Self {
            file: RefCell::new(File::create(file).ok().map(BufWriter::new)),
            paths,
            latest: RefCell::default(),
            bytes: Cell::default(),
            processes: Cell::default(),
        }
    }

    pub fn note_answer(&self, question: Question, answer: &impl Serialize) {
        if let Ok(answer) = serde_json::to_value(answer) {
            self.add(Entry::Answer { question, answer });
        }
    }

    pub fn listen_to(
        self: &Rc<Self>,
        inner: Box<dyn Transport>,
        arguments: &[String],
    ) -> Box<dyn Transport> {
        let number = self.processes.replace(self.processes.get() + 1);
        self.add(Entry::Started {
            pid: inner.pid(),
            arguments: arguments.into(),
        });
        Box::new(RecordedTransport {
            inner,
            number,
            recorder: self.clone(),
        })
    }

    pub fn flush(&self) {
        self.write_latest();
        if let Some(file) = &mut *self.file.borrow_mut() {
            let _ = file.flush();
        }
    }

    fn add(&self, entry: Entry) {
        if let Entry::Said(_, text) | Entry::Printed(_, text) | Entry::Drained(_, text) = &entry {
            self.bytes.set(self.bytes.get() + text.len());
        }
        if self.bytes.get() > MOST_BYTES {
            self.write_latest();
            self.write(&Entry::Cut);
            self.file.take();
            return;
        }
        match (&mut *self.latest.borrow_mut(), &entry) {
            (Some(Entry::Said(earlier, text)), Entry::Said(process, more))
            | (Some(Entry::Printed(earlier, text)), Entry::Printed(process, more))
                if earlier == process =>
            {
                return text.push_str(more);
            }
            _ => {}
        }
        self.write_latest();
        self.latest.replace(Some(entry));
    }

    fn write_latest(&self) {
        if let Some(entry) = self.latest.take() {
            self.write(&entry);
        }
    }

    fn write(&self, entry: &Entry) {
        if let Some(file) = &mut *self.file.borrow_mut()
            && let Ok(line) = serde_json::to_string(entry)
        {
            let _ = writeln!(file, "{}", self.paths.apply(&line));
        }
    }
}

impl Transport for RecordedTransport {
    fn pid(&self) -> u32 {
        self.inner.pid()
    }

    fn send(&mut self, keys: &[u8]) -> Result<()> {
        self.recorder
            .add(Entry::Sent(self.number, super::playback::typed_text(keys)));
        self.inner.send(keys)
    }

    fn receive(&mut self, deadline: Deadline) -> Result<Arrival> {
        let arrival = self.inner.receive(deadline)?;
        self.recorder.add(match arrival.clone() {
            Arrival::Said(text) => Entry::Said(self.number, text),
            Arrival::Printed(text) => Entry::Printed(self.number, text),
            Arrival::Ended(Exit::Code(code)) => Entry::Exited(self.number, code),
            Arrival::Ended(Exit::Signal(signal)) => Entry::Killed(self.number, signal),
            Arrival::Silence => Entry::Silence(self.number),
        });
        Ok(arrival)
    }

    fn take_printed(&mut self) -> Result<String> {
        let printed = self.inner.take_printed()?;
        self.recorder
            .add(Entry::Drained(self.number, printed.clone()));
        Ok(printed)
    }

    fn is_waiting_for_input(&mut self) -> bool {
        let is_waiting = self.inner.is_waiting_for_input();
        if is_waiting {
            self.recorder.add(Entry::Waiting(self.number));
        }
        is_waiting
    }

    fn terminate(&mut self) {
        self.recorder.add(Entry::Terminated(self.number));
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
