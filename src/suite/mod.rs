//! Where programs and snapshots come from: the binary itself, or a checkout.

pub(crate) mod pattern;

use std::path::{Path, PathBuf};

use include_dir::Dir;
use serde::{Deserialize, Serialize};

use crate::sys::cache::Cache;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;
use crate::sys::text::{invoked_as, quote};

/// Where an output folder holds pending snapshots.
pub(crate) const PENDING_FOLDER: &str = "snapshots";

/// What a binary carries, so that it also works outside a checkout. Any of it may be left out.
#[derive(Clone, Copy, Debug, Default)]
pub struct BuiltIn {
    /// `programs/`, from `include_dir!`.
    pub programs: Option<&'static Dir<'static>>,
    /// `snapshots/`, from `include_dir!`.
    pub snapshots: Option<&'static Dir<'static>>,
    /// The checkout that those two came from. While it exists, its files are used in their place,
    /// so that a build for development need not be made again when one of them changes.
    pub checkout: Option<&'static str>,
    /// `cases/`, from `include_dir!`. With it, a run notices a checkout that has other cases.
    pub case_sources: Option<&'static Dir<'static>>,
    /// The text of `expectations.toml`. A checkout's own file replaces it.
    pub expectations: &'static str,
    /// The text of `ports.toml`. A checkout's own file replaces it.
    pub ports: &'static str,
    /// The commit of these files, for reports to name.
    pub commit: Option<&'static str>,
    /// The known-good program, in `programs/`, that `--sanity-check` runs.
    pub sanity_program: Option<&'static str>,
}

impl BuiltIn {
    pub(crate) fn live_folder(&self) -> Option<&'static Path> {
        let folder = Path::new(self.checkout?);
        folder.join("programs").is_dir().then_some(folder)
    }

    /// False for the checkout of another runner, which has programs and none of ours.
    fn is_related_to(&self, checkout: &Path) -> bool {
        let Some(programs) = self.programs else {
            return true;
        };
        let theirs = checkout.join("programs");
        let mut ours = programs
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
    /// `--suite`, else the checkout around the working directory, else what is built in.
    pub fn locate(
        explicit: Option<&Path>,
        built_in: &BuiltIn,
        cache: &Cache,
        out: &Path,
    ) -> Result<Self> {
        let pending = out.join(PENDING_FOLDER);
        if let Some(checkout) = Self::find_checkout(explicit, built_in)? {
            return Ok(Self {
                pending,
                ..checkout
            });
        }
        let Some((programs, snapshots)) = built_in.programs.zip(built_in.snapshots) else {
            return Err(Error::Setup(
                "there is no programs/ and snapshots/ here; pass --suite DIR".into(),
            ));
        };
        let program = invoked_as();
        let folder_of = |name, files| match built_in.live_folder() {
            Some(checkout) => Ok(checkout.join(name)),
            None => cache.unpack(name, files),
        };
        Ok(Self {
            programs: folder_of("programs", programs)?,
            snapshots: folder_of("snapshots", snapshots)?,
            pending,
            // It will be typed in a checkout, which is somewhere else.
            command: match program.components().count() {
                1 => quote(program),
                _ => quote(files::absolute(&program)?),
            },
            checkout: None,
        })
    }

    /// `--suite`, else the checkout around the working directory.
    pub fn find_checkout(explicit: Option<&Path>, built_in: &BuiltIn) -> Result<Option<Self>> {
        if let Some(folder) = explicit {
            let folder = folder.canonicalize().cannot_at("open the suite", folder)?;
            if !folder.join("programs").is_dir() {
                let folder = folder.display();
                return Err(Error::Setup(format!(
                    "{folder} is no suite: it has no programs/ folder"
                )));
            }
            return Ok(Some(Self {
                command: format!("{} --suite {}", quote(invoked_as()), quote(&folder)),
                ..Self::checked_out(&folder)
            }));
        }
        let here = std::env::current_dir().cannot("find the working directory")?;
        let is_checkout = |folder: &&Path| {
            let has = |name| folder.join(name).exists();
            has("programs")
                && has("snapshots")
                && (has("cases") || has("Cargo.toml"))
                && built_in.is_related_to(folder)
        };
        Ok(here.ancestors().find(is_checkout).map(Self::checked_out))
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
        self.checkout
            .as_deref()
            .ok_or_else(|| Self::no_checkout(action))
    }

    pub fn no_checkout(action: &str) -> Error {
        Error::Setup(format!(
            "{action} needs a checkout: run inside one, or pass --suite DIR"
        ))
    }
}
