//! Runs the independent variants of one case at once, each in processes and a folder of its own,
//! and joins what they report as if they had run in turn.

use std::fs::File;
use std::io::{self, BufReader, Write};
use std::path::Path;

use super::Job;
use super::attempt::{self, AttemptEnd, AttemptReport, RunControl};
use super::work_order::WorkOrder;
use crate::job::{Part, Settings};
use crate::machine::lease::Lease;
use crate::replay::{DIALOGUES_FILE, RecordedEvent};
use crate::results::check::{Check, Verdict};
use crate::results::event::CaseEvent;
use crate::results::event_log::read_events;
use crate::results::format::{Attempt, Build, EVENTS_FILE, Span};
use crate::sys::error::{IoContext, Result};
use crate::sys::text::whole_lines;
use crate::sys::{files, parallel};

/// How many parts of `job` run at once, in a run that may have `jobs` at once. At 1, the case is
/// not spread.
///
/// It is spread only where GPUs would otherwise stand idle, and where they are alike, so that all parts
/// get the same facts and thus the same variants. A person can attend to one debugger.
pub(super) fn width(job: &Job, settings: &Settings, jobs: usize) -> usize {
    let pool = &settings.target.pool;
    let has_several_gpus =
        pool.contended && pool.devices.len() > 1 && pool.serializing_gpu.is_none();
    let are_alike = pool.devices.windows(2).all(|two| two[0].is_like(&two[1]));
    let is_live = settings.target.replay.is_none();
    if !has_several_gpus || !are_alike || !is_live || settings.aids.needs_the_user() {
        return 1;
    }
    let gpus_each = Lease::size(pool, job.gpus).unwrap_or(1).max(1);
    // One more gets ready while the others hold the GPUs.
    (pool.devices.len() / gpus_each + 1)
        .min(jobs)
        .min(job.parts)
}

/// Like [`attempt::run_processes`], for a job of several parts, of which `width` run at once.
pub(super) fn run(
    order: &WorkOrder,
    blank: Attempt,
    control: RunControl,
    width: usize,
) -> Result<AttemptReport> {
    let order_of = |part: Part| WorkOrder {
        part: Some(part),
        folder: order.folder.join(format!("part-{}", part.number())),
        ..order.clone()
    };
    let orders: Vec<WorkOrder> = Part::all(order.job.parts).map(order_of).collect();
    let reports = parallel::map(&orders, width, |order| {
        (!control.must_end()).then(|| attempt::run_processes(order, blank.clone(), control))
    });
    let (mut folders, mut parts, mut variants) = (Vec::new(), Vec::new(), Vec::new());
    let mut whole = AttemptReport::new(blank);
    for (order, report) in orders.iter().zip(reports) {
        let Some(report) = report.transpose()? else {
            whole.end = AttemptEnd::Stopped;
            continue;
        };
        whole.end = whole.end.max(report.end);
        whole.snapshots.extend(report.snapshots);
        variants.extend(report.variants);
        folders.push(order.folder.as_path());
        parts.push(report.attempt);
    }
    whole.attempt = join_results(whole.attempt, &parts);
    files::replace_with(&order.folder.join(EVENTS_FILE), |log| {
        whole.attempt.checks = join_events(&folders, &variants.concat(), log)?;
        Ok(())
    })?;
    whole.attempt.checks.extend(uneven_variants(&variants));
    join_dialogues(&folders, &order.folder)?;
    Ok(whole)
}

/// All but the checks.
fn join_results(mut whole: Attempt, parts: &[Attempt]) -> Attempt {
    whole.builds = join_builds(parts);
    join_times(&mut whole, parts);
    for part in parts {
        whole.leases.extend_from_slice(&part.leases);
        whole.warnings.extend_from_slice(&part.warnings);
    }
    whole
}

/// One part compiles a program. The others wait for that, and then find it in the cache.
fn join_builds(parts: &[Attempt]) -> Vec<Build> {
    let all = parts.iter().flat_map(|part| &part.builds).cloned();
    let (found, mut builds): (Vec<Build>, Vec<Build>) = all.partition(|build| build.cached);
    for build in found {
        if builds.iter().all(|known| known.program != build.program) {
            builds.push(build);
        }
    }
    builds
}

