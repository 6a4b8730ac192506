//! Reads a finished run: an output folder of ours, or a `gdb.sum` of anyone's.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::dejagnu::summary::{GdbSum, SummaryEntry, SummaryLabel, without_remark};
use crate::report::SUMMARY_FILE;
use crate::results::check::{Cause, Check, Verdict};
use crate::results::format::{Attempt, CaseResult, Note, RESULTS_FILE, RunResults, Status};
use crate::results::test_id::TestId;
use crate::results::toolchain::Toolchain;
use crate::sys::command_error::{CommandResult, refuse};
use crate::sys::error::IoContext;
use crate::sys::files;
use crate::sys::text::{decode, re};

pub(super) struct StoredRun {
    pub cases: Vec<CaseResult>,
    /// The target's name. DejaGnu's own summaries have none.
    pub target: Option<String>,
    /// False for a `gdb.sum`, which has no times, and does not say why a check failed.
    pub has_evidence: bool,
}

/// The `results.json` that `path` is or holds.
pub(super) fn results_file(path: &Path) -> Option<PathBuf> {
    let is_json = path.extension() == Some(OsStr::new("json")) && !path.is_dir();
    let file = if is_json {
        path.into()
    } else {
        path.join(RESULTS_FILE)
    };
    (is_json || file.exists()).then_some(file)
}

impl StoredRun {
    /// Takes `results.json` if there is one.
    pub fn read(path: &Path) -> CommandResult<Self> {
        let Some(file) = results_file(path) else {
            return Ok(Self::of_summary(&SummaryFile::read(path)?.parse()?));
        };
        let results = RunResults::read_file(&file)?;
        Ok(Self {
            cases: results.cases,
            target: Some(results.target.name),
            has_evidence: true,
        })
    }

    /// Each variation of a test is an attempt. Of the checks that did not fail, it keeps only
    /// enough to tell that they were there.
    pub fn of_summary(summary: &GdbSum) -> Self {
        let mut tests: BTreeMap<TestId, Vec<Attempt>> = BTreeMap::new();
        let is_same_test = |a: &SummaryEntry, b: &SummaryEntry| {
            (a.variation, script_of(a)) == (b.variation, script_of(b))
        };
        for entries in summary.entries.chunk_by(is_same_test) {
            if let Some(script) = script_of(&entries[0]) {
                let id = id_in_variation(script, entries[0].variation);
                tests
                    .entry(id)
                    .or_default()
                    .push(attempt_of(script, entries));
            }
        }
        let cases = tests.into_iter().map(|(id, attempts)| {
            let is_flaky = |note: &Note| note.line.contains(" is FLAKY: ");
            let has_flaked = attempts.iter().flat_map(|it| &it.notes).any(is_flaky);
            let mut case = CaseResult::of_attempts(id, attempts);
            if has_flaked && case.status == Status::Passed {
                case.status = Status::Flaky;
            }
            case
        });
        let target = summary.target.and_then(|line| re!(r"^\w+").find(line));
        Self {
            cases: cases.collect(),
            target: target.map(|name| name.as_str().into()),
            has_evidence: false,
        }
    }
}

/// The file that a line is about. A merged summary may not say which is running.
pub(super) fn script_of<'a>(entry: &SummaryEntry<'a>) -> Option<&'a str> {
    let named = entry.text.split_once(": ").map(|(first, _)| first);
    let named = named.filter(|name| name.ends_with(".exp") && !name.contains(' '));
    named.or(entry.script)
}

/// Our own summaries tell the forms of a test apart by their variations.
pub(super) fn id_in_variation(script: &str, variation: &str) -> TestId {
    let has = |part: &str| variation.split('/').any(|it| it == part);
    let stem = Path::new(script).file_stem().unwrap_or_default();
    match Toolchain::ALL.into_iter().find(|it| has(it.name())) {
        Some(toolchain) => TestId::of_script(script, toolchain),
        None if has("ports") => TestId::new(stem.to_string_lossy()),
        None => TestId::new(script),
    }
}

