//! A case's snapshots as checks. The runner decides what becomes of their texts.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::Cx;
use crate::job::Settings;
use crate::results::check::{Cause, Check, Failure, Verdict};
use crate::results::event::{CaseEvent, TakenSnapshot};
use crate::snapshot::normalize::{Normalizer, RulesVersion};
use crate::snapshot::{self, SnapshotKey, UpdateMode, keys_of_case};
use crate::sys::error::{Error, Result};
use crate::targets;

pub(super) struct Snapshots {
    case: String,
    normalizer: RefCell<Normalizer>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum SnapshotKind {
    Plain,
    ByWaveSize,
    /// It has no baseline yet, and that is no failure.
    AwaitingBaseline,
}

/// The name of the check that compares the snapshot called `name`.
pub(super) fn check_name(name: &str) -> String {
    format!("snapshot: {name}")
}

impl Snapshots {
    pub fn new(case: &str, settings: &Settings) -> Self {
        Self {
            case: case.into(),
            normalizer: Normalizer::new(settings.backend().dialect().rules()).into(),
        }
    }
}

impl Cx {
    pub(crate) fn name(&self) -> &str {
        &self.0.snapshots.case
    }

    /// Normalises `text` and compares it with the snapshot called `name`. Variants that use one
    /// name are held to one text. An empty text is an error, since it could never differ.
    #[track_caller]
    pub fn snapshot(&self, name: &str, text: &str) {
        self.compare(name, SnapshotKind::Plain, text);
    }

    /// Like [`snapshot`](Self::snapshot), for text that differs with the wave size.
    #[track_caller]
    pub fn snapshot_by_wave_size(&self, name: &str, text: &str) {
        self.compare(name, SnapshotKind::ByWaveSize, text);
    }

    /// Like [`snapshot`](Self::snapshot), for text that `sim` cannot record. Until it has a baseline
    /// on ROCgdb, the check there is UNSUPPORTED, and the text is left pending.
    #[track_caller]
    pub fn snapshot_once_recorded(&self, name: &str, text: &str) {
        let kind = match self.awaits_first_baseline(name) {
            true => SnapshotKind::AwaitingBaseline,
            false => SnapshotKind::Plain,
        };
        self.compare(name, kind, text);
    }

    fn awaits_first_baseline(&self, name: &str) -> bool {
        let settings = &self.context().settings;
        if settings.update != UpdateMode::Off || settings.snapshot_suffix().is_some() {
            return false;
        }
        let Ok(base) = SnapshotKey::new(&self.0.snapshots.case, name, None, None) else {
            return false;
        };
        let keys = keys_of_case(&settings.suite, &base.case);
        !keys.iter().any(|key| key.base() == base)
    }

    /// Adds a normalising rule for the case's later snapshots. Each match of the regular
    /// expression `pattern` becomes `replacement`, in which `$1` is its first group. `^` and `$`
    /// match at each line, and the rule sees the text before the built-in ones do.
    pub fn mask(&self, pattern: &str, replacement: &str) -> Result<()> {
        self.0
            .snapshots
            .normalizer
            .borrow_mut()
            .add(pattern, replacement)
    }

    /// Turns a built-in normalising rule off for the case's later snapshots, such as
    /// `"offsets in address spaces"`. The manual's page on snapshots lists them.
    pub fn keep(&self, rule: &str) -> Result<()> {
        // A case runs in every dialect, and each has only some of the rules.
        let mut names = BTreeSet::new();
        for backend in targets::BACKENDS {
            names.extend(Normalizer::new(backend.dialect().rules()).names());
        }
        if !names.contains(rule) {
            let names = Vec::from_iter(names).join(", ");
            return Err(Error::Setup(format!(
                "no normalising rule is called {rule:?}; there are: {names}"
            )));
        }
        self.0.snapshots.normalizer.borrow_mut().turn_off(rule);
        Ok(())
    }

    fn compare_with_baseline(
        &self,
        name: &str,
        kind: SnapshotKind,
        text: &str,
    ) -> Result<(TakenSnapshot, Option<Failure>)> {
        let snapshots = &self.0.snapshots;
        let normalizer = snapshots.normalizer.borrow();
        if normalizer.normalize(text, RulesVersion::CURRENT).is_empty() {
            let why = "the text is empty; `last_transcript` holds only what a verb that inspects the program read";
            return Err(Error::Setup(why.into()));
        }
        let facts = self.facts();
        let wave_size = (kind == SnapshotKind::ByWaveSize).then_some(facts.wave_size);
        let dialect = self.context().settings.snapshot_suffix();
        let base = SnapshotKey::new(&snapshots.case, name, wave_size, dialect)?;
        let suite = &self.context().settings.suite;
        let check = self.0.verdicts.full_name(&check_name(name));
        snapshot::compare(suite, &check, &base, facts, &normalizer, text)
    }

    #[track_caller]
    fn compare(&self, name: &str, kind: SnapshotKind, text: &str) {
        self.note_site();
        let context = self.context();
        let check_name = check_name(name);
        let (mut taken, failure) = match self.compare_with_baseline(name, kind, text) {
            Ok(comparison) => comparison,
            Err(error) => return self.unresolved_here(&check_name, &error.to_string()),
        };
        let declared = self.0.verdicts.take_expectation();
        let expectations = &context.settings.expectations;
        taken.is_doubted = expectations.doubts(&taken.check, declared.as_ref(), &taken.facts);
        self.0.verdicts.expect(declared);
        context.log.emit(&CaseEvent::Snapshot(taken.into()));
        self.report(match failure {
            Some(_) if kind == SnapshotKind::AwaitingBaseline => {
                let reason = "no baseline has been recorded on ROCgdb yet; review this run's text";
                Check::new(check_name, Verdict::Unsupported, Some(reason.into()))
            }
            Some(failure) => {
                let Failure { site, command, .. } = context.log.failure("", "");
                let failure = Failure {
                    site,
                    command,
                    ..failure
                };
                Check::failed(check_name, failure).caused_by(Cause::Snapshot)
            }
            None => Check::passed(check_name),
        });
    }
}
