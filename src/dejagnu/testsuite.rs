//! Which files a testsuite has, and what each needs.

use std::path::{Path, PathBuf};

use super::exp_file::ExpFile;
use super::used_files::UsedFiles;
use crate::machine::need::Gpus;
use crate::results::toolchain::Toolchain;
use crate::sys::error::{Error, IoContext, Result};
use crate::sys::text::re;

/// GDB's `gdb/testsuite`. It is only ever read.
#[derive(Debug)]
pub(crate) struct Testsuite {
    pub root: PathBuf,
    /// Such as `gdb.base/break.exp`, in order.
    pub scripts: Vec<String>,
}

impl Testsuite {
    /// `folder` may also be the root of GDB's source, or its `gdb` folder.
    pub fn open(folder: &Path) -> Result<Self> {
        let folder = folder
            .canonicalize()
            .cannot_at("open the testsuite", folder)?;
        let root = ["", "testsuite", "gdb/testsuite"]
            .into_iter()
            .map(|inside| folder.join(inside).components().collect::<PathBuf>())
            .find(|root| root.join("lib/gdb.exp").is_file())
            .ok_or_else(|| {
                Error::Setup(format!(
                    "{} is not GDB's testsuite: it has no lib/gdb.exp",
                    folder.display()
                ))
            })?;
        check_path(&root)?;

        let mut scripts = Vec::new();
        for folder in names_in(&root)? {
            if !folder.starts_with("gdb.") || !root.join(&folder).is_dir() {
                continue;
            }
            for file in names_in(&root.join(&folder))? {
                if file.ends_with(".exp") && !file.starts_with('.') {
                    scripts.push(format!("{folder}/{file}"));
                }
            }
        }
        scripts.sort();
        Ok(Self { root, scripts })
    }

    /// How to run `script`, and the GPUs that it is leased. `flags` are those for `runtest`.
    pub fn file(
        &self,
        script: &str,
        toolchain: Toolchain,
        flags: &[String],
        architectures: &[String],
    ) -> (ExpFile, Gpus) {
        let mut file = ExpFile {
            testsuite: self.root.clone(),
            path: script.into(),
            toolchain,
            flags: flags.into(),
            architectures: architectures.into(),
            sets_watchpoints: false,
            hash: None,
            shared_probes: None,
            shared_locks: None,
        };
        if !file.is_in_gpu_folder() && !names_hip_board(flags) {
            return (file, Gpus::None);
        }
        let used = UsedFiles::of(&self.root, script);
        file.hash = Some(used.hash());
        let text = used.own_text();
        let watches = re!(r#"(?m)^[^#\n]*["\s{-][ra]?watch\b"#);
        file.sets_watchpoints = script.contains("watch") || watches.is_match(&text);
        (file, gpus_for(script, &text))
    }
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for entry in folder.read_dir().cannot_at("read", folder)? {
        let name = entry.cannot_at("read", folder)?.file_name();
        names.push(name.to_string_lossy().into_owned());
    }
    Ok(names)
}

/// DejaGnu pastes paths into Tcl and shell commands unquoted.
pub(crate) fn check_path(path: &Path) -> Result<()> {
    let is_special = |c: &char| c.is_whitespace() || "\"'`$\\;&|<>()[]{}*?\u{fffd}".contains(*c);
    match path.to_string_lossy().chars().find(is_special) {
        None => Ok(()),
        Some(special) => Err(Error::Setup(format!(
            "DejaGnu cannot work with {}, because that path holds {special:?}",
            path.display()
        ))),
    }
}

/// The boards that `runtest`'s flags name, as they are written there.
pub(crate) fn named_board(flags: &[String]) -> Option<&str> {
    let mut words = flags.iter();
    let mut boards = None;
    while let Some(word) = words.next() {
        // runtest takes the start of an option's name, and the last value.
        if re!("^--?target_bo").is_match(word) {
            boards = match word.split_once('=') {
                Some((_, value)) => Some(value),
                None => words.next().map(String::as_str),
            };
        }
    }
    boards
}

/// Whether `runtest`'s flags name ROCgdb's board `hip`, which runs host tests on a GPU.
pub(super) fn names_hip_board(flags: &[String]) -> bool {
    named_board(flags).is_some_and(|boards| re!(r"(^|[\s{,])hip($|[\s/{},])").is_match(boards))
}

/// What a GPU test is leased. `text` is that of the script and its programs.
fn gpus_for(script: &str, text: &str) -> Gpus {
    let name = script.to_lowercase();
    let picks_a_gpu =
        re!(r#"(?m)^[^#\n]*(set(env| env| ::env)\w*[\s("]+\w+_VISIBLE_DEVICES|_VISIBLE_DEVICES=)"#)
            .is_match(text);
    let counts_gpus = re!(r"hipGetDeviceCount|omp_get_num_devices").is_match(text);
    // A GPU that a file picks may be outside this run's pool. The tests of spurious waves fill a
    // GPU, and depend on when the next waves start.
    if picks_a_gpu || name.contains("spurious-waves") {
        Gpus::Machine
    } else if counts_gpus || re!("/multi-(inferior-)?gpu|multi-grid").is_match(&name) {
        Gpus::UpTo(usize::MAX)
    } else {
        Gpus::Exactly(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sys::files;

    fn testsuite(texts: &[(&str, &str)]) -> (tempfile::TempDir, Testsuite) {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in texts.iter().chain([&("lib/gdb.exp", "")]) {
            files::replace(&folder.path().join(name), text).unwrap();
        }
        let testsuite = Testsuite::open(folder.path()).unwrap();
        (folder, testsuite)
    }

    #[test]
    fn a_file_is_leased_what_it_and_its_programs_count_on() {
        let (one, all) = (Gpus::Exactly(1), Gpus::UpTo(usize::MAX));
        let scripts = [
            ("gdb.multi/multi-gpu.exp", "", Gpus::None, false),
            (
                "gdb.rocm/plain.exp",
                "# We watch it run.\nputs $env(ROCR_VISIBLE_DEVICES)",
                one,
                false,
            ),
            ("gdb.rocm/sets.exp", "gdb_test \"awatch x\"", one, true),
            (
                "gdb.rocm/counts.exp",
                "standard_testfile -child.cpp",
                all,
                false,
            ),
            ("gdb.rocm/multi-inferior-gpu.exp", "", all, false),
            ("gdb.rocm/coop-group-multi-grid-sync.exp", "", all, false),
            (
                "gdb.rocm/picks.exp",
                "set env(ROCR_VISIBLE_DEVICES) 0",
                Gpus::Machine,
                false,
            ),
            ("gdb.rocm/step-spurious-waves.exp", "", Gpus::Machine, false),
        ];
        let mut texts = scripts.map(|(script, text, ..)| (script, text)).to_vec();
        texts.extend([
            ("gdb.rocm/counts-child.cpp", "hipGetDeviceCount(&n);"),
            (
                "gdb.rocm/plain.cpp",
                "#include \"utils.h\" // And lister.cpp.",
            ),
            ("lib/lister.cpp", "hipGetDeviceCount(&n);"),
            ("gdb.rocm/utils.h", "hipGetDeviceCount(&n);"),
        ]);
        let (_folder, testsuite) = testsuite(&texts);
        for (script, _, gpus, watches) in scripts {
            let (file, leased) = testsuite.file(script, Toolchain::Gnu, &[], &[]);
            assert_eq!((leased, file.sets_watchpoints), (gpus, watches), "{script}");
        }
    }
}
