//! Files that are made once and shared by all runs of one user.
//!
//! `KEY/lock` is held while an entry is looked up or made. `KEY/CONTENTS/` is one version of it,
//! named by what it was made from, and appears by a rename. Whoever uses a version holds a shared
//! lock on its manifest, so that it is not evicted under them.

mod job;
mod stamp;

pub(crate) use job::BuildJob;
pub(crate) use stamp::stamp;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirBuilder, File};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use include_dir::Dir;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use self::stamp::HashedFile;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;

const MANIFEST: &str = ".manifest";
const DEFAULT_MEGABYTES: u64 = 2048;

/// The manifests of the versions that this process uses.
static IN_USE: Mutex<BTreeMap<PathBuf, File>> = Mutex::new(BTreeMap::new());

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cache {
    root: PathBuf,
    most_bytes: u64,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    inputs: Vec<HashedFile>,
    outputs: Vec<HashedFile>,
}

pub(crate) struct CacheEntry {
    pub path: PathBuf,
    /// The commands that made it and what they printed. `None` if it was there already.
    pub log: Option<String>,
}

impl Cache {
    /// In `folder`, else in the user's cache folder, else (for a user without one) a temporary one.
    pub fn open(folder: Option<&Path>, megabytes: Option<u64>) -> Result<Self> {
        let variable = |name| {
            std::env::var_os(name)
                .map(PathBuf::from)
                .filter(|p| p.is_absolute())
        };
        let usual = variable("XDG_CACHE_HOME").or_else(|| Some(variable("HOME")?.join(".cache")));
        let user = rustix::process::geteuid().as_raw();
        let root = match folder {
            Some(folder) => private_folder(&shared_folder(folder)?.join(format!("user-{user}")))?,
            None => match usual.map(|usual| private_folder(&usual.join("gdbcases"))) {
                Some(Ok(root)) => root,
                _ => private_folder(&std::env::temp_dir().join(format!("gdbcases-cache-{user}")))?,
            },
        };
        Ok(Self {
            root,
            most_bytes: megabytes
                .unwrap_or(DEFAULT_MEGABYTES)
                .saturating_mul(1 << 20),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.root
    }

    /// What `make` writes under `name`, made once for `key` however many processes ask.
    pub fn entry(
        &self,
        name: &str,
        key: &str,
        make: impl FnOnce(&mut BuildJob) -> Result<()>,
    ) -> Result<CacheEntry> {
        let version = env!("CARGO_PKG_VERSION");
        let folder = self
            .root
            .join(short_hash(format!("{version}\0{name}\0{key}").as_bytes()));
        let lock = lock_entry(&folder).cannot_at("lock", &folder)?;
        if let Some(found) = subfolders(&folder).find(|version| claim_if_sound(version)) {
            return Ok(CacheEntry {
                path: found.join(name),
                log: None,
            });
        }
        let made = self.make(&folder, name, make);
        files::remove(&folder.join("scratch"))?;
        drop(lock);
        self.evict();
        made
    }

    fn make(
        &self,
        folder: &Path,
        name: &str,
        make: impl FnOnce(&mut BuildJob) -> Result<()>,
    ) -> Result<CacheEntry> {
        let scratch = folder.join("scratch");
        let kept = scratch.join("kept");
        files::remove(&scratch)?;
        files::create_folder(&kept)?;
        let started = fs::metadata(&kept).cannot_at("read", &kept)?;
        let output = kept.join(name);
        let dependencies = BTreeSet::new();
        let mut job = BuildJob {
            cache: self,
            scratch,
            output,
            dependencies,
            limit: None,
            log: String::new(),
        };
        make(&mut job)?;
        if !job.output.exists() {
            return Err(job.failure(format!("{}the compiler wrote no file", job.log)));
        }

        let remember = |path: &Path| HashedFile::new(&kept, path).cannot_at("read", path);
        let inputs: Result<Vec<_>> = job.dependencies.iter().map(|path| remember(path)).collect();
        let outputs = files::list_relative(&kept);
        let outputs = outputs.iter().map(|path| remember(path));
        let manifest = Manifest {
            inputs: inputs?,
            outputs: outputs.collect::<Result<_>>()?,
        };
        let hashes: String = manifest
            .inputs
            .iter()
            .map(|input| input.hash.as_str())
            .collect();
        let version = folder.join(short_hash(hashes.as_bytes()));

        // An input that was edited meanwhile may not be what the compiler read.
        let changed = |file: &fs::Metadata| (file.ctime(), file.ctime_nsec());
        let is_fresh =
            |path| fs::metadata(path).is_ok_and(|file| changed(&file) > changed(&started));
        let text = match job.dependencies.iter().any(is_fresh) {
            true => Vec::new(),
            false => serde_json::to_vec(&manifest).cannot("describe a cache entry")?,
        };
        fs::write(kept.join(MANIFEST), text).cannot_at("write in", folder)?;
        files::remove(&version)?;
        fs::rename(&kept, &version).cannot_at("write", &version)?;
        claim(&version).cannot_at("lock", &version)?;
        Ok(CacheEntry {
            path: version.join(name),
            log: Some(job.log),
        })
    }

    /// Embedded files on disk, in a folder called `name`. Debug information records its path, so
    /// the path depends on their contents alone.
    pub fn unpack(&self, name: &str, embedded: &Dir<'_>) -> Result<PathBuf> {
        let mut hasher = blake3::Hasher::new();
        for file in embedded_files(embedded) {
            hasher.update(format!("{:?}{}", file.path(), file.contents().len()).as_bytes());
            hasher.update(file.contents());
        }
        let entry = self.entry(name, &hasher.finalize().to_hex(), |job| {
            files::create_folder(&job.output)?;
            embedded_files(embedded)
                .iter()
                .try_for_each(|file| files::replace(&job.output.join(file.path()), file.contents()))
        });
        Ok(entry?.path)
    }

    /// What `ask` found out about `tool`, remembered until the tool's file changes.
    pub fn probe<T: Serialize + DeserializeOwned>(
        &self,
        tool: &Path,
        question: &str,
        mut ask: impl FnMut() -> Result<T>,
    ) -> Result<T> {
        let key = format!(
            "{}\0{}\0{question}",
            tool.display(),
            stamp(tool).cannot_at("read", tool)?
        );
        let entry = self.entry("answer.json", &key, |job| {
            files::replace(
                &job.output,
                serde_json::to_vec(&ask()?).cannot("keep an answer")?,
            )
        })?;
        // Another build of this program may have kept the answer in another shape.
        serde_json::from_str(&files::read_text(&entry.path)?).or_else(|_| ask())
    }

    /// Removes what was used longest ago until the rest fits. It is only housekeeping, so what
    /// cannot be removed is left.
    fn evict(&self) {
        let size = |folder: &Path| -> u64 {
            files::list(folder)
                .iter()
                .filter_map(|file| fs::metadata(file).ok())
                .map(|m| m.len())
                .sum()
        };
        let used = |version: &Path| {
            fs::metadata(version.join(MANIFEST))
                .and_then(|m| m.modified())
                .ok()
        };
        let mut versions: Vec<_> = subfolders(&self.root)
            .flat_map(|entry| subfolders(&entry))
            .map(|version| (used(&version), size(&version), version))
            .collect();
        versions.sort();
        let mut total: u64 = versions.iter().map(|(_, bytes, _)| bytes).sum();
        for (_, bytes, version) in versions {
            if total > self.most_bytes && remove_if_idle(&version).is_ok() {
                total -= bytes;
            }
        }
    }
}

/// Where each user has a cache. One that we make is open to all, as `/tmp` is.
fn shared_folder(path: &Path) -> Result<PathBuf> {
    let path = files::absolute(path)?;
    if !path.exists() {
        files::create_shared_folder(&path).cannot_at("create the cache", &path)?;
    }
    Ok(path)
}

fn private_folder(path: &Path) -> Result<PathBuf> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .cannot_at("create the cache", path)?;
    let folder = fs::metadata(path).cannot_at("read", path)?;
    let link = fs::symlink_metadata(path).cannot_at("read", path)?;
    let user = rustix::process::geteuid().as_raw();
    if folder.uid() != user || link.uid() != user || folder.mode() & 0o022 != 0 {
        let path = path.display();
        return Err(Error::Setup(format!(
            "another user can write to the cache {path}; pass another --cache-dir"
        )));
    }
    Ok(path.into())
}

fn short_hash(bytes: &[u8]) -> String {
    blake3::hash(bytes).to_hex()[..24].into()
}

fn subfolders(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .map(|entry| entry.path())
}

fn embedded_files<'a>(folder: &'a Dir<'a>) -> Vec<&'a include_dir::File<'a>> {
    let all = folder.files().chain(folder.dirs().flat_map(embedded_files));
    all.filter(|file| {
        file.path()
            .extension()
            .is_none_or(|end| end != "new" && end != "pyc")
    })
    .collect()
}