/// The case's work is what it would have been in turn, however many GPUs were free.
fn join_times(whole: &mut Attempt, parts: &[Attempt]) {
    let testing: f64 = parts.iter().map(Attempt::seconds_testing).sum();
    whole.seconds_of_parts = Some(testing + whole.seconds_building());

    let life = |part: &Attempt| Span {
        start: part.start,
        end: part.start + part.seconds,
    };
    let waits = parts.iter().flat_map(|part| &part.waits).copied();
    let spans = parts.iter().map(life).chain(waits);
    let mut moments: Vec<f64> = spans.flat_map(|span| [span.start, span.end]).collect();
    moments.sort_by(f64::total_cmp);
    moments.dedup();
    if let [first, .., last] = moments[..] {
        (whole.start, whole.seconds) = (first, last - first);
    }
    // Between two such moments, no part changes what it does.
    for pair in moments.windows(2) {
        let (start, end) = (pair[0], pair[1]);
        let covers = |span: &Span| span.start <= start && end <= span.end;
        let mut alive = parts.iter().filter(|part| covers(&life(part))).peekable();
        if alive.peek().is_some() && alive.all(|part| part.waits.iter().any(covers)) {
            whole.add_wait(Span { start, end });
        }
    }
}

/// Writes one log, and returns its checks. Every part runs what lies outside the variants, and such
/// a result counts once.
fn join_events(
    parts: &[&Path],
    variants: &[String],
    log: &mut dyn Write,
) -> io::Result<Vec<Check>> {
    let is_in_variant = |check: &Check| {
        let mut prefixes = variants.iter();
        prefixes.any(|prefix| check.name.starts_with(&format!("{prefix}: ")))
    };
    let mut checks: Vec<Check> = Vec::new();
    for part in parts {
        let earlier = checks.len();
        for event in read_events(BufReader::new(File::open(part.join(EVENTS_FILE))?)) {
            if let CaseEvent::Check(check) = &event {
                let is_same =
                    |known: &Check| known.name == check.name && known.verdict == check.verdict;
                if !is_in_variant(check) && checks[..earlier].iter().any(is_same) {
                    continue;
                }
                checks.push(check.clone());
            }
            serde_json::to_writer(&mut *log, &event)?;
            writeln!(log)?;
        }
    }
    Ok(checks)
}

/// Parts choose their variants by place, so if their lists differ, one may have been left to nobody.
fn uneven_variants(lists: &[Vec<String>]) -> Option<Check> {
    let first = lists.first()?;
    let other = lists.iter().find(|list| *list != first)?;
    let why = format!("one process came to {first:?}, and another to {other:?}");
    let name = "the variants are independent";
    Some(Check::new(name, Verdict::Unresolved, Some(why)))
}

fn join_dialogues(parts: &[&Path], folder: &Path) -> Result<()> {
    let mut whole = Vec::new();
    for part in parts {
        let entries = std::fs::read(part.join(DIALOGUES_FILE)).unwrap_or_default();
        serde_json::to_writer(&mut whole, &RecordedEvent::Part)
            .cannot("join a case's dialogues")?;
        whole.push(b'\n');
        whole.extend(whole_lines(&entries));
    }
    files::replace(&folder.join(DIALOGUES_FILE), whole)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn part(life: [f64; 2], wait: [f64; 2], cached: bool) -> Attempt {
        let mut part = Attempt {
            start: life[0],
            seconds: life[1] - life[0],
            builds: vec![Build {
                program: "one".into(),
                cached,
                seconds: 4.0,
            }],
            ..Attempt::default()
        };
        let [start, end] = wait;
        part.add_wait(Span { start, end });
        part
    }

    #[test]
    fn work_adds_up_and_a_wait_counts_while_no_part_works() {
        let parts = [
            part([1.0, 10.0], [5.0, 8.0], false),
            part([1.0, 13.0], [6.0, 11.0], true),
            part([14.0, 20.0], [18.0, 19.0], true),
        ];
        let whole = join_results(Attempt::default(), &parts);
        assert_eq!((whole.start, whole.seconds), (1.0, 19.0));
        assert_eq!(whole.seconds_testing(), 2.0 + 3.0 + 1.0);
        assert_eq!(whole.seconds_at_work(), 6.0 + 4.0);
        let waits = [(6.0, 8.0), (10.0, 11.0), (18.0, 19.0)];
        assert_eq!(whole.waits, waits.map(|(start, end)| Span { start, end }));
        assert_eq!(whole.seconds_awaiting_lease, 4.0);
    }
}
