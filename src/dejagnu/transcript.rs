//! Turns the `gdb.sum` and `gdb.log` of a running `runtest` into events.
//!
//! `runtest` exits 0 when a program does not build, and when everything is skipped. So its results
//! are passed on as they are, and an UNRESOLVED of ours is added for each way in which they could
//! look better than the run was.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::exp_file::ExpFile;
use super::hip_compiler::CANNOT_BUILD;
use super::skips;
use super::summary::{SummaryLabel, SummaryLine, without_remark};
use crate::results::check::{Cause, Check, Failure, Verdict, title};
use crate::results::event::{CaseEvent, Speaker};
use crate::sys::sanitizer::SanitizerReports;
use crate::sys::system::{self, Exit};
use crate::sys::text::{Decoder, head, re, tail};

/// How much of the log is shown with a failure.
const EVIDENCE_BYTES: usize = 1500;
const LONGEST_PROCESS_NAME: usize = 15;

/// What a file tests, which decides whether it may be skipped for want of a compiler.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum FileSubject {
    /// Programs that do not build are common: few machines have Ada, Fortran and Rust.
    Host,
    Gpu,
    /// A GPU file on a target that has no GPU.
    AbsentGpu,
}

/// A file that another process is writing, and may not have made yet.
struct GrowingFile {
    path: PathBuf,
    file: Option<File>,
    decoder: Decoder,
    unread: String,
}

impl GrowingFile {
    fn new(path: PathBuf) -> Self {
        Self {
            path,
            file: None,
            decoder: Decoder::default(),
            unread: String::new(),
        }
    }

    fn refresh(&mut self) {
        if self.file.is_none() {
            self.file = File::open(&self.path).ok();
        }
        let mut bytes = Vec::new();
        if let Some(file) = &mut self.file {
            // What cannot be read shows as a summary that is cut off.
            let _ = file.read_to_end(&mut bytes);
        }
        self.unread += &self.decoder.decode(&bytes);
    }

    fn take_whole_lines(&mut self) -> String {
        let end = self.unread.rfind('\n').map_or(0, |newline| newline + 1);
        self.unread.drain(..end).collect()
    }
}

pub(crate) struct RuntestTranscript {
    script: String,
    testsuite: PathBuf,
    subject: FileSubject,
    folder: PathBuf,
    summary: GrowingFile,
    log: GrowingFile,
    /// Whether the counts have begun, after which Tcl errors are only repeated.
    has_ended: bool,
    variations: usize,
    /// The variation that is running.
    variation: Option<String>,
    results: usize,
    /// The end of the log since the last result.
    evidence: String,
    /// ERROR lines that no UNRESOLVED has followed.
    open_errors: Vec<String>,
    sanitizer_reports: SanitizerReports,
    events: Vec<CaseEvent>,
}

impl RuntestTranscript {
    pub fn new(script: &ExpFile, subject: FileSubject, folder: &Path) -> Self {
        Self {
            script: script.path.clone(),
            testsuite: script.testsuite.clone(),
            subject,
            folder: folder.into(),
            summary: GrowingFile::new(folder.join("gdb.sum")),
            log: GrowingFile::new(folder.join("gdb.log")),
            has_ended: false,
            variations: 0,
            variation: None,
            results: 0,
            evidence: String::new(),
            open_errors: Vec::new(),
            sanitizer_reports: SanitizerReports::default(),
            events: Vec::new(),
        }
    }

    /// The events of what has been written since the last call.
    pub fn catch_up(&mut self) -> Vec<CaseEvent> {
        // runtest writes a result to the summary before the log. Reading the log first ensures that
        // each result in it is known, and is not passed on as dialogue.
        self.log.refresh();
        self.summary.refresh();
        for line in self.summary.take_whole_lines().lines() {
            self.read_line(line);
        }
        let rest = self.log.take_whole_lines();
        self.say(rest);
        std::mem::take(&mut self.events)
    }

