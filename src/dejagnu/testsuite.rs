//! Which files a testsuite has, and what each needs.

use std::path::{Path, PathBuf};

use crate::machine::need::Gpus;
use crate::results::test_id::GPU_FOLDER;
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

/// Whether `runtest`'s flags name ROCgdb's board `hip`, which runs host tests on a GPU.
pub(super) fn names_hip_board(flags: &[String]) -> bool {
    let mut words = flags.iter();
    let mut boards = "";
    while let Some(word) = words.next() {
        // It takes the start of an option's name, and the last value.
        if re!("^--?target_bo").is_match(word) {
            boards = match word.split_once('=') {
                Some((_, value)) => value,
                None => words.next().map_or("", String::as_str),
            };
        }
    }
    re!(r"(^|[\s{,])hip($|[\s/{},])").is_match(boards)
}

/// What `script` is leased. Its name and `runtest`'s flags are all that say so.
pub(crate) fn gpus_for(script: &str, flags: &[String]) -> Gpus {
    let Some((GPU_FOLDER, name)) = script.split_once('/') else {
        return if names_hip_board(flags) {
            Gpus::Exactly(1)
        } else {
            Gpus::None
        };
    };
    if name.contains("spurious-waves") {
        // These fill a GPU and depend on when the next waves start.
        Gpus::Machine
    } else if name.to_lowercase().starts_with("multi-gpu") || name.contains("multi-grid") {
        Gpus::UpTo(usize::MAX)
    } else {
        Gpus::Exactly(1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_files_name_says_which_gpus_it_needs() {
        let all = Gpus::UpTo(usize::MAX);
        let cases = [
            ("gdb.multi/multi-gpu.exp", Gpus::None),
            ("gdb.rocm/multi-inferior-gpu.exp", Gpus::Exactly(1)),
            ("gdb.rocm/multi-gpu-peer.exp", all),
            ("gdb.rocm/coop-group-multi-grid-sync.exp", all),
            ("gdb.rocm/step-schedlock-spurious-waves.exp", Gpus::Machine),
        ];
        for (script, gpus) in cases {
            assert_eq!(gpus_for(script, &[]), gpus, "{script}");
        }
    }
}
