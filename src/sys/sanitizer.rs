//! Finds the reports of AddressSanitizer and its kin in any output.

use serde::{Deserialize, Serialize};

use crate::sys::text::{contains, head, re, tail};

/// The most that is kept of the reports of one kind.
const LONGEST_REPORT: usize = 12 << 10;
const LONGEST_LINE: usize = 4 << 10;

/// The reports in a stream of text, which may arrive in any pieces.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SanitizerReports {
    pub errors: String,
    /// A leak at exit harms no debugging session, so it is only a warning.
    pub leaks: String,
    #[serde(skip)]
    open: Option<SanitizerReportKind>,
    #[serde(skip)]
    unfinished_line: String,
}

#[derive(Clone, Copy, Debug)]
enum SanitizerReportKind {
    /// It goes on to its summary.
    Error,
    /// UndefinedBehaviorSanitizer's, which may have a stack and a summary, or neither.
    UndefinedBehaviour,
    Leak,
}

impl SanitizerReports {
    pub fn in_text(text: &str) -> Self {
        let mut reports = Self::default();
        reports.read(text);
        reports.finish();
        reports
    }

    pub fn read(&mut self, text: &str) {
        self.unfinished_line += text;
        let all = std::mem::take(&mut self.unfinished_line);
        let (lines, rest) = all.split_at(all.rfind('\n').map_or(0, |at| at + 1));
        if self.open.is_some() || may_hold_a_report(lines) {
            lines.lines().for_each(|line| self.read_line(line));
        }
        self.unfinished_line = tail(rest, LONGEST_LINE).into();
    }

    /// Reads a last line that has no newline.
    pub fn finish(&mut self) {
        self.read("\n");
    }

    pub fn extend(&mut self, other: &Self) {
        self.errors += &other.errors;
        self.leaks += &other.leaks;
    }

    fn read_line(&mut self, line: &str) {
        // On a terminal, a report is in colour.
        let line = &anstream::adapter::strip_str(line).to_string();
        let is_summary = line.starts_with("SUMMARY: ");
        if let Some(kind) = start_of_report(line) {
            self.open = Some(kind);
        } else if let Some(SanitizerReportKind::UndefinedBehaviour) = self.open
            && !is_summary
            && !line.starts_with("    #")
        {
            self.open = None;
        }
        let report = match self.open {
            Some(SanitizerReportKind::Error | SanitizerReportKind::UndefinedBehaviour) => {
                &mut self.errors
            }
            Some(SanitizerReportKind::Leak) => &mut self.leaks,
            None => return,
        };
        if report.len() < LONGEST_REPORT {
            report.extend([head(line, LONGEST_LINE), "\n"]);
        }
        if is_summary {
            self.open = None;
        }
    }
}

fn may_hold_a_report(text: &str) -> bool {
    contains(text, "Sanitizer") || contains(text, " runtime error: ")
}

fn start_of_report(line: &str) -> Option<SanitizerReportKind> {
    if !may_hold_a_report(line) {
        return None;
    }
    // A source line or a value that holds such words is no report.
    if re!(r#"^(?:\(gdb\) )?(?:\d+\t|\$\d+ = .*")"#).is_match(line) {
        None
    } else if re!(r"==\d+==ERROR: LeakSanitizer: detected memory leaks").is_match(line) {
        Some(SanitizerReportKind::Leak)
    } else if re!(r"(?:==\d+==ERROR: \w+|WARNING: Thread|WARNING: Memory)Sanitizer").is_match(line)
    {
        Some(SanitizerReportKind::Error)
    } else if re!(r"(?::\d+|<unknown>|\)): runtime error: ").is_match(line) {
        Some(SanitizerReportKind::UndefinedBehaviour)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reports_are_found_in_any_pieces() {
        let text = "Continuing.\na.c:3:5: runtime error: overflow\nnext reply\n\
            ==7==ERROR: LeakSanitizer: detected memory leaks\n\nSUMMARY: AddressSanitizer: 4 byte(s) leaked\n\
            $1 = \"==7==ERROR: AddressSanitizer\"\n(gdb) ==7==ERROR: AddressSanitizer: SEGV";
        let mut reports = SanitizerReports::default();
        text.split_inclusive(|_| true)
            .for_each(|piece| reports.read(piece));
        reports.finish();
        assert_eq!(
            reports.errors,
            "a.c:3:5: runtime error: overflow\n(gdb) ==7==ERROR: AddressSanitizer: SEGV\n"
        );
        assert_eq!(reports.leaks.lines().count(), 3);
    }

    #[test]
    fn a_report_is_found_in_colour_and_in_the_middle_of_a_value() {
        let text = "12\tputs(\"a.c:1: runtime error: no\");\n\
            $1 = \x1b[1ma.c:3:5:\x1b[1m\x1b[31m runtime error: \x1b[0moverflow\n";
        assert_eq!(
            SanitizerReports::in_text(text).errors,
            "$1 = a.c:3:5: runtime error: overflow\n"
        );
    }
}
