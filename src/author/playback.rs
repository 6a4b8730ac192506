//! Plays a script back: to make its snapshots, and to take out the checks that do not last.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::case::Cx;
use crate::compile::program::Program;
use crate::job::{JobContext, Settings};
use crate::machine::lease::LockFiles;
use crate::machine::need::Gpus;
use crate::results::check::{self, Cause, Check};
use crate::results::event::{CaseEvent, TakenSnapshot};
use crate::results::event_log::read_events;
use crate::results::format::EVENTS_FILE;
use crate::results::log::Log;
use crate::script::{ScriptStep, ScriptTest, StepNote};
use crate::snapshot::{self, UpdateMode};
use crate::suite::Suite;
use crate::sys::console::say;
use crate::sys::error::{Error, IoContext, Result};

/// After the run that makes the snapshots, to find those that vary.
const REPEATS: usize = 3;

/// Runs the copy of the program as the case `name`. The snapshots of its settings are drafts.
#[derive(Clone)]
pub(super) struct DraftPlayer<'a> {
    pub name: &'a str,
    pub program: Program,
    pub folder: &'a Path,
    pub settings: Settings,
}

/// What one run showed.
#[derive(Default)]
struct DraftRun {
    /// Each with the index of its step, or with none for the end of the case.
    failures: Vec<(Option<usize>, Check)>,
    has_checks: bool,
    snapshots: Vec<TakenSnapshot>,
}

impl DraftPlayer<'_> {
    pub fn context(&self, update: UpdateMode, limit: Option<Duration>, log: Log) -> Cx {
        let settings = Settings {
            update,
            ..self.settings.clone()
        };
        let (gpus, locks) = (Gpus::Exactly(1), LockFiles::default());
        let context = JobContext::new(settings, self.folder.into(), gpus, locks, limit, log);
        Cx::new(context, self.name, Some(self.program.clone()))
    }

    /// Makes `script` one that passes, and returns the snapshots that it uses.
    pub fn settle(&self, script: &mut ScriptTest) -> Result<BTreeSet<PathBuf>> {
        let mut snapshots = self.steady(script)?;
        let Some(other) = self.at_other_wave_size() else {
            if script.only_wave_size.is_none() && has_twins(script) {
                say!(
                    "Some snapshots depend on the wave size. At the other one, run --update once."
                );
            }
            return Ok(snapshots);
        };
        if script.only_wave_size.is_none() {
            let mut tried = script.clone();
            match self.steady_with(&other, &mut tried) {
                Ok(of_both) => {
                    *script = tried;
                    return Ok(of_both);
                }
                Err(error) => say!("At the other wave size, {error}"),
            }
            script.only_wave_size = Some(self.settings.target.pool.typical().wave_size);
            // The other size may have left its text in a snapshot.
            snapshots = self.steady(script)?;
        }
        Ok(snapshots)
    }

    fn at_other_wave_size(&self) -> Option<Self> {
        let backend = self.settings.backend();
        let mut other = self.clone();
        other.settings.target = backend.at_other_wave_size(&self.settings.target)?;
        Some(other)
    }

    fn steady_with(&self, other: &Self, script: &mut ScriptTest) -> Result<BTreeSet<PathBuf>> {
        for (index, check) in other.play(script, UpdateMode::Off)?.failures {
            let Some(step) = index.map(|index| &mut script.steps[index]) else {
                return Err(does_not_play_back(&check));
            };
            let is_a_value =
                matches!(step.notes[..], [StepNote::Value(_)]) && check.cause.is_none();
            if check.cause == Some(Cause::Snapshot) || is_a_value {
                step.notes = vec![StepNote::SnapshotByWaveSize];
            } else {
                return Err(does_not_play_back(&check));
            }
        }
        if !has_twins(script) {
            return other.repeat(script);
        }
        let mut snapshots = other.steady(script)?;
        let tried = checks_in(script);
        snapshots.extend(self.steady(script)?);
        if checks_in(script) != tried {
            return self.steady_with(other, script);
        }
        Ok(snapshots)
    }

    /// Records the snapshots, and repeats the steps.
    fn steady(&self, script: &mut ScriptTest) -> Result<BTreeSet<PathBuf>> {
        while self.play_and_prune(script, UpdateMode::On)?.is_none() {}
        self.repeat(script)
    }

    fn repeat(&self, script: &mut ScriptTest) -> Result<BTreeSet<PathBuf>> {
        let mut clean_runs = 0;
        loop {
            if let Some(snapshots) = self.play_and_prune(script, UpdateMode::Off)? {
                clean_runs += 1;
                if clean_runs == REPEATS {
                    return Ok(snapshots);
                }
            }
        }
    }

    /// The snapshots of a clean run. After any other, the steps make fewer checks.
    fn play_and_prune(
        &self,
        script: &mut ScriptTest,
        update: UpdateMode,
    ) -> Result<Option<BTreeSet<PathBuf>>> {
        let playback = self.play(script, update)?;
        let mut pruned = None;
        for (index, check) in &playback.failures {
            let only_differs = matches!(check.cause, None | Some(Cause::Snapshot));
            match *index {
                Some(index) if pruned == Some(index) => {}
                Some(index) if only_differs && stop_checking(&mut script.steps[index]) => {
                    pruned = Some(index);
                    let command = &script.steps[index].command;
                    say!("No check of `{command}`: its reply varies from run to run.");
                }
                _ => return Err(does_not_play_back(check)),
            }
        }
        let files = playback.snapshots.into_iter().map(|taken| taken.file);
        Ok(playback.failures.is_empty().then(|| files.collect()))
    }

    fn play(&self, script: &ScriptTest, update: UpdateMode) -> Result<DraftRun> {
        let path = self.folder.join(EVENTS_FILE);
        let log = Log::new(File::create(&path).cannot_at("write", &path)?);
        let mut events = BufReader::new(File::open(&path).cannot_at("read", &path)?);
        let mut playback = DraftRun::default();
        self.context(update, None, log).execute(|cx| {
            script.perform(cx, |index| {
                cx.context().log.flush();
                playback.take_in(&mut events, Some(index));
            })
        });
        playback.take_in(&mut events, None);
        if !playback.has_checks {
            return Err(does_not_play_back(&Check::none_made(Default::default())));
        }
        if update != UpdateMode::Off {
            playback.update_snapshots(&self.settings.suite)?;
        }
        Ok(playback)
    }
}

