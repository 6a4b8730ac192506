//! What a run prints: a line for each case, then the failures, then the totals.

use std::collections::BTreeMap;
use std::io::{IsTerminal, Write};
use std::path::Path;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::{explain, title};
use crate::event::{SnapshotState, Verdict};
use crate::run::RunEvent;
use crate::run::results::{CaseResult, RunResults, Status};
use crate::text::{count, one_line, printable};

const MOST_FAILURES_SHOWN: usize = 8;

pub(crate) struct Console {
    progress: ProgressBar,
    running: Vec<&'static str>,
    is_quiet: bool,
}

/// A closed pipe must not keep the reports from being written.
fn say(text: &str) {
    let _ = writeln!(anstream::stdout(), "{text}");
}

fn painted(status: Status, width: usize) -> String {
    let style = match status {
        Status::Passed => AnsiColor::Green.on_default(),
        Status::Failed | Status::NotRun => AnsiColor::Red.on_default().bold(),
        _ => AnsiColor::Yellow.on_default(),
    };
    format!("{style}{:<width$}{style:#}", status.label())
}

impl Console {
    pub fn new(cases: usize, is_quiet: bool, shows_progress: bool) -> Self {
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
            RunEvent::CaseStarted(name) => self.running.push(name),
            RunEvent::CaseFinished(case) => {
                self.running.retain(|name| *name != case.name);
                self.progress.inc(1);
                if case.status != Status::NotRun
                    && !(self.is_quiet && case.status == Status::Passed)
                {
                    self.progress.suspend(|| say(&case_line(case)));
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

fn tally(counter: impl Fn(Verdict) -> usize) -> String {
    let counts = Verdict::ALL
        .into_iter()
        .map(|verdict| (counter(verdict), verdict))
        .filter(|(count, _)| *count > 0);
    counts
        .map(|(count, verdict)| format!("{count} {verdict}"))
        .collect::<Vec<_>>()
        .join(", ")
}

fn case_line(case: &CaseResult) -> String {
    let mut details = match case.status {
        Status::Unsupported => one_line(
            case.checks()
                .first()
                .and_then(|check| check.remark.as_deref())
                .unwrap_or(""),
        ),
        _ => tally(|verdict| {
            case.checks()
                .iter()
                .filter(|check| check.verdict == verdict)
                .count()
        }),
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
        case.name,
        case.seconds()
    )
}

fn print_failures(case: &CaseResult, out: &Path) {
    let bold = Style::new().bold();
    say(&format!(
        "\n{} {bold}{}{bold:#}",
        painted(case.status, 0),
        one_line(&case.name)
    ));
    let Some(attempt) = case.attempts.iter().rfind(|attempt| attempt.has_failed()) else {
        return;
    };
    for check in attempt.failures().take(MOST_FAILURES_SHOWN) {
        say(&format!(
            "  {bold}{}: {}{bold:#}",
            check.verdict,
            title(check)
        ));
        for line in explain(check).lines() {
            let style = match line.get(..5) {
                Some("    +") => AnsiColor::Green.on_default(),
                Some("    -") => AnsiColor::Red.on_default(),
                _ => Style::new(),
            };
            say(&format!("{style}{line}{style:#}"));
        }
    }
    if let more @ 1.. = attempt
        .failures()
        .count()
        .saturating_sub(MOST_FAILURES_SHOWN)
    {
        say(&format!(
            "  and {more} more, in {}",
            out.join("gdb.log").display()
        ));
    }
    say(&format!("  rerun: {}", one_line(&case.rerun)));
}

pub(crate) fn print_summary(results: &RunResults, out: &Path) {
    let yellow = AnsiColor::Yellow.on_default();
    let warn = |text: &str| say(&format!("{yellow}warning:{yellow:#} {}", printable(text)));
    for (case, attempt) in results
        .cases
        .iter()
        .filter_map(|case| Some((case, case.decisive()?)))
    {
        attempt
            .duplicate_names
            .iter()
            .for_each(|name| warn(&format!("DUPLICATE check name in {}: {name}", case.name)));
        attempt
            .names_with_paths
            .iter()
            .for_each(|name| warn(&format!("PATH in a check name of {}: {name}", case.name)));
    }
    results.warnings.iter().for_each(|warning| warn(warning));
    for status in [Status::Flaky, Status::Failed] {
        results
            .with_status(status)
            .for_each(|case| print_failures(case, out));
    }
    if let Some(why) = &results.stopped {
        say(&format!("\nThe run stopped: {}", printable(why.trim_end())));
        let names: Vec<&str> = results
            .with_status(Status::NotRun)
            .map(|case| case.name.as_str())
            .collect();
        if !names.is_empty() {
            say(&format!(
                "{}: {}",
                painted(Status::NotRun, 0),
                one_line(&names.join(", "))
            ));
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
    let (cases, target) = (
        count(results.cases.len(), "case"),
        one_line(&results.target.name),
    );
    say(&format!(
        "\n{cases} on {target} in {:.1} s: {}",
        results.seconds,
        counts.join(", ")
    ));
    say(&format!(
        "Checks: {}",
        tally(|verdict| results.count(verdict))
    ));
    let attempts = results.cases.iter().flat_map(|case| &case.attempts);
    let states: BTreeMap<_, _> = attempts.flat_map(|attempt| &attempt.snapshots).collect();
    for (state, news) in [
        (SnapshotState::Updated, "updated"),
        (SnapshotState::Pending, "pending; see `rocgdb-tests review`"),
    ] {
        if let number @ 1.. = states.values().filter(|found| ***found == state).count() {
            say(&format!("{} {news}", count(number, "snapshot")));
        }
    }
    if results.exit_code() == 2 {
        say("Nothing was tested, which is no success.");
    }
    say(&format!("Reports: {}", out.join("report.html").display()));
}

/// A line for each case, the slowest first.
pub(crate) fn timing(results: &RunResults) -> String {
    let mut cases: Vec<&CaseResult> = results.cases.iter().collect();
    cases.sort_by(|a, b| b.seconds().total_cmp(&a.seconds()));
    let lines = cases
        .iter()
        .map(|case| format!("{:>8.2} s  gdb.rocm/{}.exp\n", case.seconds(), case.name));
    format!("Times on {}\n{}", results.target, lines.collect::<String>())
}