/// Eviction may remove the folder and its lock while we wait for it.
fn lock_entry(folder: &Path) -> io::Result<File> {
    loop {
        fs::create_dir_all(folder)?;
        let lock = match File::create(folder.join("lock")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
            other => other?,
        };
        lock.lock()?;
        if lock.metadata()?.nlink() > 0 {
            return Ok(lock);
        }
    }
}

fn claim_if_sound(version: &Path) -> bool {
    let text = fs::read(version.join(MANIFEST)).unwrap_or_default();
    serde_json::from_slice(&text).is_ok_and(|Manifest { inputs, outputs }| {
        inputs
            .iter()
            .chain(&outputs)
            .all(|file| file.is_unchanged(version))
            && claim(version).is_ok()
    })
}

fn claim(version: &Path) -> io::Result<()> {
    let manifest = File::open(version.join(MANIFEST))?;
    manifest.lock_shared()?;
    if manifest
        .metadata()?
        .modified()?
        .elapsed()
        .is_ok_and(|age| age > Duration::from_secs(1))
    {
        manifest.set_modified(SystemTime::now())?;
    }
    IN_USE
        .lock()
        .unwrap_or_else(std::sync::PoisonError::into_inner)
        .insert(version.into(), manifest);
    Ok(())
}

fn remove_if_idle(version: &Path) -> io::Result<()> {
    let folder = version.parent().ok_or(io::ErrorKind::NotFound)?;
    // On NFS an exclusive lock needs a file that is open for writing.
    let open = |path: PathBuf| File::options().write(true).open(path);
    let lock = open(folder.join("lock"))?;
    lock.try_lock()?;
    if let Ok(manifest) = open(version.join(MANIFEST)) {
        manifest.try_lock()?;
    }
    fs::remove_dir_all(version)?;
    if subfolders(folder).next().is_none() {
        fs::remove_file(folder.join("lock"))?;
        drop(lock);
        // Another process may have begun to use it again.
        let _ = fs::remove_dir(folder);
    }
    Ok(())
}
