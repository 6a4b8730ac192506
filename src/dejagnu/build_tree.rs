//! The testsuite that belongs to a debugger in its build tree.

use std::path::{Path, PathBuf};

use crate::sys::files;
use crate::sys::text::re;

/// `configure` leaves the way to GDB's source in the Makefile beside `debugger`.
pub(crate) fn testsuite_of_build(debugger: &Path) -> Option<PathBuf> {
    let debugger = which::which(debugger).ok()?.canonicalize().ok()?;
    let build = debugger.parent()?;
    let makefile = files::read_text(&build.join("Makefile")).ok()?;
    let source = re!(r"(?m)^srcdir *= *(.+?) *$").captures(&makefile)?;
    let testsuite = build.join(&source[1]).join("testsuite");
    testsuite.join("lib/gdb.exp").is_file().then_some(testsuite)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_builds_makefile_leads_to_its_testsuite() {
        let dir = tempfile::tempdir().unwrap();
        let path = |name: &str| dir.path().join(name);
        files::replace(&path("src/gdb/testsuite/lib/gdb.exp"), "").unwrap();
        files::create_folder(&path("build/gdb")).unwrap();
        std::fs::copy("/bin/true", path("build/gdb/gdb")).unwrap();
        std::os::unix::fs::symlink(path("build/gdb/gdb"), path("link")).unwrap();
        assert_eq!(testsuite_of_build(&path("link")), None);

        let absolute = path("src/gdb").display().to_string();
        for (source, is_there) in [
            ("../../src/gdb", true),
            (&absolute, true),
            ("/moved", false),
        ] {
            let makefile = format!("top_srcdir = x\nsrcdir = {source}\nVPATH = y\n");
            files::replace(&path("build/gdb/Makefile"), makefile).unwrap();
            let found = testsuite_of_build(&path("link"));
            let found = found.is_some_and(|it| files::is_same(&it, &path("src/gdb/testsuite")));
            assert_eq!(found, is_there, "{source}");
        }
    }
}
