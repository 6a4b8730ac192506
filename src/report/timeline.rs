//! The part of `report.html` that shows when each test ran, and which GPU it held.

use std::collections::BTreeMap;

use maud::{Markup, html};

use super::html::tone;
use crate::results::format::{Attempt, RunResults, Status};
use crate::sys::text::printable;

const SHORTEST_WAIT_DRAWN: f64 = 0.01;

/// Workers come before GPUs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum TimelineRow<'a> {
    Worker(usize),
    /// The id's length comes first, so that 9 is before 10.
    Gpu(usize, &'a str),
}

pub(super) fn draw(results: &RunResults) -> Markup {
    let mut rows: BTreeMap<TimelineRow, Vec<Markup>> = BTreeMap::new();
    let percent = |seconds: f64| 100.0 * seconds / results.seconds.max(1e-3);
    for case in results.cases.iter().filter(|it| !it.is_from_earlier_run) {
        let name = printable(case.id.as_str());
        let mut bar = |row, class: &str, start: f64, seconds: f64, title: String| {
            let place = format!("left:{:.2}%;width:{:.2}%", percent(start), percent(seconds));
            rows.entry(row).or_default().push(html! {
                a.(class) href={ "#" (name) } style=(place) title=(title) {
                    @if class != "waiting" { (name) }
                }
            });
        };
        for attempt in case.attempts.iter().filter(|attempt| attempt.seconds > 0.0) {
            // Among the repeats of a failed case, only those that failed stand out.
            let was_fine = !attempt.has_failed() && case.attempts.iter().any(Attempt::has_failed);
            let tone = tone(if was_fine {
                Status::Passed
            } else {
                case.status
            });
            let worker = || TimelineRow::Worker(attempt.worker);
            let title = format!("{name}, {:.2} s", attempt.seconds_at_work());
            bar(worker(), tone, attempt.start, attempt.seconds, title);
            for wait in &attempt.waits {
                let seconds = wait.seconds();
                if seconds >= SHORTEST_WAIT_DRAWN {
                    let title = format!("{name} waits {seconds:.2} s for a GPU");
                    bar(worker(), "waiting", wait.start, seconds, title);
                }
            }
            for lease in &attempt.leases {
                let held = lease.end - lease.start;
                for id in &lease.devices {
                    let title = format!("{name}, {held:.2} s");
                    bar(
                        TimelineRow::Gpu(id.len(), id),
                        tone,
                        lease.start,
                        held,
                        title,
                    );
                }
            }
        }
    }
    html! {
        h2 { "Timeline" }
        p { small { "A hatched stretch is a wait for a GPU." } }
        @for (row, bars) in rows {
            .row {
                small { @match row {
                    TimelineRow::Worker(number) => { "worker " (number + 1) },
                    TimelineRow::Gpu(_, id) => { "GPU " (printable(id)) },
                } }
                .track { @for bar in bars { (bar) } }
            }
        }
    }
}
