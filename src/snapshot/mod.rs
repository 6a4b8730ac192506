//! Baselines: comparing with them, updating them and keeping stock of them.

mod advice;
mod baselines;
mod compare;
mod decision;
pub(crate) mod diff;
mod file;
mod key;
pub(crate) mod normalize;
mod origin;
mod pending;
pub(crate) mod review;

pub(crate) use baselines::{Baselines, baseline_hashes, baselines, keys_of_case};
pub(crate) use compare::compare;
pub(crate) use decision::decide;
pub(crate) use file::SnapshotFile;
pub(crate) use key::SnapshotKey;
pub(crate) use origin::Authority;
pub(crate) use pending::{Pending, Scope, discard_stale, gather_pending, pending_files};

use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum UpdateMode {
    Off,
    /// `--update`.
    On,
    /// `--update --overwrite-hardware`: a lower authority may replace what a higher one recorded.
    OverwriteHardware,
}

/// `file` is relative to a snapshot folder.
pub(crate) fn case_of(file: &Path) -> String {
    let folder = file.iter().next().unwrap_or_default();
    folder.to_string_lossy().into()
}
