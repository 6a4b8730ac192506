//! GDB's own DejaGnu testsuite, from Debian's `gdb-source`, run out of its tree.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

const ARCHIVE: &str = "/usr/src/gdb.tar.xz";

/// The testsuite, and what it and its `make check` read from the rest of the source.
const NEEDED: [&str; 9] = [
    "gdb/gdb/testsuite",
    "gdb/gdb/*.mk",
    "gdb/contrib",
    "gdb/include/dwarf2.*",
    "gdb/config.guess",
    "gdb/config.sub",
    "gdb/install-sh",
    "gdb/gdb/features",
    "gdb/gdb/syscalls",
];

/// The root of GDB's source, of which only a part is unpacked.
pub fn unpack(folder: &Path) -> Option<PathBuf> {
    let root = Path::new(ARCHIVE)
        .exists()
        .then(|| folder.join("gdb-tests"))?;
    let lock = File::create(folder.join("gdb-source.lock")).unwrap();
    lock.lock().unwrap();
    if !root.exists() {
        let draft = tempfile::tempdir_in(folder).unwrap();
        let mut tar = Command::new("tar");
        tar.args(["--wildcards", "-xf", ARCHIVE])
            .args(NEEDED)
            .current_dir(&draft);
        assert!(tar.status().unwrap().success());
        fs::rename(draft.path().join("gdb"), &root).unwrap();
    }
    Some(root)
}

/// Makes `folder` a testsuite with the library of `source`, and no tests.
pub fn link_library(source: &Path, folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    for shared in ["lib", "config", "boards"] {
        let real = source.join("gdb/testsuite").join(shared);
        std::os::unix::fs::symlink(real, folder.join(shared)).unwrap();
    }
}

/// Configures the testsuite of `source` in `folder`, and returns the `make check` that runs `tests`
/// there with `jobs` jobs.
pub fn make_check(source: &Path, folder: &Path, tests: &str, jobs: usize) -> Command {
    fs::create_dir_all(folder).unwrap();
    let mut configure = Command::new("sh");
    configure.arg(source.join("gdb/testsuite/configure"));
    let configured = configure.current_dir(folder).output().unwrap();
    assert!(configured.status.success(), "{configured:?}");

    let gdb = which::which("gdb").unwrap();
    let mut make = Command::new("make");
    make.args(["check", "FORCE_PARALLEL=1", &format!("-j{jobs}")]);
    make.arg(format!("RUNTESTFLAGS=GDB={}", gdb.display()));
    make.arg(format!("TESTS={tests}")).current_dir(folder);
    make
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
