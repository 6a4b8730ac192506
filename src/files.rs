//! Reading and writing whole files, with errors that name them.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::Result;
use crate::error::IoContext;

pub(crate) fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).cannot_at("create", path)
}

pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).cannot_at("locate", path)
}

/// Text as people save it: with or without a byte order mark, UTF-8 or UTF-16, any line ends.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let bytes = fs::read(path).cannot_at("read", path)?;
    let utf16 = |word: fn([u8; 2]) -> u16| {
        let words = bytes[2..]
            .chunks_exact(2)
            .map(|pair| word([pair[0], pair[1]]));
        String::from_utf16_lossy(&words.collect::<Vec<_>>())
    };
    let text = match bytes.as_slice() {
        [0xff, 0xfe, ..] => utf16(u16::from_le_bytes),
        [0xfe, 0xff, ..] => utf16(u16::from_be_bytes),
        _ => String::from_utf8_lossy(&bytes).into_owned(),
    };
    Ok(text.trim_start_matches('\u{feff}').replace("\r\n", "\n"))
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
