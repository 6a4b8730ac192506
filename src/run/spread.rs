//! Runs the independent variants of one case at once, each in processes and a folder of its own,
//! and joins what they report as if they had run in turn.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Job;
use super::attempt::{self, AttemptEnd, RunControl};
use super::work_order::WorkOrder;
use crate::job::{Part, Settings};
use crate::machine::lease::Lease;
use crate::replay::format::{DIALOGUES_FILE, Entry};
use crate::results::check::{Cause, Check, Failure, Verdict};
use crate::results::event::{CaseEvent, SnapshotState};
use crate::results::format::{Attempt, Build, EVENTS_FILE, Span};
use crate::snapshot::{PartsOfSnapshot, UpdateMode};
use crate::suite::PENDING_FOLDER;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::whole_lines;

const VARIANTS_FILE: &str = "variants.json";

/// How many parts of `job` run at once, in a run that may have `jobs` at once. At 1, the case is
/// not spread.
///
/// It is spread only where GPUs would otherwise stand idle. Updating snapshots needs the whole
/// case's verdict in one process, and a person can attend to one debugger.
pub(super) fn width(job: &Job, settings: &Settings, jobs: usize) -> usize {
    let pool = &settings.target.pool;
    let has_several_gpus =
        pool.contended && pool.devices.len() > 1 && pool.serializing_gpu.is_none();
    if !has_several_gpus || settings.update != UpdateMode::Off || settings.interactive {
        return 1;
    }
    let gpus_each = Lease::size(pool, job.gpus).unwrap_or(1).max(1);
    // One more starts its debugger while the others hold the GPUs.
    (pool.devices.len() / gpus_each + 1)
        .min(jobs)
        .min(job.parts)
}

/// Like [`attempt::run`], for an order whose job has several parts, of which `width` run at once.
pub(super) fn run(
    order: &WorkOrder,
    blank: Attempt,
    control: RunControl,
    width: usize,
) -> Result<(Attempt, AttemptEnd)> {
    let orders: Vec<WorkOrder> = Part::all(order.job.parts)
        .map(|part| order_of_part(order, part))
        .collect();
    let outcomes = run_parts(&orders, &blank, control, width)?;
    let (parts, mut ends): (Vec<Attempt>, Vec<AttemptEnd>) = outcomes.into_iter().unzip();
    ends.resize(orders.len(), AttemptEnd::Stopped);
    let orders = &orders[..parts.len()];
    let end = [AttemptEnd::Stopped, AttemptEnd::TimedOut, AttemptEnd::Died]
        .into_iter()
        .find(|end| ends.contains(end))
        .unwrap_or(AttemptEnd::Finished);
    let folders: Vec<&Path> = orders.iter().map(|order| order.folder.as_path()).collect();
    let mut whole = join_results(blank, &parts);
    files::replace_with(&order.folder.join(EVENTS_FILE), |log| {
        whole.checks = join_events(&folders, log)?;
        add_checks(&mut whole, uneven_variants(&folders), log)?;
        if end == AttemptEnd::Finished {
            let closing = closing_checks(&whole, &order.settings);
            add_checks(&mut whole, closing, log)?;
        }
        Ok(())
    })?;
    join_dialogues(&folders, &order.folder)?;

    let has_case_failed = whole
        .failures()
        .any(|check| check.cause != Some(Cause::Snapshot));
    for file in whole.snapshots.keys() {
        let mut snapshot = PartsOfSnapshot {
            file,
            folders: Vec::new(),
            has_case_failed,
        };
        for (part, folder) in parts.iter().zip(&folders) {
            if part.snapshots.contains_key(file) {
                snapshot.folders.push(folder.join(PENDING_FOLDER));
            }
        }
        snapshot.join(&order.settings.suite)?;
    }
    Ok((whole, end))
}

/// The outcomes in their order. Those at the end are missing if the run stopped before their turn.
fn run_parts(
    orders: &[WorkOrder],
    blank: &Attempt,
    control: RunControl,
    width: usize,
) -> Result<Vec<(Attempt, AttemptEnd)>> {
    let outcomes: Vec<OnceLock<_>> = orders.iter().map(|_| OnceLock::new()).collect();
    let next = AtomicUsize::new(0);
    let take_parts = || {
        let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in indices.take_while(|&index| index < orders.len()) {
            outcomes[index].get_or_init(|| attempt::run(&orders[index], blank.clone(), control));
            if control.stop.is_raised() {
                break;
            }
        }
    };
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..width).map(|_| scope.spawn(take_parts)).collect();
        let ends: Vec<_> = threads.into_iter().map(|thread| thread.join()).collect();
        match ends.iter().all(std::thread::Result::is_ok) {
            true => Ok(()),
            false => Err(Error::Setup("the runner of a variant panicked".into())),
        }
    })?;
    outcomes
        .into_iter()
        .map_while(OnceLock::into_inner)
        .collect()
}

