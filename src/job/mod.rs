//! What every job works with, whether it is a case or a `.exp` file: its settings, folder and GPUs.

mod aids;
mod context;
mod crash_files;
pub(crate) mod gpu_access;
mod part;
mod settings;

pub(crate) use aids::DebuggingAids;
pub(crate) use context::JobContext;
pub(crate) use gpu_access::SharedLease;
pub(crate) use part::{Part, VariantShare};
pub(crate) use settings::{AttemptTerms, Settings};
