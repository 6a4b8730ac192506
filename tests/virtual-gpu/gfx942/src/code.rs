//! Decoded code.

/// The instructions of one process that have been decoded so far.
#[derive(Default)]
pub struct CodeCache {}

impl CodeCache {
    /// Forgets everything. Call it whenever code may have changed: when a debugger resumes a queue,
    /// and before a dispatch.
    pub fn clear(&mut self) {}
}
