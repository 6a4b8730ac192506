//! Reads the `gdb.sum` and `gdb.log` of a running `runtest` as one sequence.
//!
//! The summary says which lines of the log are results, and where the file's own part of it begins
//! and ends. What a debugger prints can look like either.

use std::ops::Range;
use std::path::Path;

use super::growing_file::GrowingFile;
use super::summary::SummaryLine;
use crate::results::event::{LONGEST_SPEECH, RUNTEST_LOG};
use crate::sys::text::{decode, whole_lines};

#[derive(Debug, PartialEq)]
pub(super) enum ReportPiece {
    /// Text of the log, and where it is there.
    Dialogue(String, Range<u64>),
    /// A line of the summary. One that `is_cut_from_log` was in the log at this point.
    Line { text: String, is_cut_from_log: bool },
    /// A line of the file's part of the summary that has no form, such as a compiler's message. The
    /// log has it as dialogue.
    FreeText(String),
}

/// Whether `runtest` may be in the middle of writing a line to its two files.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum RuntestActivity {
    Writing,
    /// It waits for our answer, or is gone.
    Still,
}

#[derive(Clone, Copy, PartialEq)]
enum SummaryPlace {
    /// Before the file has started on this board.
    Heading,
    InFile,
    /// The counts have begun, after which Tcl errors are only repeated.
    Ended,
}

/// Where a line of the summary is in the unread part of the log.
#[derive(Clone, Copy, PartialEq)]
enum LogSearch {
    At(usize),
    Missing,
    Needless,
}

pub(super) struct ReportPair {
    summary: GrowingFile,
    log: GrowingFile,
    place: SummaryPlace,
    /// Whether the summary's last line was empty. It is held back, since one starts each banner.
    holds_empty_line: bool,
    pieces: Vec<ReportPiece>,
}

impl ReportPair {
    pub fn new(folder: &Path) -> Self {
        Self {
            summary: GrowingFile::new(folder.join("gdb.sum")),
            log: GrowingFile::new(folder.join(RUNTEST_LOG)),
            place: SummaryPlace::Heading,
            holds_empty_line: false,
            pieces: Vec::new(),
        }
    }

    /// Whether the summary has reached the counts of the whole run.
    pub fn has_ended(&self) -> bool {
        self.place == SummaryPlace::Ended
    }

    /// What has been written since the last call.
    pub fn catch_up(&mut self, activity: RuntestActivity) -> Vec<ReportPiece> {
        // runtest writes a result to the summary before the log. Reading the log first ensures that
        // each result in it is known, and is not passed on as dialogue.
        self.log.refresh();
        self.summary.refresh();
        while let Some(end) = memchr::memchr(b'\n', self.summary.unread()) {
            let line = self.summary.unread()[..=end].to_vec();
            let text = decode(&line).trim_end_matches('\n').to_owned();
            let in_log = self.find_in_log(&line, &text);
            if in_log == LogSearch::Missing && activity == RuntestActivity::Writing {
                break;
            }
            self.summary.take(line.len());
            self.read_line(text, line.len(), in_log);
        }
        if self.place == SummaryPlace::InFile {
            self.pass_on(whole_lines(self.log.unread()).len());
        }
        std::mem::take(&mut self.pieces)
    }

    /// All that is left once `runtest` is gone.
    pub fn finish(&mut self) -> Vec<ReportPiece> {
        self.pieces = self.catch_up(RuntestActivity::Still);
        if !self.has_ended() {
            self.pass_on(self.log.unread().len());
        }
        std::mem::take(&mut self.pieces)
    }

    fn find_in_log(&self, line: &[u8], text: &str) -> LogSearch {
        let log = self.log.unread();
        let start = match (self.place, SummaryLine::parse(text)) {
            (SummaryPlace::Heading, Some(SummaryLine::Script(_)))
            | (SummaryPlace::InFile, Some(SummaryLine::Labelled(..))) => {
                memchr::memmem::find(log, line)
            }
            (SummaryPlace::InFile, Some(SummaryLine::VariationEnd | SummaryLine::End)) => {
                memchr::memmem::rfind(log, &[b"\n", line].concat())
            }
            _ => return LogSearch::Needless,
        };
        start.map_or(LogSearch::Missing, LogSearch::At)
    }

    /// `length` is that of the line in the files.
    fn read_line(&mut self, text: String, length: usize, in_log: LogSearch) {
        let parsed = SummaryLine::parse(&text);
        let is_banner = matches!(parsed, Some(SummaryLine::VariationEnd | SummaryLine::End));
        if std::mem::take(&mut self.holds_empty_line) && !is_banner {
            self.pieces.push(ReportPiece::FreeText(String::new()));
        }
        match (self.place, in_log) {
            (SummaryPlace::InFile, LogSearch::At(start)) => self.pass_on(start),
            (SummaryPlace::InFile, LogSearch::Missing) => {
                self.pass_on(whole_lines(self.log.unread()).len());
            }
            (_, LogSearch::At(start)) => drop(self.log.take(start)),
            _ => {}
        }
        let is_cut_from_log = matches!(in_log, LogSearch::At(_));
        if is_cut_from_log {
            self.log.take(length);
        }
        match (self.place, parsed) {
            (SummaryPlace::Ended, _) => {}
            (_, Some(SummaryLine::End)) => self.place = SummaryPlace::Ended,
            (_, Some(SummaryLine::VariationEnd)) => self.place = SummaryPlace::Heading,
            (SummaryPlace::InFile, None) if text.is_empty() => self.holds_empty_line = true,
            (SummaryPlace::InFile, None | Some(SummaryLine::Scheduled)) => {
                self.pieces.push(ReportPiece::FreeText(text));
            }
            (SummaryPlace::InFile, Some(SummaryLine::Script(_))) => {}
            (_, parsed) => {
                if matches!(parsed, Some(SummaryLine::Script(_))) {
                    self.place = SummaryPlace::InFile;
                }
                self.pieces.push(ReportPiece::Line {
                    text,
                    is_cut_from_log,
                });
            }
        }
    }

    /// Passes on the next `bytes` of the log.
    fn pass_on(&mut self, mut bytes: usize) {
        while bytes > 0 {
            let lines = whole_lines(&self.log.unread()[..bytes.min(LONGEST_SPEECH)]);
            let length = match lines.len() {
                length if length > 0 && bytes > LONGEST_SPEECH => length,
                _ => bytes.min(LONGEST_SPEECH),
            };
            bytes -= length;
            let (piece, place) = self.log.take(length);
            self.pieces
                .push(ReportPiece::Dialogue(decode(piece), place));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_that_is_in_the_summary_alone_waits_for_its_place_in_the_log() {
        let folder = tempfile::tempdir().unwrap();
        let mut reports = ReportPair::new(folder.path());
        let write = |name, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
        let line = |text: &str| ReportPiece::Line {
            text: text.into(),
            is_cut_from_log: true,
        };
        write("gdb.sum", "Running /a.exp ...\nPASS: one\n");
        write("gdb.log", "heading\nRunning /a.exp ...\n");
        let pieces = reports.catch_up(RuntestActivity::Writing);
        assert_eq!(pieces, [line("Running /a.exp ...")]);

        write("gdb.log", "heading\nRunning /a.exp ...\n(gdb) PASS: one\n");
        let prompt = ReportPiece::Dialogue("(gdb) ".into(), 27..33);
        let pieces = reports.catch_up(RuntestActivity::Writing);
        assert_eq!(pieces, [prompt, line("PASS: one")]);
    }
}
