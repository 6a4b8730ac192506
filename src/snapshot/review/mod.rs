//! `review`, `accept` and `reject`: what becomes of pending snapshots.

mod dialogue;

pub(crate) use dialogue::review;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::results::format::{RESULTS_FILE, RunResults};
use crate::snapshot::{self, Authority, Baselines, Pending, Scope};
use crate::suite::pattern::filter_by_case;
use crate::suite::{PENDING_FOLDER, Suite};
use crate::sys::command_error::{CommandResult, fail_if, refuse};
use crate::sys::console::say;
use crate::sys::error::{Error, IoContext};
use crate::sys::files;
use crate::sys::text::one_line;

/// Which pending snapshots to decide on.
pub(crate) struct ReviewRequest {
    /// A checkout.
    pub suite: Suite,
    /// The cases of this binary.
    pub known_cases: Vec<&'static str>,
    pub filters: Vec<String>,
    /// An output folder, whose pending snapshots are taken in place of the checkout's.
    pub from: Option<PathBuf>,
    pub overwrite_hardware: bool,
}

/// One review over a checkout's pending snapshots, or those of an output folder.
struct Review<'a> {
    suite: &'a Suite,
    request: &'a ReviewRequest,
    before: Baselines,
    /// The baselines that have changed since the run that `--from` names.
    changed_since_run: BTreeSet<PathBuf>,
    accepted: usize,
    /// Those that could not be read or accepted.
    left: usize,
    /// What this review wrote, and the text.
    written: Vec<(snapshot::SnapshotKey, String)>,
}

impl<'a> Review<'a> {
    fn open(request: &'a ReviewRequest) -> CommandResult<(Self, Vec<Pending>)> {
        let suite = &request.suite;
        let folder = match &request.from {
            Some(out) => snapshots_of_run(out)?,
            None => suite.snapshots.clone(),
        };
        let mut review = Self {
            before: Baselines::read(suite),
            changed_since_run: changed_since_run(request)?,
            suite,
            request,
            accepted: 0,
            left: 0,
            written: Vec::new(),
        };
        let mut open = Vec::new();
        for file in chosen_files(&folder, &request.filters)? {
            let name = one_line(&file.to_string_lossy());
            let is_known = |pending: &Pending| request.known_cases.contains(&&*pending.key.case);
            match Pending::read(review.suite, &folder, &file) {
                Err(error @ Error::Io { .. }) => return Err(error.into()),
                Err(error) => review.leave(&name, &error.to_string()),
                Ok(pending) if request.from.is_some() && !is_known(&pending) => {
                    review.leave(&name, "this rocgdb-tests has no such case");
                }
                Ok(pending) if pending.is_the_baseline() => {
                    say!("same      {}: it is the baseline already", pending.key);
                    pending.dismiss(review.suite)?;
                }
                Ok(pending) => open.push(pending),
            }
        }
        Ok((review, open))
    }

    /// Why `pending` may be older than the baseline that it would replace.
    fn why_outdated(&self, pending: &Pending) -> Option<&'static str> {
        let has_changed = self.changed_since_run.contains(&pending.key.path());
        has_changed.then_some("its baseline has changed since that run")
    }

    fn leave(&mut self, name: &dyn std::fmt::Display, why: &str) {
        say!("left      {name}: {}", one_line(why));
        self.left += 1;
    }

    /// A snapshot that may not be accepted is left; only a failure to write is an error.
    fn accept(&mut self, pending: &Pending, scope: Option<Scope>) -> CommandResult {
        let plan = match pending.plan(self.suite, scope) {
            Ok(plan) => plan,
            Err(error) => {
                self.leave(&pending.key, &error.to_string());
                return Ok(());
            }
        };
        let is_rival =
            |(key, text): &(_, String)| *key == plan.written && *text != pending.new.text;
        if let Some(authority) = plan.overruled.filter(|_| !self.request.overwrite_hardware) {
            self.leave(&pending.key, &outranked_by(authority));
        } else if self.written.iter().any(is_rival) {
            let why = format!("another text was just accepted as {}", plan.written);
            self.leave(&pending.key, &why);
        } else {
            pending.accept(self.suite, &plan)?;
            say!(
                "accepted  {} (from {})",
                plan.written,
                one_line(&pending.new.origin.target)
            );
            for overlay in &plan.deleted {
                say!("deleted   {overlay}, which would have hidden it");
            }
            self.accepted += 1;
            self.written.push((plan.written, pending.new.text.clone()));
        }
        Ok(())
    }

    fn warn_of_consequences(&self) {
        if self.accepted == 0 {
            return;
        }
        let now = Baselines::read(self.suite);
        for warning in [now.stale_twins(&self.before), now.needless_overlays()].concat() {
            say!("warning: {warning}");
        }
    }
}

