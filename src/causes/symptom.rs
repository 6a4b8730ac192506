//! What one failed check says about its cause.

use serde::Serialize;

use super::backtrace::Backtrace;
use super::changed_words::{ChangedWords, is_first_text};
use crate::results::check::{Cause, Check, Failure, Verdict};
use crate::results::masking::{lasting_name, without_numbers, without_places};
use crate::results::test_id::TestId;
use crate::sys::text::{head, re};

/// Of a piece of outside text in a summary.
const LONGEST_QUOTE: usize = 100;
/// How many frames of a sanitizer's report tell it from another. The first is often its own.
const SANITIZER_FRAMES: usize = 3;

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum SymptomKind {
    /// The debugger died of a signal, and printed its backtrace.
    Crash,
    InternalError,
    Sanitizer,
    /// The debugger ended or gave up, and did not say where.
    LostDebugger,
    Timeout,
    Build,
    /// An error of Tcl's or DejaGnu's, or one after which a case could not go on.
    Error,
    WrongAnswer,
    /// A known failure passes.
    Mended,
}

impl SymptomKind {
    pub fn is_a_crash(self) -> bool {
        self <= Self::LostDebugger
    }

    /// Whether such a failure is never the mere consequence of another.
    pub(super) fn names_its_cause(self) -> bool {
        self < Self::LostDebugger || self == Self::Build
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Symptom {
    pub kind: SymptomKind,
    /// Two failures of one kind have the same cause if this is equal.
    pub key: String,
    pub summary: String,
    /// The whole of a wrong answer. `key` leaves values out, so that it holds across tests.
    answer: String,
}

impl Symptom {
    /// `notes` are the lines that DejaGnu wrote between the result before `check` and it.
    pub(super) fn of(test: &TestId, check: &Check, notes: &[&str]) -> Self {
        let none = Failure::default();
        let failure = check.failure.as_ref().unwrap_or(&none);
        let evidence = Evidence {
            test,
            check,
            failure,
        };
        if matches!(check.verdict, Verdict::XPass | Verdict::KPass) {
            return evidence.mended();
        } else if check.cause == Some(Cause::Sanitizer) {
            return sanitizer_report(&failure.actual);
        } else if let Some(crash) = internal_error(&failure.actual).or_else(|| evidence.crash()) {
            return crash;
        }
        match (check.cause, dejagnu_error(notes, failure)) {
            (Some(Cause::Crash), _) => evidence.lost_debugger(),
            (Some(Cause::Timeout), _) => evidence.timeout(),
            (Some(Cause::Build), _) => evidence.build_error(),
            (_, Some(error)) => error,
            (Some(Cause::Error), _) => evidence.error().with_answer(failure),
            _ if check.verdict == Verdict::Unresolved => evidence.error().with_answer(failure),
            _ => evidence.wrong_answer().with_answer(failure),
        }
    }

    /// Whether `earlier`, from a run with another build of the debugger, is the same failure. A
    /// rebuild moves the lines and addresses of a crash.
    pub fn is_like(&self, earlier: &Self) -> bool {
        self.kind == earlier.kind
            && match self.kind.is_a_crash() {
                true => without_numbers(&self.key) == without_numbers(&earlier.key),
                false => self.key == earlier.key && self.answer == earlier.answer,
            }
    }

    fn new(kind: SymptomKind, key: String, summary: String) -> Self {
        Self {
            kind,
            key,
            summary,
            answer: String::new(),
        }
    }

    fn with_answer(self, failure: &Failure) -> Self {
        let answer = match &failure.diff {
            Some(diff) => without_places(&changed_lines(diff)),
            None => lasting_reply(&failure.actual),
        };
        Self { answer, ..self }
    }
}

/// The lines that a snapshot's diff changes, each after the command that it answers.
fn changed_lines(diff: &str) -> String {
    let mut lines = Vec::new();
    let mut command = None;
    for line in diff.lines() {
        if line.starts_with(['-', '+']) {
            lines.extend(command.take());
            lines.push(line);
        } else if line.starts_with(" (gdb) ") {
            command = Some(line);
        } else if line.starts_with("@@") {
            command = None;
        }
    }
    lines.join("\n")
}

/// The first line of `text` that is not blank, cut short for a summary.
pub(super) fn quoted(text: &str) -> String {
    let mut lines = text.lines().map(str::trim);
    let line = lines.find(|line| !line.is_empty()).unwrap_or("nothing");
    match head(line, LONGEST_QUOTE) {
        whole if whole == line => line.into(),
        start => format!("{start}..."),
    }
}

/// A reply without what differs between two runs that say the same.
fn lasting_reply(reply: &str) -> String {
    let reply = reply.trim().trim_end_matches("(gdb)").trim_end();
    without_places(&re!(r"(?m)^\$\d+ = ").replace_all(reply, "$$N = "))
}

fn internal_error(text: &str) -> Option<Symptom> {
    let found = re!(r"([\w.+-]+:\d+): (internal-(?:error|warning)): (.*)").captures(text)?;
    let (_, [place, kind, message]) = found.extract();
    // Some places report many faults, and then the message tells them apart.
    let key = format!("{place} {}", without_numbers(&without_places(message)));
    let summary = format!("{} at {place}: {}", kind.replace('-', " "), quoted(message));
    Some(Symptom::new(SymptomKind::InternalError, key, summary))
}

fn sanitizer_report(report: &str) -> Symptom {
    let headline = re!(r"(?m)^SUMMARY: (.*)|(\S+: runtime error: .*)").captures(report);
    let headline = headline.and_then(|found| found.get(1).or(found.get(2)));
    let headline = without_places(headline.map_or(report, |line| line.as_str()));
    // The values in a message may differ, but the numbers of the place before it may not.
    let mut key = match headline.split_once(": runtime error: ") {
        Some((place, message)) => format!("{place} {}", without_numbers(message)),
        None => headline.clone(),
    };
    let frames = re!(r"(?m)^ +#\d+ (?:0x\w+ +)?(?:in )?(.*)").captures_iter(report);
    for frame in frames.take(SANITIZER_FRAMES) {
        key += &format!("\n{}", without_places(&frame[1]));
    }
    let summary = quoted(&headline.replace("FOLDER/", ""));
    Symptom::new(SymptomKind::Sanitizer, key, summary)
}

/// The first `ERROR:` line that says what went wrong, and not only where.
fn dejagnu_error(notes: &[&str], failure: &Failure) -> Option<Symptom> {
    let frame = re!(r"^(?:tcl error (?:sourcing|code|info)|in testcase |-+$)");
    let lines = notes.iter().copied().chain(failure.actual.lines());
    let message = lines
        .filter_map(|line| line.strip_prefix("ERROR: "))
        .map(str::trim)
        .find(|message| !frame.is_match(message))?;
    let summary = format!("error: {}", quoted(message));
    let key = without_places(message);
    Some(Symptom::new(SymptomKind::Error, key, summary))
}

struct Evidence<'a> {
    test: &'a TestId,
    check: &'a Check,
    failure: &'a Failure,
}

impl Evidence<'_> {
    /// The key of a failure that nothing ties to any other.
    fn own_key(&self) -> String {
        format!("{}: {}", self.test, without_places(&self.check.name))
    }

