//! All that one program has printed.

use crate::gdb::transport::{MOST_OUTPUT, too_much};
use crate::results::event::Speaker;
use crate::results::log::Log;
use crate::sys::error::Result;
use crate::sys::text::tail;

#[derive(Default)]
pub(crate) struct ProgramOutput {
    text: String,
    /// Where the next line that [`next_line_with`](Self::next_line_with) looks at starts.
    line_start: usize,
    /// There is no newline between `line_start` and this.
    searched: usize,
}

impl ProgramOutput {
    pub fn add(&mut self, printed: &str, log: &Log) -> Result<()> {
        if !printed.is_empty() && self.text.len() > MOST_OUTPUT {
            return Err(too_much("a program's output", &self.text));
        }
        log.say(Speaker::Program, printed);
        self.text += printed;
        Ok(())
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn tail(&self) -> &str {
        tail(&self.text, 4096)
    }

    /// The next whole line that holds `part`. Lines before it are passed over for good.
    pub fn next_line_with(&mut self, part: &str) -> Option<String> {
        while let Some(length) = self.text[self.searched..].find('\n') {
            let line = &self.text[self.line_start..self.searched + length];
            self.searched += length + 1;
            self.line_start = self.searched;
            if line.contains(part) {
                return Some(line.into());
            }
        }
        self.searched = self.text.len();
        None
    }
}