/// The baselines that were added, changed or deleted. A run that was killed says nothing of them.
fn changed_since_run(request: &ReviewRequest) -> CommandResult<BTreeSet<PathBuf>> {
    let out = request.from.as_ref();
    let Some(out) = out.filter(|out| out.join(RESULTS_FILE).exists()) else {
        return Ok(BTreeSet::new());
    };
    let Some(then) = RunResults::read(out)?.baselines else {
        return Ok(BTreeSet::new());
    };
    let now = snapshot::baseline_hashes(&request.suite);
    let all = then.keys().chain(now.keys());
    Ok(all
        .filter(|file| then.get(*file) != now.get(*file))
        .cloned()
        .collect())
}

fn outranked_by(authority: Authority) -> String {
    format!("{authority} recorded its baseline; pass --overwrite-hardware")
}

/// A run with nothing pending has no `snapshots/`, and one that was killed has no results.
fn snapshots_of_run(out: &Path) -> CommandResult<PathBuf> {
    let out = out.canonicalize().cannot_at("open", out)?;
    let folder = out.join(PENDING_FOLDER);
    if !folder.is_dir() && !out.join(RESULTS_FILE).exists() {
        return refuse(format!(
            "{} is not the output folder of a run: it has neither {RESULTS_FILE} nor snapshots/",
            out.display()
        ));
    }
    Ok(folder)
}

fn chosen_files(folder: &Path, filters: &[String]) -> CommandResult<Vec<PathBuf>> {
    let all = snapshot::pending_files(folder);
    let files = filter_by_case(
        all,
        |file| snapshot::case_of(file),
        filters,
        "pending snapshot",
    )?;
    if files.is_empty() {
        say!("No snapshot is pending.");
    }
    Ok(files)
}

pub(crate) fn accept(request: &ReviewRequest, force: bool, scope: Option<Scope>) -> CommandResult {
    let (mut review, open) = Review::open(request)?;
    for pending in open {
        let outdated = review.why_outdated(&pending);
        // A new overlay leaves the newer baseline as it is.
        let is_replaced = pending
            .plan(review.suite, scope)
            .is_ok_and(|plan| plan.written == pending.key || plan.deleted.contains(&pending.key));
        let objection = pending.new.hold.map(|hold| hold.reason());
        match objection.or(outdated.filter(|_| is_replaced)) {
            Some(why) if !force => {
                review.leave(&pending.key, &format!("{why}; review it, or pass --force"));
            }
            _ => {
                if let Some(why) = outdated {
                    say!("note      {}: {why}", pending.key);
                }
                review.accept(&pending, scope)?;
            }
        }
    }
    review.warn_of_consequences();
    fail_if(review.left > 0)
}

/// It reads none of them, so a damaged one can be rejected too.
pub(crate) fn reject(suite: &Suite, filters: &[String]) -> CommandResult {
    for file in chosen_files(&suite.snapshots, filters)? {
        files::remove(&suite.snapshots.join(&file))?;
        say!(
            "rejected  {}",
            one_line(&file.with_extension("").to_string_lossy())
        );
    }
    Ok(())
}
