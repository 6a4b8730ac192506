//! All that the runner hands to the processes of one job. It travels as a file.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use super::Job;
use crate::job::{Part, Settings};
use crate::sys::error::{IoContext, Result};
use crate::sys::files;
use crate::sys::text::invoked_as;

/// In the job's folder, while it runs.
pub(super) const WORK_ORDER_FILE: &str = "work-order.json";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct WorkOrder {
    pub job: Job,
    /// `None` for the whole job.
    pub part: Option<Part>,
    pub settings: Settings,
    /// An existing, absolute folder of this attempt alone.
    pub folder: PathBuf,
}

/// What this program is started again as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ProcessRole {
    Supervisor,
    Worker,
}

impl ProcessRole {
    fn flag(self) -> &'static str {
        match self {
            Self::Supervisor => "--supervise-job",
            Self::Worker => "--work-on-job",
        }
    }

    /// This process's role and the file of its order, if it was started for a job.
    pub fn of_this_process() -> Option<(Self, PathBuf)> {
        let mut arguments = std::env::args_os().skip(1);
        let flag = arguments.next()?;
        let role = [Self::Supervisor, Self::Worker]
            .into_iter()
            .find(|role| flag == role.flag())?;
        Some((role, arguments.next()?.into()))
    }
}

/// The program that this process runs, even after its file has been rebuilt or removed. The path
/// also holds for a launcher, which is another process.
pub(super) fn this_program() -> PathBuf {
    let own_entry = std::fs::read_link("/proc/self").unwrap_or_else(|_| "self".into());
    Path::new("/proc").join(own_entry).join("exe")
}

/// Starts [`this_program`] under the name by which the user started us.
pub(super) fn command_of_this_program() -> Command {
    let mut command = Command::new(this_program());
    command.arg0(invoked_as());
    command
}

impl WorkOrder {
    pub fn path(&self) -> PathBuf {
        self.folder.join(WORK_ORDER_FILE)
    }

    /// The arguments that start this program in `role`.
    pub fn arguments(&self, role: ProcessRole) -> [OsString; 2] {
        [role.flag().into(), self.path().into()]
    }

    pub fn write(&self) -> Result<()> {
        let text = serde_json::to_vec(self).cannot("pass a job its settings")?;
        std::fs::write(self.path(), text).cannot_at("write", &self.path())
    }

    pub fn read(path: &Path) -> Result<Self> {
        serde_json::from_str(&files::read_text(path)?).cannot_at("read", path)
    }
}
