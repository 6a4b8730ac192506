//! Baselines: comparing with them and updating them.
use crate::Result;
use crate::event::{Failure, SnapshotState};
use crate::suite::Suite;
use crate::targets::{Device, Target};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum UpdateMode {
    Off,
    /// `--update`.
    On,
    /// `--update --overwrite-hardware`: `sim` may replace what hardware recorded.
    OverwriteHardware,
}

/// The snapshots of one run of one case.
pub(crate) struct CaseSnapshots;

pub(crate) struct Comparison {
    pub file: PathBuf,
    pub state: SnapshotState,
    /// With `expected`, `actual`, `diff` and `advice`. `None` when the check passes.
    pub failure: Option<Failure>,
}

impl CaseSnapshots {
    pub fn new(case: &str, suite: &Suite, target: &Target, update: UpdateMode) -> Self {
        todo!()
    }

    /// Compares normalised `text` with `snapshots/CASE/SLUG[@waveN][@DIALECT].snap`.
    /// A name may be used again (by variants): it is then held to the same text, under `--update` too.
    pub fn compare(
        &mut self,
        name: &str,
        by_wave_size: bool,
        device: &Device,
        text: &str,
    ) -> Result<Comparison> {
        todo!()
    }

    /// Called once at the end. Under `--update`, accepts what differed, unless other checks failed: then those stay
    /// pending, marked so that a bulk `accept` passes them by. Returns the files whose state is now other than `compare` said.
    pub fn finish(&mut self, other_checks_failed: bool) -> Result<Vec<(PathBuf, SnapshotState)>> {
        todo!()
    }
}
