//! What a run prints: a line for each case, then the failures, then the totals.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::path::Path;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use crate::results::check::{Check, Verdict, explain, title};
use crate::results::event::SnapshotState;
use crate::results::format::{Attempt, CaseResult, RunEvent, RunResults, Status};
use crate::sys::console::say;
use crate::sys::text::{count, invoked_as, one_line, printable, quote};

pub(crate) const TIMING_HEADING: &str = "Times on ";
const MOST_FAILURES_SHOWN: usize = 8;

pub(crate) struct Console {
    progress: ProgressBar,
    running: Vec<String>,
    is_quiet: bool,
}

pub(crate) struct ConsoleStyle {
    /// Prints nothing for a job that passes.
    pub is_quiet: bool,
    pub shows_progress: bool,
}

fn painted(status: Status, width: usize) -> String {
    let style = match status {
        Status::Passed => AnsiColor::Green.on_default(),
        Status::Failed | Status::NotRun => AnsiColor::Red.on_default().bold(),
        _ => AnsiColor::Yellow.on_default(),
    };
    format!("{style}{status:<width$}{style:#}")
}

impl Console {
    pub fn new(cases: usize, style: ConsoleStyle) -> Self {
        let ConsoleStyle {
            is_quiet,
            shows_progress,
        } = style;
        let is_live = shows_progress && std::io::stdout().is_terminal();
        let target = if is_live {
            ProgressDrawTarget::stdout()
        } else {
            ProgressDrawTarget::hidden()
        };
        let progress = ProgressBar::with_draw_target(Some(cases as u64), target);
        if is_live
            && let Ok(style) =
                ProgressStyle::with_template("[{pos}/{len}] {elapsed} running: {wide_msg}")
        {
            progress.set_style(style);
            progress.enable_steady_tick(std::time::Duration::from_millis(500));
        }
        Self {
            progress,
            running: Vec::new(),
            is_quiet,
        }
    }

    pub fn observe(&mut self, event: &RunEvent) {
        match event {
            RunEvent::CaseStarted(id) => self.running.push(id.to_string()),
            RunEvent::CaseFinished(case) => {
                self.running.retain(|name| name != case.id.as_str());
                self.progress.inc(1);
                if case.status != Status::NotRun
                    && !(self.is_quiet && case.status == Status::Passed)
                {
                    self.progress.suspend(|| say!("{}", case_line(case)));
                }
            }
        }
        self.progress.set_message(self.running.join(", "));
    }
}

impl Drop for Console {
    fn drop(&mut self) {
        self.progress.finish_and_clear();
    }
}

/// `3 PASS, 1 FAIL`.
pub(super) fn tally<'a>(checks: impl IntoIterator<Item = &'a Check>) -> String {
    let mut counts: BTreeMap<Verdict, usize> = BTreeMap::new();
    for check in checks {
        *counts.entry(check.verdict).or_default() += 1;
    }
    let parts = counts
        .iter()
        .map(|(verdict, count)| format!("{count} {verdict}"));
    parts.collect::<Vec<_>>().join(", ")
}

fn case_line(case: &CaseResult) -> String {
    let mut details = match case.status {
        Status::Unsupported => match case.checks() {
            [first, ..] if case.id.is_case() => one_line(first.remark.as_deref().unwrap_or("")),
            // DejaGnu's files give their reason as a result's name.
            [.., last] => title(last),
            [] => String::new(),
        },
        _ => tally(case.checks()),
    };
    if case.attempts.len() > 1 && case.status != Status::Unsupported {
        let failed = case
            .attempts
            .iter()
            .filter(|attempt| attempt.has_failed())
            .count();
        details += &format!("; {failed} of {} runs failed", case.attempts.len());
    }
    format!(
        "{} {:<34} {:>6.2} s  {details}",
        painted(case.status, 11),
        case.id,
        case.seconds()
    )
}

fn print_failures(case: &CaseResult, out: &Path) {
    let bold = Style::new().bold();
    say!(
        "\n{} {bold}{}{bold:#}",
        painted(case.status, 0),
        one_line(case.id.as_str())
    );
    // A crash is the greatest news, so it is never among what is left out.
    let failed = case.attempts.iter().filter(|attempt| attempt.has_failed());
    let Some(attempt) = failed.max_by_key(|attempt| attempt.has_crashed()) else {
        return;
    };
    let mut left_out = 0;
    for (index, check) in attempt.failures().enumerate() {
        if index >= MOST_FAILURES_SHOWN && !check.is_a_crash() {
            left_out += 1;
            continue;
        }
        say!("  {bold}{}: {}{bold:#}", check.verdict, title(check));
        for line in explain(check).lines() {
            let style = match line.get(..5) {
                Some("    +") => AnsiColor::Green.on_default(),
                Some("    -") => AnsiColor::Red.on_default(),
                _ => Style::new(),
            };
            say!("{style}{line}{style:#}");
        }
    }
    if left_out > 0 {
        say!(
            "  and {left_out} more, in {}",
            out.join("gdb.log").display()
        );
    }
    if let Some(made_by) = &case.made_by {
        say!("  made by {made_by}");
    }
    say!("  rerun: {}", one_line(&case.rerun));
}

