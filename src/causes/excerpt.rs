//! A failure's evidence, cut down to what a person reads first.

use std::fmt::Write;

use super::backtrace::{Backtrace, BacktraceFrame, frames};
use super::changed_words::is_first_text;
use crate::results::check::{Cause, Check, Failure, explain};
use crate::sys::recent_output::start_of_crash;
use crate::sys::text::re;

const MOST_LINES: usize = 24;
const MOST_LINES_OF_A_DIFF: usize = 40;
/// Of an internal error. The first few are those of the code that reports it.
const FRAMES_OF_AN_ERROR: usize = 8;

/// Like [`explain`], in a screenful. `gdb.log` has the whole.
pub(crate) fn excerpt(check: &Check) -> String {
    let Some(failure) = &check.failure else {
        return String::new();
    };
    let actual = match start_of_crash(&failure.actual) {
        Some(start) => top_of_crash(&failure.actual[start..]),
        None if check.cause == Some(Cause::Build) => from_first_error(&failure.actual).into(),
        None => failure.actual.trim_end_matches("(gdb) ").into(),
    };
    let has_diff = (failure.diff.as_deref()).is_some_and(|diff| !is_first_text(diff));
    // A crash and a failed build show by themselves what was expected.
    let is_plain = check.is_a_crash() || check.cause == Some(Cause::Build);
    let actual = if has_diff { String::new() } else { actual };
    let failure = Failure {
        expected: if is_plain {
            String::new()
        } else {
            failure.expected.clone()
        },
        command: failure.command.as_deref().map(without_cache_folders),
        actual: within_lines(&without_cache_folders(&actual), MOST_LINES),
        diff: (failure.diff.as_deref()).map(|diff| within_lines(diff, MOST_LINES_OF_A_DIFF)),
        ..failure.clone()
    };
    explain(&Check {
        failure: Some(failure),
        ..check.clone()
    })
}

fn top_of_crash(report: &str) -> String {
    let list = |frames: &[BacktraceFrame]| {
        let mut text = format!("{}\n", report.lines().next().unwrap_or_default());
        for (number, frame) in frames.iter().enumerate() {
            let source = frame.source.map(|source| format!(" at {source}"));
            let _ = writeln!(
                text,
                "#{number} {}{}",
                frame.name(),
                source.unwrap_or_default()
            );
        }
        text
    };
    let all = frames(report);
    match Backtrace::of_fatal_signal(report) {
        _ if all.is_empty() => report.into(),
        Some(backtrace) => list(backtrace.top_frames()),
        None => list(&all[..all.len().min(FRAMES_OF_AN_ERROR)]),
    }
}

/// Leaves out the compiler's command line, and the warnings before the first error.
fn from_first_error(output: &str) -> &str {
    let error = re!(r"(?m)^(?:.*: )?(?:(?:fatal )?error: |undefined reference)").find(output);
    &output[error.map_or(0, |error| error.start())..]
}

/// Leaves out the folders of a path in the compile cache, whose names are hashes.
fn without_cache_folders(text: &str) -> String {
    let folders = re!(r#"/[^\s'"]*[0-9a-f]{16}[^\s'"/]*/"#);
    folders.replace_all(text, ".../").into()
}

/// Keeps the start and the end, since either may hold the point.
fn within_lines(text: &str, most: usize) -> String {
    let lines: Vec<&str> = text.lines().collect();
    if lines.len() <= most {
        return text.into();
    }
    let start = lines[..most * 2 / 3].join("\n");
    let end = lines[lines.len() - most / 3..].join("\n");
    let left_out = lines.len() - most * 2 / 3 - most / 3;
    format!("{start}\n[{left_out} lines more are in gdb.log]\n{end}")
}
