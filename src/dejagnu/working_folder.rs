//! Lets a file find the tools of the debugger's build tree.
//!
//! `make check` runs in `BUILD/gdb/testsuite`, and the library and the boards reach gdbserver,
//! gstack and the binutils by relative paths from there. A job must not write into that tree, so
//! it works in a likeness of it that is made of links.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::sys::error::{IoContext, Result};
use crate::sys::files;

/// Links that are removed when the job ends, so that nothing which copies its folder follows them.
#[derive(Default)]
pub(super) struct TemporaryLinks(Vec<PathBuf>);

impl TemporaryLinks {
    pub fn add(&mut self, target: &Path, link: PathBuf) -> Result<()> {
        symlink(target, &link).cannot_at("create", &link)?;
        self.0.push(link);
        Ok(())
    }
}

impl Drop for TemporaryLinks {
    fn drop(&mut self) {
        for link in &self.0 {
            let _ = std::fs::remove_file(link);
        }
    }
}

/// Makes the folder that `runtest` works in. That is `job_folder` unless `debugger` is in its
/// build tree.
pub(super) fn working_folder(
    debugger: &Path,
    job_folder: &Path,
    links: &mut TemporaryLinks,
) -> Result<PathBuf> {
    let debugger = debugger.canonicalize().cannot_at("locate", debugger)?;
    let Some(gdb) = debugger.parent().filter(|folder| folder.ends_with("gdb")) else {
        return Ok(job_folder.into());
    };
    let working = job_folder.join("build/gdb/testsuite");
    files::create_folder(&working)?;
    for (real, likeness) in gdb.ancestors().zip(working.ancestors().skip(1)).take(2) {
        for entry in real.read_dir().cannot_at("read", real)?.flatten() {
            let link = likeness.join(entry.file_name());
            if !link.exists() && link.extension().is_none_or(|end| end != "o") {
                links.add(&entry.path(), link)?;
            }
        }
    }
    Ok(working)
}
