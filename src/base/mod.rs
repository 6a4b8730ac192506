//! The bottom layer: errors, files, text, processes and the cache. It knows nothing of debuggers.

pub(crate) mod bounded;
pub(crate) mod cache;
pub(crate) mod console;
pub(crate) mod edit;
pub(crate) mod error;
pub(crate) mod files;
mod held_signals;
pub(crate) mod system;
pub(crate) mod text;