    /// The last events. `complaints` is what `runtest` wrote to its standard error.
    pub fn finish(&mut self, exit: &Exit, complaints: &str, debugger: &Path) -> Vec<CaseEvent> {
        self.events = self.catch_up();
        let last_line = std::mem::take(&mut self.log.unread);
        self.say(last_line);
        self.judge_builds();
        if !self.open_errors.is_empty() {
            let errors = self.open_errors.join("\n");
            let cause = if self.has_lost_debugger() {
                Cause::Crash
            } else {
                Cause::Error
            };
            self.unresolved("DejaGnu reports no error", "no ERROR line", errors, cause);
        }
        // runtest exits 1 after a FAIL and 2 after a Tcl error, which have their own lines.
        if !self.has_ended || !matches!(exit, Exit::Code(0..=2)) {
            let complaints = tail(complaints, EVIDENCE_BYTES);
            let actual = format!("runtest {exit}\n{complaints}");
            self.unresolved("runtest finishes", "a whole gdb.sum", actual, Cause::Error);
        }
        self.judge_cores(debugger);
        if self.results == 0 {
            self.record(Check::new(
                "the file records no result",
                Verdict::Untested,
                None,
            ));
        }
        std::mem::take(&mut self.events)
    }

    /// Takes the sanitizers' reports that the log has held so far.
    pub fn sanitizer_reports(&mut self) -> SanitizerReports {
        self.sanitizer_reports.finish();
        std::mem::take(&mut self.sanitizer_reports)
    }

    fn read_line(&mut self, line: &str) {
        match SummaryLine::parse(line) {
            Some(SummaryLine::Scheduled) if self.variation.is_none() => self.variations += 1,
            Some(SummaryLine::Variation(name)) => self.variation = Some(name.into()),
            Some(SummaryLine::End) => self.has_ended = true,
            Some(SummaryLine::Labelled(label, text)) if !self.has_ended => {
                self.say_up_to(line);
                if let SummaryLabel::Result(verdict) = label {
                    return self.read_result(verdict, text);
                }
                if label == SummaryLabel::Error {
                    self.open_errors.push(line.into());
                    self.evidence += &format!("{line}\n");
                }
                self.events.push(CaseEvent::Note(line.into()));
            }
            _ => {}
        }
    }

    fn read_result(&mut self, verdict: Verdict, text: &str) {
        let prefix = format!("{}: ", self.script);
        let name = text.strip_prefix(&prefix).unwrap_or(text);
        // The results of several variations would otherwise have the same names.
        let mut check = match self.variation.as_ref().filter(|_| self.variations > 1) {
            Some(variation) => check_titled(&format!("{variation}: {name}"), verdict),
            None => check_titled(name, verdict),
        };
        let evidence = std::mem::take(&mut self.evidence);
        if verdict.is_unexpected() {
            check.failure = Some(Failure {
                expected: format!("what {} asks for", self.script),
                actual: last_lines(&evidence).into(),
                ..Failure::default()
            });
            if text.contains("(timeout)") {
                check.cause = Some(Cause::Timeout);
            } else if text.contains("(GDB internal error)") {
                check.cause = Some(Cause::Crash);
            }
        }
        if verdict == Verdict::Unresolved {
            if self.has_lost_debugger() {
                check.cause = Some(Cause::Crash);
            }
            self.open_errors.clear();
        }
        self.record(check);

        if self.subject == FileSubject::Gpu && skips::is_refusal_of_gpu(name, &self.testsuite) {
            let actual = format!("{}{name}", last_lines(&evidence));
            let expected = "that it finds the GPU and the compiler, which this target has";
            self.unresolved(
                "the testsuite can use the GPU",
                expected,
                actual,
                Cause::Build,
            );
        }
    }

    /// Whether GDB's library has said, in an open error, that the debugger died.
    fn has_lost_debugger(&self) -> bool {
        let loss = re!(r"[Pp]rocess no longer exists|\(eof\)|from internal error");
        self.open_errors.iter().any(|error| loss.is_match(error))
    }

