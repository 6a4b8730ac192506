//! Running one file of GDB's own testsuite with the real `runtest`.

pub(crate) mod build_tree;
mod cached_build;
pub(crate) mod exp_file;
mod growing_file;
mod hip_compiler;
pub(crate) mod ignore_list;
mod report_pair;
mod requests;
mod runtest;
mod shared_folder;
mod skips;
pub(crate) mod summary;
mod testsuite;
mod transcript;
mod used_files;
mod working_folder;
mod workspace;

pub(crate) use runtest::{callers_variables, gpus_on, run_file};
pub(crate) use shared_folder::share_folder;
pub(crate) use testsuite::{Testsuite, check_path, named_board};
pub(crate) use transcript::warning_of_failed_builds;
pub(crate) use workspace::find_runtest;