fn order_of_part(whole: &WorkOrder, part: Part) -> WorkOrder {
    let mut order = whole.clone();
    order.part = Some(part);
    order.folder.push(format!("part-{}", part.number()));
    order.settings.suite.pending_of_part = Some(order.folder.join(PENDING_FOLDER));
    order
}

/// A part's worker says which variants it came to.
pub(super) fn leave_variants(folder: &Path, variants: &[String]) -> Result<()> {
    let text = serde_json::to_vec(variants).cannot("list a case's variants")?;
    files::replace(&folder.join(VARIANTS_FILE), text)
}

/// `None` for a part that died or was skipped, which its results say.
fn variants_of(part: &Path) -> Option<Vec<String>> {
    serde_json::from_slice(&std::fs::read(part.join(VARIANTS_FILE)).ok()?).ok()
}

/// All but the checks.
fn join_results(mut whole: Attempt, parts: &[Attempt]) -> Attempt {
    whole.builds = join_builds(parts);
    join_times(&mut whole, parts);
    for part in parts {
        whole.leases.extend_from_slice(&part.leases);
        whole.warnings.extend_from_slice(&part.warnings);
        for (file, &state) in &part.snapshots {
            let known = whole.snapshots.entry(file.clone()).or_insert(state);
            if state != SnapshotState::Matched {
                *known = state;
            }
        }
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
fn join_events(parts: &[&Path], log: &mut dyn Write) -> io::Result<Vec<Check>> {
    let variants: Vec<String> = parts
        .iter()
        .filter_map(|part| variants_of(part))
        .flatten()
        .collect();
    let is_in_variant = |check: &Check| {
        let mut prefixes = variants.iter();
        prefixes.any(|prefix| check.name.starts_with(&format!("{prefix}: ")))
    };
    let mut checks: Vec<Check> = Vec::new();
    for part in parts {
        let earlier = checks.len();
        for line in BufReader::new(File::open(part.join(EVENTS_FILE))?).lines() {
            let line = line?;
            if let Ok(CaseEvent::Check(check)) = serde_json::from_str(&line) {
                let is_same =
                    |known: &Check| known.name == check.name && known.verdict == check.verdict;
                if !is_in_variant(&check) && checks[..earlier].iter().any(is_same) {
                    continue;
                }
                checks.push(check);
            }
            writeln!(log, "{line}")?;
        }
    }
    Ok(checks)
}

/// Parts choose their variants by place, so one may have been left to nobody.
fn uneven_variants(parts: &[&Path]) -> Option<Check> {
    let mut lists = parts.iter().filter_map(|part| variants_of(part));
    let first = lists.next()?;
    let other = lists.find(|list| *list != first)?;
    let why = format!("one process came to {first:?}, and another to {other:?}");
    let name = "the variants are independent";
    Some(Check::new(name, Verdict::Unresolved, Some(why)))
}

/// The results that rest on all the checks of a case, and that no part can therefore give.
fn closing_checks(whole: &Attempt, settings: &Settings) -> Vec<Check> {
    let facts = whole.facts(&settings.target);
    let expectations = &settings.expectations;
    if whole.checks.is_empty() {
        let check = Check::none_made(Failure::default());
        return vec![expectations.turn(check, None, &facts)];
    }
    expectations.unexpected_passes(&whole.checks, &facts)
}

fn add_checks(
    whole: &mut Attempt,
    checks: impl IntoIterator<Item = Check>,
    log: &mut dyn Write,
) -> io::Result<()> {
    for check in checks {
        serde_json::to_writer(&mut *log, &CaseEvent::Check(check.clone()))?;
        writeln!(log)?;
        whole.checks.push(check);
    }
    Ok(())
}

fn join_dialogues(parts: &[&Path], folder: &Path) -> Result<()> {
    let mut whole = Vec::new();
    for part in parts {
        let entries = std::fs::read(part.join(DIALOGUES_FILE)).unwrap_or_default();
        serde_json::to_writer(&mut whole, &Entry::Part).cannot("join a case's dialogues")?;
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