impl DraftRun {
    /// Reads the events that are new, as those of `step`.
    fn take_in(&mut self, events: &mut impl BufRead, step: Option<usize>) {
        for event in read_events(events) {
            match event {
                CaseEvent::Check(check) => {
                    self.has_checks = true;
                    if check.verdict.is_unexpected() {
                        self.failures.push((step, check));
                    }
                }
                CaseEvent::Snapshot(taken) => self.snapshots.push(*taken),
                _ => {}
            }
        }
    }

    /// A snapshot that is not accepted now fails the run that repeats this one.
    fn update_snapshots(&mut self, suite: &Suite) -> Result<()> {
        let failures = &mut self.failures;
        failures.retain(|(_, check)| check.cause != Some(Cause::Snapshot));
        let decisions = snapshot::decide(&self.snapshots, !failures.is_empty(), UpdateMode::On);
        let mut decisions = decisions.values();
        decisions.try_for_each(|decision| decision.carry_out(suite))
    }
}

/// Gives up the values that a step checks. False if the test cannot do without what it checks.
fn stop_checking(step: &mut ScriptStep) -> bool {
    use StepNote::{At, Because, Quiet, Unchecked};
    let count = step.notes.len();
    step.notes
        .retain(|note| matches!(note, At(_) | Because(_) | Quiet | Unchecked));
    let has_changed = step.notes.len() < count;
    if has_changed && step.notes.is_empty() {
        step.notes.push(Unchecked);
    }
    has_changed
}

fn has_twins(script: &ScriptTest) -> bool {
    let mut notes = script.steps.iter().flat_map(|step| &step.notes);
    notes.any(|note| *note == StepNote::SnapshotByWaveSize)
}

fn checks_in(script: &ScriptTest) -> usize {
    let notes = script.steps.iter().flat_map(|step| &step.notes);
    notes.filter(|note| **note != StepNote::Unchecked).count()
}

fn does_not_play_back(check: &Check) -> Error {
    Error::Setup(format!(
        "the session does not play back: {}\n{}",
        check::title(check),
        check::explain(check).trim_end()
    ))
}
