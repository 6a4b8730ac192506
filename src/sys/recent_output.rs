//! The part of a debugger's output that explains a failure.

use crate::sys::text::{contains, head, re, tail};

/// How much is kept from the start of a crash's report. It holds the top 50 frames or so.
const LONGEST_CRASH: usize = 8 << 10;

/// The end of a stream of text. Once GDB reports a crash, the start of that report is kept
/// instead, because its first frames say where the crash was.
pub(crate) struct RecentOutput {
    text: String,
    limit: usize,
    /// Where the report of a crash starts in `text`.
    crash: Option<usize>,
}

impl RecentOutput {
    /// Keeps about the last `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self {
            text: String::new(),
            limit,
            crash: None,
        }
    }

    pub fn push(&mut self, more: &str) {
        // The first line of a report may arrive in pieces.
        let open_line = self.text.rfind('\n').map_or(0, |newline| newline + 1);
        self.text += more;
        if self.crash.is_none()
            && let Some(start) = start_of_crash(&self.text[open_line..])
        {
            let (before, report) = self.text.split_at(open_line + start);
            let before = tail(before, self.limit);
            self.crash = Some(before.len());
            self.text = format!("{before}{report}");
        }
        match self.crash {
            Some(start) => self
                .text
                .truncate(head(&self.text, start + LONGEST_CRASH).len()),
            None if self.text.len() > 4 * self.limit => {
                self.text = tail(&self.text, self.limit).into();
            }
            None => {}
        }
    }

    pub fn text(&self) -> &str {
        match self.crash {
            Some(_) => &self.text,
            None => tail(&self.text, self.limit),
        }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.limit);
    }
}

/// The start of the line with which GDB reports a fatal signal or an internal error.
pub(crate) fn start_of_crash(text: &str) -> Option<usize> {
    if !contains(text, "Fatal signal: ") && !contains(text, ": internal-") {
        return None;
    }
    let report = re!(r"(?m)^(?:Fatal signal: |.*?\w:\d+: internal-(?:error|warning): )");
    report.find(text).map(|found| found.start())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_end_is_kept_unless_there_is_a_crash() {
        let mut recent = RecentOutput::new(8);
        recent.push(&"old line\n".repeat(100));
        recent.push("run\n");
        assert_eq!(recent.text(), "ine\nrun\n");

        for piece in [
            "Fatal sig",
            "nal: Aborted\n0x1 top\n",
            &"0x2 outer\n".repeat(5000),
        ] {
            recent.push(piece);
        }
        assert!(
            recent
                .text()
                .starts_with("ine\nrun\nFatal signal: Aborted\n0x1 top\n")
        );
        assert_eq!(recent.text().len(), 8 + LONGEST_CRASH);
    }
}
