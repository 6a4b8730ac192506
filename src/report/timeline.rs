//! The part of `report.html` that shows when each test ran, and which GPU it held.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::html::tone;
use crate::results::format::{Attempt, CaseResult, RunResults, Span, Status};
use crate::sys::text::printable;

const SHORTEST_WAIT_DRAWN: f64 = 0.01;
/// In pixels. The timeline is as wide as its names need, within these bounds, and scrolls.
const NARROWEST: f64 = 1000.0;
const WIDEST: f64 = 20_000.0;
const WIDTH_OF_A_LETTER: f64 = 6.5;

/// Workers come before GPUs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TimelineRow<'a> {
    Worker(usize),
    /// The id's length comes first, so that 9 is before 10.
    Gpu(usize, &'a str),
}

struct TimelineBar<'a> {
    case: &'a CaseResult,
    span: Span,
    /// `None` for a wait.
    status: Option<Status>,
}

impl TimelineBar<'_> {
    /// The test's name without its folder and ending, which are alike in most.
    fn label(&self) -> &str {
        let name = self.case.id.as_str().rsplit('/').next().unwrap_or_default();
        name.split(".exp").next().unwrap_or_default()
    }

    /// How wide a second must be for the label to fit.
    fn pixels_a_second_needed(&self) -> f64 {
        WIDTH_OF_A_LETTER * (self.label().len() + 1) as f64 / self.span.seconds()
    }

    fn draw(&self, pixels_a_second: f64) -> Markup {
        let name = printable(self.case.id.as_str());
        let seconds = self.span.seconds();
        let [left, width] = [self.span.start, seconds].map(|time| time * pixels_a_second);
        let title = match self.status {
            Some(_) => format!("{name}, {seconds:.2} s"),
            None => format!("{name} waits {seconds:.2} s for a GPU"),
        };
        html! {
            a.(self.status.map_or("waiting", tone)) href={ "#" (name) }
                style=(format!("left:{left:.1}px;width:{width:.1}px"))
                title=(title)
            {
                // The first letters of a name would only look like those of its neighbours.
                @if self.status.is_some() && self.pixels_a_second_needed() <= pixels_a_second {
                    (printable(self.label()))
                }
            }
        }
    }
}

/// An attempt's work is cut where it waits, so that no label lies under the hatching.
fn bars_of<'a>(
    case: &'a CaseResult,
    attempt: &'a Attempt,
) -> Vec<(TimelineRow<'a>, TimelineBar<'a>)> {
    // Among the repeats of a failed case, only those that failed stand out.
    let was_fine = !attempt.has_failed() && case.attempts.iter().any(Attempt::has_failed);
    let status = Some(if was_fine {
        Status::Passed
    } else {
        case.status
    });
    let mut bars = Vec::new();
    let mut add = |row, start, end, status| {
        let span = Span { start, end };
        if span.seconds() > 0.0 {
            bars.push((row, TimelineBar { case, span, status }));
        }
    };
    let worker = TimelineRow::Worker(attempt.worker);
    let mut start = attempt.start;
    for wait in attempt
        .waits
        .iter()
        .filter(|wait| wait.seconds() >= SHORTEST_WAIT_DRAWN)
    {
        add(worker, start, wait.start, status);
        add(worker, wait.start, wait.end, None);
        start = wait.end;
    }
    add(worker, start, attempt.start + attempt.seconds, status);
    for lease in &attempt.leases {
        for id in &lease.devices {
            add(
                TimelineRow::Gpu(id.len(), id),
                lease.start,
                lease.end,
                status,
            );
        }
    }
    bars
}

pub(super) fn draw(results: &RunResults) -> Markup {
    let mut rows: BTreeMap<TimelineRow, Vec<TimelineBar>> = BTreeMap::new();
    for case in results.cases.iter().filter(|it| !it.is_from_earlier_run) {
        for (row, bar) in case
            .attempts
            .iter()
            .flat_map(|attempt| bars_of(case, attempt))
        {
            rows.entry(row).or_default().push(bar);
        }
    }
    let labelled = rows.values().flatten().filter(|bar| bar.status.is_some());
    let mut needs: Vec<f64> = labelled.map(TimelineBar::pixels_a_second_needed).collect();
    needs.sort_by(f64::total_cmp);
    // Three labels in four fit.
    let wanted = needs.get(needs.len() * 3 / 4).copied().unwrap_or_default();
    let seconds = results.seconds.max(1e-3);
    let pixels_a_second = wanted.clamp(NARROWEST / seconds, WIDEST / seconds);
    let width = format!("width:{:.0}px", seconds * pixels_a_second);
    html! {
        p { small {
            (format!("From left to right, {seconds:.1} s. "))
            "A hatched stretch is a wait for a GPU. Point at a bar for its test and its time."
        } }
        .timeline { @for (row, bars) in rows {
            .row {
                small { @match row {
                    TimelineRow::Worker(number) => { "worker " (number + 1) },
                    TimelineRow::Gpu(_, id) => { "GPU " (printable(id)) },
                } }
                .track style=(width) { @for bar in bars { (bar.draw(pixels_a_second)) } }
            }
        } }
    }
}
