//! What a program prints, on a terminal of its own.

use std::cell::{Cell, RefCell};
use std::os::fd::{AsFd, BorrowedFd};

use super::{MOST_OUTPUT, too_much};
use crate::Result;
use crate::case::Host;
use crate::error::IoContext;
use crate::event::Speaker;
use crate::system::Pty;
use crate::text::Decoder;

/// More than a terminal buffers, so that a program that prints for ever cannot keep us reading.
const MOST_READS_AT_ONCE: usize = 64;

pub(crate) struct ProgramOutput {
    pub(super) pty: Pty,
    decoder: RefCell<Decoder>,
    text: RefCell<String>,
    /// Where `next_line_with` goes on from, and how far it has seen no newline.
    cursor: Cell<(usize, usize)>,
}

impl ProgramOutput {
    pub fn open() -> Result<Self> {
        let pty = Pty::open().cannot("open a terminal for the program")?;
        Ok(Self {
            pty,
            decoder: RefCell::default(),
            text: RefCell::default(),
            cursor: Cell::default(),
        })
    }

    /// Takes in what has been printed so far.
    pub fn read(&self, host: &Host) -> Result<()> {
        let (mut buffer, mut text) = ([0; 8192], self.text.borrow_mut());
        for _ in 0..MOST_READS_AT_ONCE {
            let Ok(count @ 1..) = rustix::io::read(&self.pty.master, &mut buffer) else {
                break;
            };
            if text.len() > MOST_OUTPUT {
                return Err(too_much("a program's output", &text));
            }
            let piece = self.decoder.borrow_mut().decode(&buffer[..count]);
            host.say(Speaker::Program, &piece);
            *text += &piece;
        }
        Ok(())
    }

    pub fn text(&self) -> String {
        self.text.borrow().clone()
    }

    pub fn tail(&self) -> String {
        crate::text::tail(&self.text.borrow(), 4096).into()
    }

    /// The next whole line that holds `part`. Lines before it are passed over for good.
    pub fn next_line_with(&self, part: &str) -> Option<String> {
        let (text, (mut start, mut searched)) = (self.text.borrow(), self.cursor.get());
        while let Some(length) = text[searched..].find('\n') {
            let line = &text[start..searched + length];
            searched += length + 1;
            start = searched;
            if line.contains(part) {
                self.cursor.set((start, searched));
                return Some(line.into());
            }
        }
        self.cursor.set((start, text.len()));
        None
    }
}

impl AsFd for ProgramOutput {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.pty.master.as_fd()
    }
}
