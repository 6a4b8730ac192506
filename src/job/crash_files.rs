//! What a job's processes leave in its folder when they go wrong: sanitizers' logs and core files.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::sys::files;
use crate::sys::sanitizer::SanitizerReports;
use crate::sys::system;

/// The `log_path` that the sanitizers are given, to which each adds its process's id.
const SANITIZER_LOG: &str = "sanitizer.";

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct CrashFiles {
    pub sanitizer_reports: SanitizerReports,
    /// The names of the debugger's core files.
    pub debugger_cores: Vec<String>,
}

/// Looks at each file of a folder once.
pub(crate) struct FolderWatch {
    folder: PathBuf,
    debugger_program: PathBuf,
    seen: RefCell<BTreeSet<PathBuf>>,
}

impl FolderWatch {
    /// What is there now is not the job's doing.
    pub fn new(folder: &Path, debugger_program: &Path) -> Self {
        Self {
            folder: folder.into(),
            debugger_program: debugger_program.into(),
            seen: RefCell::new(files::list(folder).into_iter().collect()),
        }
    }

    /// What has turned up since the last look. `debugger` is the process that has just ended.
    pub fn look(&self, debugger: Option<u32>) -> CrashFiles {
        let mut crash_files = CrashFiles::default();
        let mut seen = self.seen.borrow_mut();
        for path in files::list(&self.folder) {
            if seen.contains(&path) || !path.is_file() {
                continue;
            }
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(SANITIZER_LOG) {
                let text = files::read_text(&path).unwrap_or_default();
                crash_files
                    .sanitizer_reports
                    .extend(&SanitizerReports::in_text(&text));
            } else if let Some(dumped) = system::dumped_process(&path)
                // A launcher script, or gdb's own dump after an internal error, has another id.
                && (Some(dumped.pid) == debugger || dumped.is_debugger(&self.debugger_program))
            {
                crash_files.debugger_cores.push(name.into());
            } else {
                continue;
            }
            seen.insert(path);
        }
        crash_files
    }
}
