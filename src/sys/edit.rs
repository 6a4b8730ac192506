//! Writing in the user's checkout, where files have modes, owners and links that must stay.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::{FileExt, MetadataExt, fchown, lchown};
use std::path::Path;

use crate::sys::error::{Error, IoContext, Result};
use crate::sys::files;

/// The file's text, with its byte order mark and line ends.
pub(crate) fn read(path: &Path) -> Result<String> {
    let bytes = fs::read(path).cannot_at("read", path)?;
    String::from_utf8(bytes)
        .map_err(|_| Error::BadFile(format!("cannot edit {}: save it as UTF-8", path.display())))
}

/// Writes a file of the user's, whole or not at all. One that exists keeps its mode, its owner and
/// its links, and is refused if it is read-only.
pub(crate) fn save(path: &Path, contents: &(impl AsRef<[u8]> + ?Sized)) -> Result<()> {
    let contents = contents.as_ref();
    if path.exists() {
        return rewrite(path, contents).cannot_at("write", path);
    }
    path.parent().map_or(Ok(()), create_folder)?;
    files::replace(path, contents)?;
    give_to_owner_of_folder(path);
    Ok(())
}

/// Makes a folder of the user's, and those above it.
pub(crate) fn create_folder(path: &Path) -> Result<()> {
    let missing = Vec::from_iter(path.ancestors().take_while(|above| !above.exists()));
    files::create_folder(path)?;
    missing.into_iter().rev().for_each(give_to_owner_of_folder);
    Ok(())
}

/// Root in a container would otherwise leave files in a checkout that its owner cannot change.
pub(crate) fn give_to_owner_of_folder(path: &Path) {
    let folder = std::path::absolute(path).and_then(|path| fs::metadata(path.with_file_name(".")));
    if let Ok(folder) = folder
        && rustix::process::geteuid().is_root()
    {
        // Some file systems have no owners, or refuse even root.
        let _ = lchown(path, Some(folder.uid()), Some(folder.gid()));
    }
}

fn rewrite(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    let file = File::options().write(true).open(&path)?;
    let old = file.metadata()?;
    // Root may open any file for writing.
    if old.permissions().readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    // Renaming a new file over it is safest, where that can be made the same in all but its text.
    if old.nlink() == 1
        && let Ok(mut new) = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))
        && fchown(&new, Some(old.uid()), Some(old.gid())).is_ok()
    {
        new.write_all(contents)?;
        new.as_file().set_permissions(old.permissions())?;
        new.persist(path)?;
        return Ok(());
    }
    let before = fs::read(&path)?;
    let overwrite = |bytes: &[u8]| {
        file.write_all_at(bytes, 0)?;
        file.set_len(bytes.len() as u64)
    };
    overwrite(contents).inspect_err(|_| {
        // The old text fits where it was, even on a full disk.
        let _ = overwrite(&before);
    })
}

/// How the first line of `text` ends.
pub(crate) fn line_end(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((line, _)) if line.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::{PermissionsExt, chown, symlink};

    use super::*;

    #[test]
    fn a_file_keeps_its_mode_and_its_links() {
        let folder = tempfile::tempdir().unwrap();
        let [file, soft, hard] = ["file", "soft", "hard"].map(|name| folder.path().join(name));
        let set_mode = |mode| fs::set_permissions(&file, fs::Permissions::from_mode(mode)).unwrap();
        save(&file, "first").unwrap();
        set_mode(0o640);
        symlink(&file, &soft).unwrap();
        save(&soft, "the second").unwrap();
        assert_eq!(read(&file).unwrap(), "the second");
        assert_eq!(file.metadata().unwrap().mode() & 0o777, 0o640);

        fs::hard_link(&file, &hard).unwrap();
        save(&file, "third").unwrap();
        assert_eq!(read(&hard).unwrap(), "third");

        set_mode(0o444);
        assert!(save(&file, "fourth").is_err());
        assert_eq!(read(&soft).unwrap(), "third");
    }

    #[test]
    fn what_is_written_belongs_to_the_owner_of_the_checkout() {
        let checkout = tempfile::tempdir().unwrap();
        // Only root can give the checkout away. For anyone else it stays their own.
        let _ = chown(checkout.path(), Some(4321), Some(4321));
        let owner = |path: &Path| path.metadata().unwrap().uid();
        let file = checkout.path().join("snapshots/case/one.snap");
        for text in ["new", "changed"] {
            save(&file, text).unwrap();
            for path in file.ancestors().take(3) {
                assert_eq!(owner(path), owner(checkout.path()), "{}", path.display());
            }
        }
    }
}
