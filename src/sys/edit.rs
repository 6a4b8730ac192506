//! Changing a part of a file that the user wrote, and leaving the rest of it as it is.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, fchown};
use std::path::Path;

use crate::sys::error::{Error, IoContext, Result};

/// The file's text, with its byte order mark and line ends.
pub(crate) fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).cannot_at("read", path)?;
    String::from_utf8(bytes)
        .map_err(|_| Error::BadFile(format!("cannot edit {}: save it as UTF-8", path.display())))
}

/// Replaces the file whole or not at all. Its mode stays, and a symbolic link to it, and its owner
/// where that is allowed.
pub(crate) fn save(path: &Path, text: &str) -> Result<()> {
    let attempt = || -> io::Result<()> {
        let path = path.canonicalize()?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        file.write_all(text.as_bytes())?;
        let old = fs::metadata(&path)?;
        // Any member may keep the group, but only root may give a file away.
        let _ = fchown(&file, None, Some(old.gid()));
        let _ = fchown(&file, Some(old.uid()), None);
        file.as_file().set_permissions(old.permissions())?;
        file.persist(path)?;
        Ok(())
    };
    attempt().cannot_at("write", path)
}

/// How the first line of `text` ends.
pub(crate) fn line_end(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((line, _)) if line.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}
