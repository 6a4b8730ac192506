//! Where programs and snapshots come from: the binary itself, or a checkout.

use std::path::{Path, PathBuf};

use include_dir::Dir;
use serde::{Deserialize, Serialize};

use crate::compile::Cache;
use crate::error::IoContext;
use crate::{Error, Result};

/// The files that a binary carries.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Embedded {
    pub programs: &'static Dir<'static>,
    pub snapshots: &'static Dir<'static>,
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
        if let Some(folder) = explicit {
            let folder = folder.canonicalize().cannot_at("open the suite", folder)?;
            if !folder.join("programs").is_dir() {
                let folder = folder.display();
                return Err(Error::Setup(format!(
                    "{folder} is no suite: it has no programs/ folder"
                )));
            }
            return Ok(Self::checked_out(&folder));
        }
        let here = std::env::current_dir().cannot("find the working directory")?;
        let is_checkout = |folder: &&Path| {
            let has = |name| folder.join(name).exists();
            has("programs") && has("snapshots") && (has("cases") || has("Cargo.toml"))
        };
        if let Some(folder) = here.ancestors().find(is_checkout) {
            return Ok(Self::checked_out(folder));
        }
        let missing =
            || Error::Setup("there is no programs/ and snapshots/ here; pass --suite DIR".into());
        let embedded = embedded.ok_or_else(missing)?;
        Ok(Self {
            programs: cache.unpack("programs", embedded.programs)?,
            snapshots: cache.unpack("snapshots", embedded.snapshots)?,
            pending: out.join("snapshots"),
            checkout: None,
        })
    }

    pub fn checked_out(folder: &Path) -> Self {
        Self {
            programs: folder.join("programs"),
            snapshots: folder.join("snapshots"),
            pending: folder.join("snapshots"),
            checkout: Some(folder.into()),
        }
    }

    /// The checkout, which `action` cannot do without.
    pub fn require_checkout(&self, action: &str) -> Result<&Path> {
        self.checkout.as_deref().ok_or_else(|| {
            Error::Setup(format!(
                "{action} needs a checkout: run inside one, or pass --suite DIR"
            ))
        })
    }
}
