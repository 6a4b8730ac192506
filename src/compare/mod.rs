//! `compare`: what changed between two runs.

mod pairing;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use self::pairing::LinePair;
use crate::dejagnu::summary::{GdbSum, SummaryEntry, SummaryLabel};
use crate::report::SUMMARY_FILE;
use crate::results::check::Verdict;
use crate::sys::console::say;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::{count, decode, one_line, re};

/// In the order in which they are shown.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
enum ResultChange {
    #[strum(to_string = "New failures")]
    NewFailure,
    #[strum(to_string = "Failures in which the debugger now crashes")]
    NewCrash,
    #[strum(to_string = "New errors")]
    NewError,
    Vanished,
    #[strum(to_string = "No longer tested")]
    NoLongerTested,
    Fixed,
    #[strum(to_string = "Still failing")]
    StillFailing,
    #[strum(to_string = "Failures that vanished or are no longer tested")]
    FailureGone,
}

impl ResultChange {
    fn is_regression(self) -> bool {
        matches!(
            self,
            Self::NewFailure
                | Self::NewCrash
                | Self::NewError
                | Self::Vanished
                | Self::NoLongerTested
        )
    }

    fn of_pair(pair: &LinePair) -> Option<Self> {
        let old = pair.old.map(|entry| entry.outcome);
        let new = pair.new.map(|entry| entry.outcome);
        let verdict = |outcome| match outcome {
            Some(SummaryLabel::Result(verdict)) => Some(verdict),
            _ => None,
        };
        match (old, new) {
            (Some(SummaryLabel::Error), Some(_)) => Some(Self::StillFailing),
            (Some(SummaryLabel::Error), None) => Some(Self::Fixed),
            (None, Some(SummaryLabel::Error)) => Some(Self::NewError),
            _ => match Self::of_verdicts(verdict(old), verdict(new)) {
                Some(Self::StillFailing) if is_new_crash(pair) => Some(Self::NewCrash),
                change => change,
            },
        }
    }

    fn of_verdicts(old: Option<Verdict>, new: Option<Verdict>) -> Option<Self> {
        use Verdict::{Fail, KFail, KPass, Pass, Unresolved, Unsupported, Untested, XFail, XPass};
        match (old, new) {
            (Some(Fail | Unresolved), Some(Fail | Unresolved)) => Some(Self::StillFailing),
            (Some(Fail | Unresolved | XPass | KPass), Some(XPass | KPass)) => {
                Some(Self::StillFailing)
            }
            (_, Some(Fail | Unresolved | XPass | KPass)) => Some(Self::NewFailure),
            (Some(Pass | XPass | KPass), Some(XFail | KFail)) => Some(Self::NewFailure),
            (_, Some(XFail | KFail)) => None,
            (None | Some(Pass | Untested | Unsupported), Some(Pass)) => None,
            (_, Some(Pass)) => Some(Self::Fixed),
            (None | Some(Untested | Unsupported), _) => None,
            (Some(Fail | Unresolved), _) => Some(Self::FailureGone),
            (_, None) => Some(Self::Vanished),
            (_, Some(Untested | Unsupported)) => Some(Self::NoLongerTested),
        }
    }
}

/// Whether only the new line has the remark that GDB's library, or we, give to a crash.
fn is_new_crash(pair: &LinePair) -> bool {
    let remark = re!(r" \((?:GDB internal error|the debugger [^()]*)\)\s*$");
    let has_crashed = |entry: SummaryEntry| remark.is_match(entry.text);
    pair.new.is_some_and(has_crashed) && !pair.old.is_some_and(has_crashed)
}

fn summary_file(path: &Path) -> PathBuf {
    if path.is_dir() {
        path.join(SUMMARY_FILE)
    } else {
        path.into()
    }
}

fn read(file: &Path) -> Result<String> {
    if file.extension() != Some(OsStr::new("gz")) {
        return files::read_text(file);
    }
    let compressed = File::open(file).cannot_at("read", file)?;
    let mut bytes = Vec::new();
    flate2::read::MultiGzDecoder::new(compressed)
        .read_to_end(&mut bytes)
        .cannot_at("decompress", file)?;
    Ok(decode(&bytes))
}

