//! Turns the `gdb.sum` and `gdb.log` of a running `runtest` into events.
//!
//! `runtest` exits 0 when a program does not build, and when everything is skipped. So its results
//! are passed on as they are, and an UNRESOLVED of ours is added for each way in which they could
//! look better than the run was.

use std::path::{Path, PathBuf};

use super::exp_file::ExpFile;
use super::hip_compiler::CANNOT_BUILD;
use super::report_pair::{ReportPair, ReportPiece, RuntestActivity};
use super::requests::RuntestNews;
use super::skips;
use super::summary::{CORE_FILES_ROW, PLAIN_VARIATION, SummaryLabel, SummaryLine, without_remark};
use super::workspace::PROBES_LINK;
use crate::results::check::{Cause, Check, Failure, Verdict, title};
use crate::results::event::CaseEvent;
use crate::results::format::RunResults;
use crate::sys::files;
use crate::sys::recent_output::RecentOutput;
use crate::sys::sanitizer::SanitizerReports;
use crate::sys::system::{self, Exit};
use crate::sys::text::{count, head, one_line, re, tail};

/// How much of the log is shown with a failure.
const EVIDENCE_BYTES: usize = 1500;
/// Why HIP does not compile. It is kept beside the probes' answers, since later files get only those.
const HIP_PROBE_MESSAGES: &str = "hip-probe-messages";
const BUILD_CHECK: &str = "the program builds";
/// The signals of a fault. The library itself ends the debugger with others.
const FAULTS: [i32; 7] = [
    libc::SIGILL,
    libc::SIGTRAP,
    libc::SIGABRT,
    libc::SIGBUS,
    libc::SIGFPE,
    libc::SIGSEGV,
    libc::SIGSYS,
];

/// What a file tests, which decides whether it may be skipped for want of a compiler.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileSubject {
    /// Programs that do not build are common: few machines have Ada, Fortran and Rust.
    Host,
    Gpu,
    /// A GPU file on a target that has no GPU.
    AbsentGpu,
}

pub(super) struct RuntestTranscript {
    script: String,
    subject: FileSubject,
    /// Where `runtest` works.
    folder: PathBuf,
    reports: ReportPair,
    variations: usize,
    /// The variation that is running.
    variation: Option<String>,
    results: usize,
    /// The log since the last result.
    evidence: RecentOutput,
    /// The command and the expectation of the next result, if that is a failure.
    next_failure: Failure,
    /// The compiler's messages for each build that failed and that no result stands for.
    failed_builds: Vec<String>,
    /// ERROR lines that no UNRESOLVED has followed.
    open_errors: Vec<String>,
    /// How each debugger ended that died of a fault when it was closed.
    faults_at_exit: Vec<Exit>,
    sanitizer_reports: SanitizerReports,
    events: Vec<CaseEvent>,
}

impl RuntestTranscript {
    /// `runtest` works in `folder`, and writes its reports to `out`.
    pub fn new(script: &ExpFile, subject: FileSubject, folder: &Path, out: &Path) -> Self {
        Self {
            script: script.path.clone(),
            subject,
            folder: folder.into(),
            reports: ReportPair::new(out),
            variations: 0,
            variation: None,
            results: 0,
            evidence: RecentOutput::new(EVIDENCE_BYTES),
            next_failure: Failure::default(),
            failed_builds: Vec::new(),
            open_errors: Vec::new(),
            faults_at_exit: Vec::new(),
            sanitizer_reports: SanitizerReports::default(),
            events: Vec::new(),
        }
    }

    /// The events of what has been written since the last call.
    pub fn catch_up(&mut self, activity: RuntestActivity) -> Vec<CaseEvent> {
        for piece in self.reports.catch_up(activity) {
            self.read(piece);
        }
        std::mem::take(&mut self.events)
    }

