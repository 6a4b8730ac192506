//! `rocgdb-tests`: this package's cases, programs and snapshots behind the library's command line.

use std::process::ExitCode;

use include_dir::{Dir, include_dir};

#[path = "../cases/mod.rs"]
mod cases;

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases");
static PROGRAMS: Dir = include_dir!("$CARGO_MANIFEST_DIR/programs");
static SNAPSHOTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/snapshots");

fn main() -> ExitCode {
    gdbcases::Runner::new(cases::ALL)
        .built_from(&CASES)
        .built_at(option_env!("SUITE_COMMIT"))
        .embed(&PROGRAMS, &SNAPSHOTS)
        .expectations(include_str!("../expectations.toml"))
        .sanity_program("simple-check.cpp")
        .main()
}