fn parse<'a>(text: &'a str, file: &Path) -> Result<GdbSum<'a>> {
    let refuse = |why: &str| Err(Error::BadFile(format!("{} {why}", file.display())));
    // In DejaGnu's log most results follow a prompt, so they would all seem to be missing.
    if text.contains("\n(gdb) PASS: ") {
        return refuse("is a log; give the gdb.sum beside it");
    }
    let mut summary = GdbSum::parse(text);
    summary
        .entries
        .retain(|entry| matches!(entry.outcome, SummaryLabel::Result(_) | SummaryLabel::Error));
    if !summary.entries.is_empty() {
        Ok(summary)
    } else if text.contains('\0') {
        refuse("is compressed, or is not text; unpack it, unless it is gzip and can be named *.gz")
    } else {
        refuse("holds no results")
    }
}

fn describe(summary: &GdbSum, file: &Path) -> String {
    let results = count(summary.result_count(), "result");
    let place = match summary.target {
        Some(target) => target.to_owned(),
        None => summary.variations.join(", "),
    };
    let ending = if summary.is_cut_off { ", cut off" } else { "" };
    one_line(&format!("{}: {results} on {place}{ending}", file.display()))
}

/// `PASS -> FAIL: name`.
fn line(pair: &LinePair, variations: &[&str]) -> String {
    let label = |entry: Option<SummaryEntry>| entry.map_or("absent", |entry| entry.outcome.label());
    // The shorter text is the one without a remark.
    let entries = pair.new.iter().chain(&pair.old);
    let entry = entries
        .min_by_key(|entry| entry.text.len())
        .expect("a pair has a line");
    let mut line = format!("  {} -> {}: ", label(pair.old), label(pair.new));
    if variations.len() > 1 {
        line += &format!("{}: ", entry.variation);
    }
    if let (SummaryLabel::Error, Some(script)) = (entry.outcome, entry.script) {
        line += &format!("{script}: ");
    }
    one_line(&(line + entry.text.trim_end()))
}

fn changes<'a>(old: GdbSum<'a>, mut new: GdbSum<'a>) -> BTreeMap<ResultChange, Vec<String>> {
    let mut variations = old.variations.clone();
    // Two runs of one variation each are compared even if they differ: that is what is asked.
    if let ([only], [_]) = (&old.variations[..], &new.variations[..]) {
        for entry in &mut new.entries {
            entry.variation = only;
        }
    } else {
        variations.extend(&new.variations);
    }

    let mut changes: BTreeMap<ResultChange, Vec<String>> = BTreeMap::new();
    let mut note = |change, line| changes.entry(change).or_default().push(line);
    for pair in pairing::pair(&old.entries, &new.entries) {
        if let Some(change) = ResultChange::of_pair(&pair) {
            note(change, line(&pair, &variations));
        }
    }
    if new.core_files > old.core_files {
        let line = format!("  {} -> {}: core files", old.core_files, new.core_files);
        note(ResultChange::NewError, line);
    }
    if new.is_cut_off && !old.is_cut_off {
        note(
            ResultChange::NewError,
            "  the new run did not finish".into(),
        );
    }
    changes
}

pub(crate) fn compare(old: &Path, new: &Path) -> Result<u8> {
    let old_file = summary_file(old);
    let new_file = summary_file(new);
    let old_text = read(&old_file)?;
    let new_text = read(&new_file)?;
    let old = parse(&old_text, &old_file)?;
    let new = parse(&new_text, &new_file)?;
    say!("old: {}", describe(&old, &old_file));
    say!("new: {}", describe(&new, &new_file));

    let mut regressions = 0;
    for (change, lines) in changes(old, new) {
        say!("\n{change} ({}):\n{}", lines.len(), lines.join("\n"));
        if change.is_regression() {
            regressions += lines.len();
        }
    }
    if regressions == 0 {
        say!("\nNo regression.");
    } else {
        say!("\n{}.", count(regressions, "regression"));
    }
    Ok(u8::from(regressions > 0))
}
