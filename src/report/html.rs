//! `report.html`: one file, with no script and nothing to fetch.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::path::Path;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::console::tally;
use super::{events_of, timeline};
use crate::results::check::{Check, Verdict, explain, title};
use crate::results::event::{CaseEvent, Speaker};
use crate::results::format::{Attempt, CaseResult, RunResults, Status};
use crate::sys::text::{count, printable, tail};

/// Of the dialogue before one check. `gdb.log` has it all.
const LONGEST_DIALOGUE: usize = 12 << 10;
/// Details are left out once they are this long, so that a browser opens the page at once.
const ROOM_FOR_DETAILS: usize = 6 << 20;
/// Of one job's failures, and of the results of one file of DejaGnu's.
const MOST_LISTED: usize = 30;
const LANE_STATES: [(char, &str); 5] = [
    ('A', "active"),
    ('I', "inactive"),
    ('U', "unused"),
    ('R', "running"),
    ('H', "hit"),
];

/// How many more bytes of details the page takes.
struct DetailBudget(usize);

impl DetailBudget {
    fn is_spent(&self) -> bool {
        self.0 == 0
    }

    fn spend(&mut self, detail: Markup) -> Markup {
        self.0 = self.0.saturating_sub(detail.0.len());
        detail
    }

    /// The first of `checks`, each as `show` makes it, and how many more there are.
    fn list<'a>(
        &mut self,
        checks: impl Iterator<Item = &'a Check>,
        show: fn(&Check) -> Markup,
    ) -> Markup {
        let checks: Vec<&Check> = checks.collect();
        let room = if self.is_spent() { 0 } else { MOST_LISTED };
        self.spend(html! {
            @for check in checks.iter().take(room) { (show(check)) }
            @if checks.len() > room {
                p { (checks.len() - room) " more are in gdb.sum and gdb.log." }
            }
        })
    }
}

pub(super) fn tone(status: Status) -> &'static str {
    match status {
        Status::Passed => "good",
        Status::Failed | Status::NotRun => "bad",
        _ => "odd",
    }
}

fn label(check: &Check) -> Markup {
    let tone = match check.verdict {
        Verdict::Pass => "good",
        verdict if verdict.is_unexpected() => "bad",
        _ => "odd",
    };
    html! { div { span.label.(tone) { (check.verdict) } " " (title(check)) } }
}

fn explained(check: &Check) -> Markup {
    html! {
        (label(check))
        pre {
            @for line in explain(check).lines() {
                @let line = line.get(4..).unwrap_or(line);
                span.good[line.starts_with('+')].bad[line.starts_with('-')] { (line) } "\n"
            }
        }
    }
}

pub(super) fn write(results: &RunResults, out: &Path, file: &mut dyn Write) -> io::Result<()> {
    let budget = &mut DetailBudget(ROOM_FOR_DETAILS);
    let mut cases: Vec<&CaseResult> = results.cases.iter().collect();
    cases.sort_by_key(|case| case.status);
    let mut failed = cases.clone();
    failed.retain(|case| matches!(case.status, Status::Failed | Status::Flaky));
    let heading = format!("rocgdb-tests on {}", printable(&results.target.name));
    let stopped = results.stopped.iter();
    let notes = stopped
        .map(|why| format!("The run stopped: {why}"))
        .chain(results.warnings.clone())
        .chain(results.disagreements());
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            meta charset="utf-8";
            meta name="viewport" content="width=device-width";
            meta http-equiv="Content-Security-Policy"
                content="default-src 'none'; style-src 'unsafe-inline'";
            title { (heading) }
            style { (PreEscaped(include_str!("report.css"))) }
            h1 { (heading) }
            (totals(results, &cases))
            @for note in notes { pre.odd { (printable(&note)) } }
            @if !failed.is_empty() { h2 { "Failures" } }
            @for case in failed { (failures(case, budget)) }
            (timeline::draw(results))
            h2 { "Cases" }
            p.strip { small {
                "Lanes:"
                @for (letter, word) in LANE_STATES { " " i class=(letter) {} " " (word) }
            } }
            @for case in cases { (details(case, out, budget)) }
        }
    };
    writeln!(file, "{}", page.0)
}

/// `cases` are sorted by their status.
fn totals(results: &RunResults, cases: &[&CaseResult]) -> Markup {
    html! { p {
        (printable(&results.target.to_string())) br;
        (count(cases.len(), "case")) (format!(" in {:.1} s: ", results.seconds))
        @for (index, same) in cases.chunk_by(|a, b| a.status == b.status).enumerate() {
            @if index > 0 { ", " }
            b.(tone(same[0].status)) { (same.len()) " " (same[0].status) }
        }
        br;
        small { "Started " (printable(results.started.split('.').next().unwrap_or(""))) }
    } }
}

