//! Running one file of GDB's own testsuite with the real `runtest`.

pub(crate) mod exp_file;
mod hip_compiler;
pub(crate) mod ignore_list;
mod requests;
mod skips;
pub(crate) mod summary;
mod testsuite;
mod transcript;
mod workspace;

pub(crate) use hip_compiler::HipCompiler;
pub(crate) use requests::{Request, Requests};
pub(crate) use testsuite::{Testsuite, check_path, gpus_for};
pub(crate) use transcript::{Subject, Transcript};
pub(crate) use workspace::{PROBES_LINK, Workspace, find_runtest};