fn attempt_of(script: &str, entries: &[SummaryEntry]) -> Attempt {
    let mut attempt = Attempt::default();
    let mut open_errors = Vec::new();
    for entry in entries {
        let SummaryLabel::Result(verdict) = entry.outcome else {
            open_errors.extend((entry.outcome == SummaryLabel::Error).then_some(entry.text));
            attempt.notes.push(Note {
                after: attempt.checks.len(),
                line: format!("{}: {}", entry.outcome.label(), entry.text),
            });
            continue;
        };
        if verdict.is_unexpected() {
            let title = entry
                .text
                .strip_prefix(script)
                .and_then(|it| it.strip_prefix(": "));
            let title = title.unwrap_or(entry.text).trim_end();
            attempt
                .checks
                .push(failure_titled(title, verdict, &open_errors));
            open_errors.clear();
        } else if attempt
            .checks
            .last()
            .is_none_or(|last| last.verdict != verdict)
        {
            attempt.checks.push(Check::new("", verdict, None));
        }
    }
    if !open_errors.is_empty() {
        let name = "DejaGnu reports no error";
        attempt
            .checks
            .push(failure_titled(name, Verdict::Unresolved, &open_errors));
    }
    attempt
}

/// Finds the cause in the words that GDB's library, or we, give to a crash or a timeout.
fn failure_titled(title: &str, verdict: Verdict, errors_before: &[&str]) -> Check {
    let remark = without_remark(title).map_or("", |name| &title[name.len() + 1..]);
    let has_lost_debugger = |error: &&str| error.contains("rocess no longer exists");
    let has_crashed = remark == "(GDB internal error)"
        || remark.starts_with("(the debugger ")
        || errors_before.iter().any(has_lost_debugger);
    let check = Check::new(title, verdict, None);
    match remark {
        _ if has_crashed => check.caused_by(Cause::Crash),
        "(timeout)" => check.caused_by(Cause::Timeout),
        _ => check,
    }
}

pub(super) struct SummaryFile {
    pub path: PathBuf,
    text: String,
}

impl SummaryFile {
    /// `path` is a folder that holds `gdb.sum`, or the file, which may be compressed.
    pub fn read(path: &Path) -> CommandResult<Self> {
        let path = Self::locate(path);
        if path.extension() != Some(OsStr::new("gz")) {
            let text = files::read_text(&path)?;
            return Ok(Self { path, text });
        }
        let mut bytes = Vec::new();
        let read = Self::open(&path)?.read_to_end(&mut bytes);
        read.cannot_at("decompress", &path)?;
        let text = decode(&bytes);
        Ok(Self { path, text })
    }

    /// When the run began, from the file's first lines.
    pub fn date(path: &Path) -> Option<jiff::civil::DateTime> {
        let mut start = Vec::new();
        let file = Self::open(&Self::locate(path)).ok()?;
        file.take(4096).read_to_end(&mut start).ok()?;
        let start = decode(&start);
        let line = re!(r"(?mi)^Test run by .* on \w+ (\w+ +\d+ [\d:]+) (?:\w+ )?(\d{4})");
        let (_, [day, year]) = line.captures(&start)?.extract();
        jiff::civil::DateTime::strptime("%b %e %H:%M:%S %Y", format!("{day} {year}")).ok()
    }

    fn locate(path: &Path) -> PathBuf {
        match path.is_dir() {
            true => path.join(SUMMARY_FILE),
            false => path.into(),
        }
    }

    fn open(path: &Path) -> CommandResult<Box<dyn Read>> {
        let file = File::open(path).cannot_at("read", path)?;
        Ok(match path.extension() == Some(OsStr::new("gz")) {
            true => Box::new(flate2::read::MultiGzDecoder::new(file)),
            false => Box::new(file),
        })
    }

    pub fn parse(&self) -> CommandResult<GdbSum<'_>> {
        let refuse = |why: &str| refuse(format!("{} {why}", self.path.display()));
        // In DejaGnu's log most results follow a prompt, so they would all seem to be missing.
        if self.text.contains("\n(gdb) PASS: ") {
            return refuse("is a log; give the gdb.sum beside it");
        }
        let summary = GdbSum::parse(&self.text);
        if summary.entries.iter().any(is_compared) {
            Ok(summary)
        } else if self.text.contains('\0') {
            refuse(
                "is compressed, or is not text; unpack it, unless it is gzip and can be named *.gz",
            )
        } else {
            refuse("holds no results")
        }
    }
}

pub(super) fn is_compared(entry: &SummaryEntry) -> bool {
    matches!(entry.outcome, SummaryLabel::Result(_) | SummaryLabel::Error)
}
