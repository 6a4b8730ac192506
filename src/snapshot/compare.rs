//! The snapshots of one run of one case.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::{Origin, Pending, SnapshotFile, UpdateMode, diff, pending_path};
use crate::case::CaseSetup;
use crate::event::Failure;
use crate::suite::Suite;
use crate::targets::Device;
use crate::{Error, Result, files};

pub(crate) struct CaseSnapshots {
    case: String,
    suite: Suite,
    update: UpdateMode,
    target: String,
    debugger: String,
    suffix: Option<&'static str>,
    /// The first text that each file was given in this run, and whether a later one differed.
    seen: BTreeMap<PathBuf, (String, bool)>,
}

pub(crate) struct Comparison {
    /// The baseline, relative to the snapshot folder.
    pub file: PathBuf,
    pub failure: Option<Failure>,
    /// Whether `--update` accepts it, should the case's other checks pass.
    pub may_update: bool,
}

impl CaseSnapshots {
    pub fn new(case: &str, setup: &CaseSetup) -> Self {
        Self {
            case: case.into(),
            suite: setup.suite.clone(),
            update: setup.update,
            target: setup.target.name().into(),
            debugger: setup.target.debugger.version.clone(),
            suffix: setup.target.backend().snapshot_suffix(),
            seen: BTreeMap::new(),
        }
    }

    /// Compares normalised `text` with `CASE/SLUG[@waveN][@DIALECT].snap`. What differs is left
    /// beside it as a `.snap.new`.
    pub fn compare(
        &mut self,
        name: &str,
        by_wave_size: bool,
        device: &Device,
        text: &str,
    ) -> Result<Comparison> {
        let file = self.file_for(name, by_wave_size.then_some(device.wave_size))?;
        let pending = pending_path(&self.suite.pending.join(&file));
        let baseline = SnapshotFile::read(&self.suite.snapshots.join(&file))?;
        let is_first = !self.seen.contains_key(&file);
        let (first_text, is_disputed) = self
            .seen
            .entry(file.clone())
            .or_insert_with(|| (text.into(), false));
        *is_disputed |= first_text != text;
        let is_disputed = *is_disputed;

        let origin = Origin {
            target: self.target.clone(),
            debugger: self.debugger.clone(),
            architecture: device.architecture.clone(),
            device: device.name.clone(),
        };
        let matches = baseline
            .as_ref()
            .is_some_and(|baseline| baseline.has_text(text));
        let was_simulated = baseline
            .as_ref()
            .map(|baseline| baseline.origin.is_simulated());
        // Under --update, hardware also puts its name to a baseline that it confirms.
        let confirms =
            self.update != UpdateMode::Off && was_simulated == Some(true) && !origin.is_simulated();
        if matches && !confirms {
            if is_first && pending.exists() {
                files::remove(&pending)?;
            }
            return Ok(Comparison {
                file,
                failure: None,
                may_update: false,
            });
        }

        let is_outranked = was_simulated == Some(false) && origin.is_simulated();
        let mut advice = match &baseline {
            _ if is_disputed => "Two checks of this run gave this snapshot different texts.".into(),
            Some(old) if is_outranked => format!(
                "The baseline was recorded on {}. Hardware is the authority, so {} is held to it; \
                 to replace it all the same, run with --update --overwrite-hardware.",
                old.origin, self.target
            ),
            Some(old) if old.origin.is_simulated() && !origin.is_simulated() => format!(
                "The baseline was recorded on {}, not on hardware. Hardware is the authority: if this \
                 output is right, accept it with `rocgdb-tests accept {}` or --update.",
                old.origin, self.case
            ),
            _ => {
                "If this output is right, accept it with `rocgdb-tests review` or --update.".into()
            }
        };
        let written = SnapshotFile {
            case: self.case.clone(),
            origin,
            is_held: false,
            text: text.into(),
        }
        .write(&pending);
        advice += &match &written {
            Ok(()) => format!("\nThe new text is in {}", pending.display()),
            Err(error) => format!("\nThe new text is not saved: {error}"),
        };
        let may_update = match self.update {
            UpdateMode::Off => false,
            UpdateMode::On => !is_outranked,
            UpdateMode::OverwriteHardware => true,
        };
        let failure = (!matches).then(|| Failure {
            expected: format!("the text of snapshots/{}", file.display()),
            actual: if baseline.is_some() {
                "other text"
            } else {
                "that there is no such snapshot"
            }
            .into(),
            diff: Some(diff::unified(
                baseline.as_ref().map_or("", |baseline| &baseline.text),
                text,
            )),
            advice: Some(advice),
            ..Failure::default()
        });
        Ok(Comparison {
            file,
            failure,
            may_update: may_update && written.is_ok() && !is_disputed,
        })
    }

    /// Makes the pending text the baseline. False if this run gave it two texts.
    pub fn accept(&self, file: &Path) -> Result<bool> {
        if self
            .seen
            .get(file)
            .is_some_and(|(_, is_disputed)| *is_disputed)
        {
            return Ok(false);
        }
        Pending::read(&self.suite, file)?
            .map(|pending| pending.accept())
            .transpose()?;
        Ok(true)
    }

    /// Marks what this run left pending, so that a bulk `accept` passes it by.
    pub fn hold_pending(&self) -> Result<()> {
        for path in self
            .seen
            .keys()
            .map(|file| pending_path(&self.suite.pending.join(file)))
        {
            if let Some(pending) = SnapshotFile::read(&path)? {
                SnapshotFile {
                    is_held: true,
                    ..pending
                }
                .write(&path)?;
            }
        }
        Ok(())
    }

    fn file_for(&self, name: &str, wave_size: Option<u32>) -> Result<PathBuf> {
        let words = name
            .split(|c: char| !c.is_ascii_alphanumeric())
            .filter(|word| !word.is_empty());
        let slug = words.collect::<Vec<_>>().join("-").to_lowercase();
        if slug.is_empty() {
            return Err(Error::Setup(format!(
                "the snapshot name {name:?} needs a letter or a digit"
            )));
        }
        let suffixes = wave_size
            .map(|size| format!("wave{size}"))
            .into_iter()
            .chain(self.suffix.map(Into::into));
        let suffixes: String = suffixes.map(|suffix| format!("@{suffix}")).collect();
        Ok(Path::new(&self.case).join(format!("{slug}{suffixes}.snap")))
    }
}
