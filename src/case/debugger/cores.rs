//! Core files that hold the waves.

use super::Debugger;
use crate::sys::error::{Error, Result};

/// How ROCgdb says that the GPU or its driver cannot give what a core needs.
const REFUSAL: &str = "Cannot create an AMDGPU core dump";

/// A core holds the GPU's memory, so writing it gets this many times the limit for a reply.
const WRITING_FACTOR: u32 = 5;

impl Debugger {
    /// Writes a core file of the stopped program, with its waves, into the case's folder. Where
    /// the machine cannot, this ends the variant or the case as UNSUPPORTED.
    #[track_caller]
    pub fn save_core(&mut self, file: &str) -> Result<()> {
        let mut session = self.begin();
        let (command, success) = session.dialect().saving_core(file);
        let reply = session.slow_command(&command, WRITING_FACTOR)?;
        if let Some(refusal) = reply.lines().find(|line| line.contains(REFUSAL)) {
            return Err(Error::Unsupported(refusal.into()));
        }
        if !reply.contains(success) {
            return Err(Error::unexpected("a core file to be written", reply));
        }
        Ok(())
    }

    /// Opens a file that [`save_core`](Self::save_core) wrote, in a debugger that has no process.
    #[track_caller]
    pub fn load_core(&mut self, file: &str) -> Result<()> {
        let mut session = self.begin();
        let (command, success) = session.dialect().loading_core(file);
        let reply = session.command(&command)?;
        if !reply.contains(success) {
            return Err(Error::unexpected("the core file to be opened", reply));
        }
        Ok(())
    }
}
