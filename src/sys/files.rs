//! Reading and writing whole files, with errors that name them.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use crate::sys::error::{IoContext, Result};
use crate::sys::text;

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).cannot_at("create", path)
}

/// One that every user may write to, as `/tmp` is.
pub(crate) fn create_shared_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)?;
    // If another user made it first, they did this.
    let _ = fs::set_permissions(path, fs::Permissions::from_mode(0o1777));
    Ok(())
}

pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).cannot_at("locate", path)
}

/// Whether both paths lead to one file that exists.
pub(crate) fn is_same(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| fs::metadata(path).map(|file| (file.dev(), file.ino())).ok();
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    Ok(text::decode(&fs::read(path).cannot_at("read", path)?))
}

/// Replaces `path` whole or not at all.
pub(crate) fn replace_with(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    let folder = path
        .parent()
        .filter(|folder| *folder != Path::new(""))
        .unwrap_or(Path::new("."));
    create_folder(folder)?;
    let attempt = || -> io::Result<()> {
        let permissions = fs::Permissions::from_mode(0o666);
        let file = tempfile::Builder::new()
            .permissions(permissions)
            .tempfile_in(folder)?;
        let mut writer = BufWriter::new(file);
        write(&mut writer)?;
        writer.into_inner()?.persist(path)?;
        Ok(())
    };
    attempt().cannot_at("write", path)
}

pub(crate) fn replace(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace_with(path, |file| file.write_all(contents.as_ref()))
}

pub(crate) fn replace_executable(path: &Path, script: &str) -> Result<()> {
    replace(path, script)?;
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).cannot_at("write", path)
}

/// Writes to a path that the user named, as any Unix tool would: through a link, or into a pipe.
pub(crate) fn write_through(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map_or(Ok(()), create_folder)?;
    fs::write(path, contents).cannot_at("write", path)
}

/// Removes a file or a folder, if there is one.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = if path.is_dir() {
        fs::remove_dir_all(path)
    } else {
        fs::remove_file(path)
    };
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other.cannot_at("remove", path),
    }
}

/// The files under `folder`, in order.
pub(crate) fn list(folder: &Path) -> Vec<PathBuf> {
    let entries = walkdir::WalkDir::new(folder)
        .sort_by_file_name()
        .into_iter()
        .flatten();
    entries
        .filter(|entry| !entry.file_type().is_dir())
        .map(walkdir::DirEntry::into_path)
        .collect()
}

/// Like [`list`], with paths that are relative to `folder`.
pub(crate) fn list_relative(folder: &Path) -> Vec<PathBuf> {
    let relative = |path: PathBuf| Some(path.strip_prefix(folder).ok()?.to_owned());
    list(folder).into_iter().filter_map(relative).collect()
}
