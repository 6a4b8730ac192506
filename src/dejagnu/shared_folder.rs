//! The folder in which the files of one run share the library's locks and the answers of its probes.

use std::path::Path;

use tempfile::TempDir;

use super::exp_file::ExpFile;
use crate::sys::error::{IoContext, Result};
use crate::sys::files;

const PREFIX: &str = ".probes-";
/// Tells our folders from anything else of such a name.
const MARK: &str = "written-by-rocgdb-tests";

/// Gives `scripts` one folder in `out`. It is removed when the result is dropped, because the next
/// run may have another debugger.
pub(crate) fn share_folder<'a>(
    scripts: impl Iterator<Item = &'a mut ExpFile>,
    out: &Path,
) -> Result<Option<TempDir>> {
    // A run that was killed has left its folder. No other run is using `out`.
    for entry in out.read_dir().cannot_at("read", out)?.flatten() {
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.path().join(MARK).exists()
        {
            files::remove(&entry.path())?;
        }
    }
    let mut scripts = scripts.peekable();
    if scripts.peek().is_none() {
        return Ok(None);
    }
    let folder = TempDir::with_prefix_in(PREFIX, out).cannot_at("write in", out)?;
    files::replace(&folder.path().join(MARK), "")?;
    for script in scripts {
        script.shared_probes = Some(folder.path().into());
        script.shared_locks = Some(folder.path().into());
    }
    Ok(Some(folder))
}