    /// Takes news that follows all that [`catch_up`](Self::catch_up) has read.
    pub fn hear(&mut self, news: RuntestNews) {
        match news {
            RuntestNews::Failing { command, pattern } => {
                self.next_failure.command = (!command.is_empty()).then_some(command);
                if !pattern.is_empty() {
                    let pattern = one_line(head(&pattern, EVIDENCE_BYTES));
                    self.next_failure.expected = format!("a match for /{pattern}/");
                }
            }
            RuntestNews::FailedBuild(messages) => {
                self.failed_builds
                    .push(head(&messages, EVIDENCE_BYTES).into());
            }
            RuntestNews::FailedHipProbe(messages) => {
                // Without the file, a skip is still red, and only lacks its cause.
                let _ = files::replace(&self.hip_probe_messages(), head(&messages, EVIDENCE_BYTES));
            }
            RuntestNews::DebuggerEnded(exit) => {
                self.faults_at_exit.extend(is_fault(&exit).then_some(exit));
            }
        }
    }

    /// The last events. `complaints` is what `runtest` wrote to its standard error.
    pub fn finish(&mut self, exit: &Exit, complaints: &str, debugger: &Path) -> Vec<CaseEvent> {
        for piece in self.reports.finish() {
            self.read(piece);
        }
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
        if !self.reports.has_ended() || !matches!(exit, Exit::Code(0..=2)) {
            let complaints = tail(complaints, EVIDENCE_BYTES);
            let actual = format!("runtest {exit}\n{complaints}");
            self.unresolved("runtest finishes", "a whole gdb.sum", actual, Cause::Error);
        }
        if let Some(exit) = self.faults_at_exit.first() {
            let actual = format!("the debugger {exit} when it was closed");
            self.unresolved(
                "the debugger ends cleanly",
                "no fault",
                actual,
                Cause::Crash,
            );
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

    fn hip_probe_messages(&self) -> PathBuf {
        self.folder.join(PROBES_LINK).join(HIP_PROBE_MESSAGES)
    }

    fn read(&mut self, piece: ReportPiece) {
        match piece {
            // The log itself is kept, so the event gives only the place.
            ReportPiece::Dialogue(text, place) => {
                self.sanitizer_reports.read(&text);
                self.evidence.push(&text);
                self.events.push(CaseEvent::Logged(place));
            }
            ReportPiece::Line {
                text,
                is_cut_from_log,
            } => self.read_line(&text, is_cut_from_log),
            ReportPiece::FreeText(text) => self.events.push(CaseEvent::Note(text)),
        }
    }

    fn read_line(&mut self, line: &str, is_cut_from_log: bool) {
        match SummaryLine::parse(line) {
            Some(SummaryLine::Scheduled) if self.variation.is_none() => self.variations += 1,
            Some(SummaryLine::Variation(name)) => {
                self.variation = Some(name.into());
                if self.variations > 1 || name != PLAIN_VARIATION {
                    self.events.push(CaseEvent::Note(line.into()));
                }
            }
            Some(SummaryLine::Script(_)) => self.events.push(CaseEvent::Note(line.into())),
            Some(SummaryLine::Labelled(label, text)) => {
                self.events
                    .extend(is_cut_from_log.then_some(CaseEvent::LoggedLine));
                if let SummaryLabel::Result(verdict) = label {
                    return self.read_result(verdict, text);
                }
                if label == SummaryLabel::Error {
                    self.open_errors.push(line.into());
                    self.evidence.push(&format!("{line}\n"));
                }
                self.events.push(CaseEvent::Note(line.into()));
            }
            _ => {}
        }
    }

    fn read_result(&mut self, verdict: Verdict, text: &str) {
        let name = match text.strip_prefix(&format!("{}:", self.script)) {
            Some(name) => name.strip_prefix(' ').unwrap_or(name),
            None => text,
        };
        // The results of several variations would otherwise have the same names.
        let mut check = match self.variation.as_ref().filter(|_| self.variations > 1) {
            Some(variation) => check_titled(&format!("{variation}: {name}"), verdict),
            None => check_titled(name, verdict),
        };
        let mut failure = std::mem::take(&mut self.next_failure);
        if verdict.is_unexpected() {
            failure.actual = reply_in(self.evidence.text(), failure.command.as_deref()).into();
            check.failure = Some(failure);
            if text.contains("(timeout)") {
                check.cause = Some(Cause::Timeout);
            } else if text.contains("(GDB internal error)") {
                check.cause = Some(Cause::Crash);
            }
        }
        self.evidence.clear();
        if verdict == Verdict::Unresolved {
            if self.has_lost_debugger() {
                check.cause = Some(Cause::Crash);
            }
            self.open_errors.clear();
        }
        // A host file that goes on testing after a failed build has not needed that program.
        if self.subject == FileSubject::Host
            && let Some(messages) = std::mem::take(&mut self.failed_builds).pop()
            && !verdict.was_tested()
        {
            check = for_failed_build(check, messages);
        }
        self.record(check);

        if self.subject == FileSubject::Gpu && skips::is_refusal_of_gpu(name) {
            let messages = files::read_text(&self.hip_probe_messages()).unwrap_or_default();
            let expected = "that it finds the GPU and the compiler, which this target has";
            let actual = format!("{name}\n{messages}");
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
        let builds = &self.failed_builds;
        // A program that the target cannot build must not hide a program that is broken.
        let broken = builds.iter().find(|it| !it.contains(CANNOT_BUILD));
        let Some(messages) = broken.or(builds.first()).cloned() else {
            return;
        };
        self.record(match messages.split_once(CANNOT_BUILD) {
            Some((_, reason)) => {
                let reason = reason.lines().next().map(String::from);
                Check::new(BUILD_CHECK, Verdict::Unsupported, reason)
            }
            None if self.subject == FileSubject::Host => {
                for_failed_build(Check::new(BUILD_CHECK, Verdict::Untested, None), messages)
            }
            None => for_failed_build(Check::new(BUILD_CHECK, Verdict::Unresolved, None), messages),
        });
    }

    /// Tests keep the cores that they want in folders of their own, so as in `make check`, only the
    /// working folder is looked at.
    fn judge_cores(&mut self, debugger: &Path) {
        for entry in self.folder.read_dir().into_iter().flatten().flatten() {
            let Some(dumped) = system::dumped_process(&entry.path()) else {
                continue;
            };
            let row = format!("{CORE_FILES_ROW}\t1");
            self.events.push(CaseEvent::Note(row));
            let path = entry.path().display().to_string();
            if !dumped.is_debugger(debugger) {
                let warning = format!("{} left the core file {path}", dumped.name);
                self.events.push(CaseEvent::Warning(warning));
            } else if self.faults_at_exit.pop().is_none() {
                self.unresolved(
                    "the debugger leaves no core file",
                    "no core file",
                    path,
                    Cause::Crash,
                );
            }
        }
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

/// A launcher script passes a signal on as an exit code, 128 above its number.
fn is_fault(exit: &Exit) -> bool {
    FAULTS.into_iter().any(|signal| match exit {
        Exit::Code(code) => *code == 128 + signal,
        Exit::Signal(name) => *name == system::signal_name(signal),
    })
}

fn for_failed_build(mut check: Check, messages: String) -> Check {
    check.failure = Some(Failure {
        expected: "no message from the compiler".into(),
        actual: messages,
        ..Failure::default()
    });
    check.caused_by(Cause::Build)
}

/// Counts the files that were skipped, as `make check` skips them, for a program that does not build.
pub(crate) fn warning_of_failed_builds(results: &RunResults) -> Option<String> {
    let is_unbuilt =
        |check: &Check| check.cause == Some(Cause::Build) && !check.verdict.was_tested();
    let mut unbuilt = results
        .cases
        .iter()
        .filter(|case| case.checks().iter().any(is_unbuilt));
    let first = &unbuilt.next()?.id;
    Some(format!(
        "a program did not build in {}, such as {first}, so tests were skipped; gdb.log has the compiler's messages",
        count(1 + unbuilt.count(), ".exp file")
    ))
}

/// What follows the last echo of `command` in `log`, or else all of it, without the final prompt.
fn reply_in<'a>(log: &'a str, command: Option<&str>) -> &'a str {
    let echo = command.and_then(|command| {
        let line = format!("{command}\n");
        let after_prompt = log.rsplit_once(&format!("(gdb) {line}"));
        after_prompt
            .map(|(_, reply)| reply)
            .or_else(|| log.strip_prefix(&line))
    });
    let reply = echo.unwrap_or(log);
    reply.strip_suffix("(gdb) ").unwrap_or(reply)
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
