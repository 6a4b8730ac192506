//! Tells whether a file is still what it was.

use std::fs;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// Changes whenever the file does, and sometimes when it does not.
pub(crate) fn stamp(path: &Path) -> io::Result<String> {
    let file = fs::metadata(path)?;
    Ok(format!(
        "{}:{}:{}.{}",
        file.ino(),
        file.size(),
        file.ctime(),
        file.ctime_nsec()
    ))
}

/// A file's contents, remembered by their hash.
#[derive(Serialize, Deserialize)]
pub(super) struct HashedFile {
    pub path: PathBuf,
    pub hash: String,
    stamp: String,
}

impl HashedFile {
    /// `path` may be relative to `base`.
    pub fn new(base: &Path, path: &Path) -> io::Result<Self> {
        let file = base.join(path);
        Ok(Self {
            path: path.into(),
            stamp: stamp(&file)?,
            hash: hash(&file)?,
        })
    }

    /// The stamp spares reading the file, which for a HIP program's headers is most of a warm run.
    pub fn is_unchanged(&self, base: &Path) -> bool {
        let file = base.join(&self.path);
        stamp(&file).is_ok_and(|stamp| stamp == self.stamp)
            || hash(&file).is_ok_and(|hash| hash == self.hash)
    }
}

fn hash(path: &Path) -> io::Result<String> {
    let file = fs::File::open(path)?;
    let is_executable = file.metadata()?.mode() & 0o100 != 0;
    let mut hasher = blake3::Hasher::new();
    hasher.update(&[is_executable.into()]).update_reader(file)?;
    Ok(hasher.finalize().to_hex()[..32].into())
}