    fn command(&self) -> Option<String> {
        let command = self.failure.command.as_deref()?.trim();
        (!command.is_empty()).then(|| lasting_name(command))
    }

    /// For failures that say only what happened, and in which command.
    fn in_command(&self, kind: SymptomKind, what: &str) -> Symptom {
        let (key, place) = match self.command() {
            Some(command) => (format!("{what}\n{command}"), format!("`{command}`")),
            None => (
                format!("{what}\n{}", self.own_key()),
                quoted(&self.check.name),
            ),
        };
        Symptom::new(kind, key, format!("{what} at {place}"))
    }

    fn crash(&self) -> Option<Symptom> {
        let backtrace = Backtrace::of_fatal_signal(&self.failure.actual)?;
        let frames = backtrace.top_frames();
        let names: Vec<String> = frames.iter().map(|frame| frame.name()).collect();
        let key = format!("{}\n{}", backtrace.signal, names.join("\n"));
        let mut summary = format!("the debugger crashed with {}", backtrace.signal);
        if let Some(function) = backtrace.function() {
            summary += &format!(" in {}", quoted(function));
        }
        (!frames.is_empty()).then(|| Symptom::new(SymptomKind::Crash, key, summary))
    }

    fn lost_debugger(&self) -> Symptom {
        let remark = self.check.remark.as_deref();
        let how = remark.filter(|remark| remark.starts_with("the debugger "));
        self.in_command(
            SymptomKind::LostDebugger,
            how.unwrap_or("the debugger crashed"),
        )
    }