fn failures(case: &CaseResult, budget: &mut DetailBudget) -> Markup {
    let name = printable(case.id.as_str());
    html! { .failure {
        a href={ "#" (name) } { b { (name) } } " "
        small { code { (printable(&case.rerun)) } }
        @if let Some(attempt) = case.attempts.iter().rfind(|attempt| attempt.has_failed()) {
            (budget.list(attempt.failures(), explained))
        }
    } }
}

fn details(case: &CaseResult, out: &Path, budget: &mut DetailBudget) -> Markup {
    let name = printable(case.id.as_str());
    let is_shown = |attempt: &Attempt| {
        attempt.has_failed() || case.decisive().is_some_and(|it| std::ptr::eq(it, attempt))
    };
    html! { details id=(name) open[case.status == Status::Failed] {
        summary {
            span.label.(tone(case.status)) { (case.status) } " " (name) " "
            small { (count(case.checks().len(), "check")) (format!(", {:.2} s", case.seconds())) }
        }
        @if let Some(made_by) = &case.made_by { p { small { "Made by " (made_by) } } }
        @for (attempt, number) in case.attempts.iter().zip(1..) {
            @if is_shown(attempt) {
                @if case.attempts.len() > 1 { p { b { "Attempt " (number) } } }
                @if case.id.is_case() {
                    (attempt_of_case(attempt, out, budget))
                } @else {
                    (attempt_of_file(attempt, budget))
                }
            }
        }
    } }
}

/// Each check, beside the dialogue that led to it.
fn attempt_of_case(attempt: &Attempt, out: &Path, budget: &mut DetailBudget) -> Markup {
    let mut rows = Vec::new();
    let mut dialogue = DialogueExcerpt::default();
    for event in events_of(attempt, out) {
        if budget.is_spent() {
            rows.push(html! { p { "The rest is in gdb.log." } });
            break;
        }
        match event {
            CaseEvent::Dialogue { speaker, text } => dialogue.add(speaker, &text),
            CaseEvent::Lanes { caption, states } => dialogue.lanes.push((caption, states)),
            CaseEvent::Check(check) => rows.push(budget.spend(html! { .check {
                div { (explained(&check)) }
                div { (std::mem::take(&mut dialogue).show()) }
            } })),
            _ => {}
        }
    }
    html! { @for row in rows { (row) } }
}

/// A file of DejaGnu's may have thousands of passes, so they are only counted.
fn attempt_of_file(attempt: &Attempt, budget: &mut DetailBudget) -> Markup {
    let log = attempt.folder.join("gdb.log");
    let notable = attempt
        .checks
        .iter()
        .filter(|it| it.verdict != Verdict::Pass);
    html! {
        p {
            (tally(&attempt.checks)) ". "
            a href={ "./" (printable(&log.to_string_lossy())) } { "Its log" }
        }
        (budget.list(notable, label))
    }
}

/// The dialogue since the last check.
#[derive(Default)]
struct DialogueExcerpt {
    speeches: VecDeque<(Speaker, String)>,
    bytes: usize,
    is_cut: bool,
    /// A caption, and a letter for each lane.
    lanes: Vec<(String, String)>,
}

impl DialogueExcerpt {
    fn add(&mut self, speaker: Speaker, text: &str) {
        self.is_cut |= text.len() > LONGEST_DIALOGUE;
        let text = tail(text, LONGEST_DIALOGUE);
        self.bytes += text.len();
        self.speeches.push_back((speaker, text.into()));
        while self.bytes > LONGEST_DIALOGUE
            && let Some((_, oldest)) = self.speeches.pop_front()
        {
            self.bytes -= oldest.len();
            self.is_cut = true;
        }
    }

    /// Each prompt is shown with the command that was typed at it.
    fn show(self) -> Markup {
        html! {
            pre {
                @if self.is_cut { "[the start is in gdb.log]\n" }
                @for (speaker, text) in &self.speeches {
                    @let text = printable(text);
                    @match speaker {
                        Speaker::Case => span.typed { "(gdb) " (text) },
                        Speaker::Debugger => (text.strip_suffix("(gdb) ").unwrap_or(&text)),
                        Speaker::Program => span.program { (text) },
                        Speaker::Driver => span.driver { (text) },
                    }
                }
            }
            @for (caption, states) in &self.lanes {
                .strip {
                    @for (lane, state) in states.chars().enumerate() {
                        i class=(state) title=(lane) {}
                    }
                    " " small { (printable(caption)) }
                }
            }
        }
    }
}
