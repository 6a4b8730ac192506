//! Where programs and snapshots come from: the binary itself, or a checkout.

use std::path::{Path, PathBuf};

use include_dir::Dir;
use serde::{Deserialize, Serialize};

use crate::sys::cache::Cache;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::{invoked_as, quote};

/// Where an output folder holds pending snapshots.
pub(crate) const PENDING_FOLDER: &str = "snapshots";

/// The files that a binary carries.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Embedded {
    pub programs: &'static Dir<'static>,
    pub snapshots: &'static Dir<'static>,
}

impl Embedded {
    /// False for the checkout of another runner, which has programs and none of ours.
    fn is_related_to(&self, checkout: &Path) -> bool {
        let theirs = checkout.join("programs");
        let mut ours = self
            .programs
            .files()
            .filter(|file| file.path().extension().is_none_or(|end| end != "h"));
        ours.any(|file| theirs.join(file.path()).exists()) || files::list(&theirs).is_empty()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Suite {
    pub programs: PathBuf,
    pub snapshots: PathBuf,
    /// Where pending snapshots go, under `--out`. A checkout gets a copy of each.
    pub pending: PathBuf,
    /// What the user types to run us on this suite.
    pub command: String,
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
        let pending = out.join(PENDING_FOLDER);
        let program = invoked_as();
        if let Some(folder) = explicit {
            let folder = folder.canonicalize().cannot_at("open the suite", folder)?;
            if !folder.join("programs").is_dir() {
                let folder = folder.display();
                return Err(Error::Setup(format!(
                    "{folder} is no suite: it has no programs/ folder"
                )));
            }
            return Ok(Self {
                pending,
                command: format!("{} --suite {}", quote(&program), quote(&folder)),
                ..Self::checked_out(&folder)
            });
        }
        let here = std::env::current_dir().cannot("find the working directory")?;
        let is_checkout = |folder: &&Path| {
            let has = |name| folder.join(name).exists();
            has("programs")
                && has("snapshots")
                && (has("cases") || has("Cargo.toml"))
                && embedded.is_none_or(|ours| ours.is_related_to(folder))
        };
        if let Some(folder) = here.ancestors().find(is_checkout) {
            return Ok(Self {
                pending,
                ..Self::checked_out(folder)
            });
        }
        let missing =
            || Error::Setup("there is no programs/ and snapshots/ here; pass --suite DIR".into());
        let embedded = embedded.ok_or_else(missing)?;
        Ok(Self {
            programs: cache.unpack("programs", embedded.programs)?,
            snapshots: cache.unpack("snapshots", embedded.snapshots)?,
            pending,
            // It will be typed in a checkout, which is somewhere else.
            command: match program.components().count() {
                1 => quote(program),
                _ => quote(here.join(program)),
            },
            checkout: None,
        })
    }

    pub fn checked_out(folder: &Path) -> Self {
        Self {
            programs: folder.join("programs"),
            snapshots: folder.join("snapshots"),
            pending: folder.join("snapshots"),
            command: quote(invoked_as()),
            checkout: Some(folder.into()),
        }
    }

    pub fn pending_folders(&self) -> Vec<&Path> {
        let mut folders = vec![self.pending.as_path()];
        if self.checkout.is_some() && self.pending != self.snapshots {
            folders.push(&self.snapshots);
        }
        folders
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
