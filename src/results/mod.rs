//! What a run finds: checks, the events that carry them, and `results.json`.

pub(crate) mod check;
pub(crate) mod event;
pub(crate) mod event_log;
pub(crate) mod format;
pub(crate) mod log;
pub(crate) mod masking;
pub(crate) mod setup;
pub(crate) mod test_id;
pub(crate) mod toolchain;