    fn judge_builds(&mut self) {
        if self.subject == FileSubject::Host {
            return;
        }
        let builds = skips::failed_builds(&self.folder);
        // A program that the target cannot build must not hide a program that is broken.
        let broken = builds.iter().find(|it| !it.contains(CANNOT_BUILD));
        let Some(messages) = broken.or(builds.first()) else {
            return;
        };
        let name = "the program builds";
        match messages.split_once(CANNOT_BUILD) {
            Some((_, reason)) => {
                let reason = reason.lines().next().map(String::from);
                self.record(Check::new(name, Verdict::Unsupported, reason));
            }
            None => {
                let messages = head(messages, EVIDENCE_BYTES).into();
                self.unresolved(name, "no message from the compiler", messages, Cause::Build);
            }
        }
    }

    /// Tests keep the cores that they want in folders of their own, so as in `make check`, only the
    /// working folder is looked at.
    fn judge_cores(&mut self, debugger: &Path) {
        let debugger = debugger.file_name().unwrap_or_default().to_string_lossy();
        for entry in self.folder.read_dir().into_iter().flatten().flatten() {
            let Some(dumped) = system::dumped_process(&entry.path()) else {
                continue;
            };
            let path = entry.path().display().to_string();
            // The debugger may be a launcher of builds such as `rocgdb-py3.12`.
            let name = dumped.name;
            if name == "gdb"
                || name.starts_with("rocgdb")
                || name == head(&debugger, LONGEST_PROCESS_NAME)
            {
                self.unresolved(
                    "the debugger leaves no core file",
                    "no core file",
                    path,
                    Cause::Crash,
                );
            } else {
                let warning = format!("{name} left the core file {path}");
                self.events.push(CaseEvent::Warning(warning));
            }
        }
    }

    /// Passes on the log as far as `line`, which is left out because an event stands for it.
    fn say_up_to(&mut self, line: &str) {
        let before = match self.log.unread.find(&format!("{line}\n")) {
            Some(start) => {
                let before = self.log.unread[..start].into();
                self.log.unread.drain(..=start + line.len());
                before
            }
            None => self.log.take_whole_lines(),
        };
        self.say(before);
    }

    fn say(&mut self, text: String) {
        if text.is_empty() {
            return;
        }
        self.sanitizer_reports.read(&text);
        self.evidence =
            tail(&self.evidence, EVIDENCE_BYTES).to_owned() + tail(&text, EVIDENCE_BYTES);
        let speaker = Speaker::Debugger;
        self.events.push(CaseEvent::Dialogue { speaker, text });
    }

    fn record(&mut self, check: Check) {
        self.results += 1;
        self.events.push(CaseEvent::Check(check));
    }

    fn unresolved(&mut self, name: &str, expected: &str, actual: String, cause: Cause) {
        let mut check = Check::new(name, Verdict::Unresolved, None).caused_by(cause);
        check.failure = Some(Failure {
            expected: expected.into(),
            actual,
            ..Failure::default()
        });
        self.record(check);
    }
}

/// The end of `log`, from the start of a line if it has to be cut.
fn last_lines(log: &str) -> &str {
    let end = tail(log, EVIDENCE_BYTES);
    match end.split_once('\n') {
        Some((_, lines)) if end.len() == EVIDENCE_BYTES && !lines.is_empty() => lines,
        _ => end,
    }
}

/// A check that our reports write as exactly `text`, with its remark apart wherever that allows.
fn check_titled(text: &str, verdict: Verdict) -> Check {
    if verdict != Verdict::Pass
        && let Some(name) = without_remark(text)
    {
        let remark = &text[name.len() + " (".len()..text.len() - ")".len()];
        let remark = re!("^PRMS:? ").replace(remark, "");
        let check = Check::new(name, verdict, Some(remark.into()));
        if title(&check) == text {
            return check;
        }
    }
    Check::new(text, verdict, None)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_result_is_written_as_it_was_read() {
        let cases = [
            ("run (timeout)", Verdict::Fail, "run"),
            ("run (PRMS: gdb/7)", Verdict::KFail, "run"),
            ("run (no prelink)", Verdict::XFail, "run (no prelink)"),
            ("run (got f (1))", Verdict::Fail, "run (got f (1))"),
            ("print f (1)", Verdict::Pass, "print f (1)"),
        ];
        for (text, verdict, name) in cases {
            let check = check_titled(text, verdict);
            assert_eq!((&*check.name, &*title(&check)), (name, text));
        }
    }
}