pub(crate) fn print_summary(results: &RunResults, out: &Path) {
    let yellow = AnsiColor::Yellow.on_default();
    let warn = |text: &str| say!("{yellow}warning:{yellow:#} {}", printable(text));
    for (case, attempt) in results
        .cases
        .iter()
        .filter_map(|case| Some((case, case.decisive()?)))
    {
        for name in &attempt.duplicate_names {
            warn(&format!("DUPLICATE check name in {}: {name}", case.id));
        }
        for name in &attempt.names_with_paths {
            warn(&format!("PATH in a check name of {}: {name}", case.id));
        }
        for warning in &attempt.warnings {
            warn(&format!("{}: {warning}", case.id));
        }
    }
    results.warnings.iter().for_each(|warning| warn(warning));
    for case in results.with_status(Status::Ignored) {
        // An ignore list excuses a failure, but a sick debugger is news.
        if case.attempts.iter().any(Attempt::has_crashed) {
            print_failures(case, out);
        }
    }
    for status in [Status::Flaky, Status::Failed] {
        for case in results.with_status(status) {
            print_failures(case, out);
        }
    }
    let disagreements = results.disagreements();
    if !disagreements.is_empty() {
        say!("\nPorts that disagree with their originals:");
        for line in disagreements {
            say!("  {}", one_line(&line));
        }
    }
    if let Some(why) = &results.stopped {
        say!("\nThe run stopped: {}", printable(why.trim_end()));
        let names: Vec<&str> = results
            .with_status(Status::NotRun)
            .map(|case| case.id.as_str())
            .collect();
        if !names.is_empty() {
            say!(
                "{}: {}",
                painted(Status::NotRun, 0),
                one_line(&names.join(", "))
            );
        }
    }

    let statuses = [
        (Status::Passed, "passed"),
        (Status::Flaky, "flaky"),
        (Status::Failed, "failed"),
        (Status::Ignored, "failed but ignored"),
        (Status::Unsupported, "unsupported"),
        (Status::NotRun, "not run"),
    ];
    let counts = statuses.map(|(status, word)| (results.with_status(status).count(), word));
    let counts: Vec<String> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, word)| format!("{count} {word}"))
        .collect();
    let cases = count(results.cases.len(), "case");
    let mut target = one_line(&results.target.name);
    if results.target.replay_of.is_some() {
        target += ", replayed,";
    }
    say!(
        "\n{cases} on {target} in {:.1} s: {}",
        results.seconds,
        counts.join(", ")
    );
    say!("Checks: {}", tally(results.checks()));
    let attempts = results.cases.iter().flat_map(|case| &case.attempts);
    let states: BTreeMap<_, _> = attempts.flat_map(|attempt| &attempt.snapshots).collect();
    let review = format!("{} review --from {}", quote(invoked_as()), quote(out));
    for (state, news) in [
        (SnapshotState::Updated, "updated".into()),
        (
            SnapshotState::Pending,
            format!("pending; in a checkout, see `{review}`"),
        ),
    ] {
        if let number @ 1.. = states.values().filter(|found| ***found == state).count() {
            say!("{} {news}", count(number, "snapshot"));
        }
    }
    if let Some(why) = results.why_untested().filter(|_| results.exit_code() == 2) {
        say!(
            "{}{}, which is no success.",
            why[..1].to_uppercase(),
            &why[1..]
        );
    }
    say!("Reports: {}", out.join("report.html").display());
}

/// A line for each case, the slowest first.
pub(crate) fn timing(results: &RunResults) -> String {
    let mut cases: Vec<&CaseResult> = results.cases.iter().collect();
    cases.sort_by(|a, b| b.seconds().total_cmp(&a.seconds()));
    let lines = cases
        .iter()
        .map(|case| format!("{:>8.2} s  {}\n", case.seconds(), case.id.long_name()));
    format!(
        "{TIMING_HEADING}{}\n{}",
        results.target,
        lines.collect::<String>()
    )
}
