//! Where programs and snapshots come from: the binary itself, or a checkout.
use crate::Result;
use crate::compile::Cache;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// The files that a binary carries.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Embedded {
    pub programs: &'static include_dir::Dir<'static>,
    pub snapshots: &'static include_dir::Dir<'static>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Suite {
    pub programs: PathBuf,
    pub snapshots: PathBuf,
    /// Where `.snap.new` files go: `snapshots` in a checkout, else a folder under `--out`.
    pub pending: PathBuf,
    /// `None` for the embedded files, which cannot be updated.
    pub checkout: Option<PathBuf>,
}

impl Suite {
    /// `--suite`, else the checkout around the working directory, else `embedded`.
    pub fn locate(
        explicit: Option<&Path>,
        embedded: Option<Embedded>,
        cache: &Cache,
        out: &Path,
    ) -> Result<Self> {
        todo!()
    }
}