    /// What was awaited is the end of a command, unless it is a line from the program.
    fn timeout(&self) -> Symptom {
        let awaited = self.failure.expected.rsplit_once(" within ");
        let awaited = awaited.map_or("", |(awaited, _)| awaited);
        if awaited.contains("the limit of the whole") {
            let summary = format!("{} reached its time limit", self.test);
            Symptom::new(SymptomKind::Timeout, self.test.to_string(), summary)
        } else if awaited.contains('"') || (self.command().is_none() && !awaited.is_empty()) {
            let summary = format!("timeout waiting for {}", quoted(awaited));
            Symptom::new(SymptomKind::Timeout, without_places(awaited), summary)
        } else {
            self.in_command(SymptomKind::Timeout, "timeout")
        }
    }

    fn build_error(&self) -> Symptom {
        let output = &self.failure.actual;
        let error = re!(r"(?m)(?:(?:^|: )(?:fatal )?error: |: (undefined reference))(.*)");
        let message = error.captures(output).map(|found| {
            let start = found.get(1).map_or("", |start| start.as_str());
            format!("{start}{}", &found[2])
        });
        // This one says only that a tool failed, whose own message was not understood.
        let message = message.filter(|it| !re!(r"exit (?:status|code)").is_match(it));
        let key = without_places(message.as_deref().unwrap_or(output).trim());
        let shown = message.as_deref().or(output.trim().lines().last());
        let summary = format!("build error: {}", quoted(shown.unwrap_or_default()));
        match key.is_empty() {
            true => Symptom::new(SymptomKind::Build, self.own_key(), summary),
            false => Symptom::new(SymptomKind::Build, key, summary),
        }
    }

    fn error(&self) -> Symptom {
        let Failure {
            expected, actual, ..
        } = self.failure;
        let reply = lasting_reply(actual);
        if reply.is_empty() {
            return Symptom::new(SymptomKind::Error, self.own_key(), quoted(&self.check.name));
        }
        let summary = match self.check.verdict == Verdict::Unresolved || expected.is_empty() {
            true => format!("error: {}", quoted(actual)),
            false => format!("expected {}, got {}", quoted(expected), quoted(actual)),
        };
        // What could not be read and has no words, such as `[0] = 7`, goes by its shape.
        let shape = without_numbers(&reply);
        let has_words = re!(r"\w\w").is_match(&shape) || shape == "<n>";
        let reply = if has_words { reply } else { shape };
        let key = format!("{}\n{reply}", without_places(expected));
        Symptom::new(SymptomKind::Error, key, summary)
    }

    fn mended(&self) -> Symptom {
        let reason = self.check.remark.as_deref();
        let summary = quoted(reason.unwrap_or(&self.check.name));
        Symptom::new(
            SymptomKind::Mended,
            reason.map_or_else(|| self.own_key(), String::from),
            format!("a known failure passes: {summary}"),
        )
    }

    fn wrong_answer(&self) -> Symptom {
        let Failure {
            expected,
            actual,
            diff,
            ..
        } = self.failure;
        let reply = lasting_reply(actual);
        let changed = match diff {
            Some(diff) => ChangedWords::in_diff(diff),
            None => ChangedWords::in_answer(expected, &reply),
        };
        let name = quoted(&self.check.name);
        let (key, summary) = match (changed, diff, &self.failure.command) {
            (Some(changed), ..) => (changed.key(), format!("wrong answer: {changed}")),
            (None, Some(diff), _) if is_first_text(diff) => {
                ("no baseline".into(), "a snapshot has no baseline".into())
            }
            (None, Some(diff), _) => (changed_lines(diff), format!("wrong answer in {name}")),
            // A file of DejaGnu's does not say what it expected.
            (None, None, Some(command)) if !self.test.is_case() => (
                format!("{}\n{reply}", without_places(command)),
                format!("`{}` gave {}", quoted(command), quoted(actual)),
            ),
            // That 1 became 0 in two tests does not make it one cause.
            (None, None, _) => {
                let expected = without_places(expected);
                (
                    format!("{}\n{expected}\n{reply}", self.own_key()),
                    format!("wrong answer in {name}"),
                )
            }
        };
        Symptom::new(SymptomKind::WrongAnswer, key, summary)
    }
}
