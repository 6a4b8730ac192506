//! GDB's own DejaGnu testsuite, from Debian's `gdb-source`, run out of its tree.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

const ARCHIVE: &str = "/usr/src/gdb.tar.xz";

/// The root of GDB's source, of which only the testsuite and `contrib` are unpacked.
pub fn unpack(folder: &Path) -> Option<PathBuf> {
    let root = Path::new(ARCHIVE)
        .exists()
        .then(|| folder.join("gdb-source"))?;
    let lock = File::create(folder.join("gdb-source.lock")).unwrap();
    lock.lock().unwrap();
    if !root.exists() {
        let draft = tempfile::tempdir_in(folder).unwrap();
        let mut tar = Command::new("tar");
        tar.args(["-xf", ARCHIVE, "gdb/gdb/testsuite", "gdb/contrib"])
            .current_dir(&draft);
        assert!(tar.status().unwrap().success());
        fs::rename(draft.path().join("gdb"), &root).unwrap();
    }
    Some(root)
}

/// A folder that `runtest` can work in.
pub struct Testsuite(PathBuf);

impl Testsuite {
    pub fn new(source: &Path, folder: &Path) -> Self {
        let tests = source.join("gdb/testsuite");
        let names = [
            "host_triplet",
            "build_triplet",
            "target_triplet",
            "target_alias",
        ];
        let site = names
            .map(|name| format!("set {name} x86_64-pc-linux-gnu\n"))
            .concat();
        fs::create_dir_all(folder).unwrap();
        let site = format!(
            "{site}set tool gdb\nset srcdir {{{}}}\nsource $srcdir/lib/append_gdb_boards_dir.exp\n",
            tests.display()
        );
        fs::write(folder.join("site.exp"), site).unwrap();
        Self(folder.into())
    }

    pub fn runtest(&self, test: &str) -> Command {
        let mut command = Command::new("runtest");
        command
            .arg(format!("GDB={}", which::which("gdb").unwrap().display()))
            .arg(test)
            .current_dir(&self.0);
        command
    }
}
