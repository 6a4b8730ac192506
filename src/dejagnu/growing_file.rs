//! Following a file that `runtest` is writing.

use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::PathBuf;

use crate::gdb::transport::MOST_OUTPUT;

/// A file that another process is writing, and may not have made yet. No more than
/// [`MOST_OUTPUT`] of it is read.
pub(super) struct GrowingFile {
    path: PathBuf,
    file: Option<File>,
    buffer: Vec<u8>,
    /// Where `buffer` starts in the file.
    offset: usize,
    /// How much of `buffer` has been taken.
    taken: usize,
}

impl GrowingFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            path,
            file: None,
            buffer: Vec::new(),
            offset: 0,
            taken: 0,
        }
    }

    pub fn refresh(&mut self) {
        self.buffer.drain(..self.taken);
        self.offset += std::mem::take(&mut self.taken);
        if self.file.is_none() {
            self.file = File::open(&self.path).ok();
        }
        let room = MOST_OUTPUT - self.offset - self.buffer.len();
        if let Some(file) = &self.file {
            // What cannot be read shows as a summary that is cut off.
            let _ = file.take(room as u64).read_to_end(&mut self.buffer);
        }
    }

    pub fn unread(&self) -> &[u8] {
        &self.buffer[self.taken..]
    }

    /// The next `count` bytes, and where they are in the file.
    pub fn take(&mut self, count: usize) -> (&[u8], Range<u64>) {
        let start = self.taken;
        self.taken += count;
        let place = (self.offset + start) as u64..(self.offset + self.taken) as u64;
        (&self.buffer[start..self.taken], place)
    }
}
