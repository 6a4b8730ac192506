//! `rocgdb-tests`: this package's cases, programs and snapshots behind the library's command line.

use std::process::ExitCode;

use include_dir::{Dir, include_dir};

#[path = "../cases/mod.rs"]
mod cases;

static PROGRAMS: Dir = include_dir!("$CARGO_MANIFEST_DIR/programs");
static SNAPSHOTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/snapshots");

fn main() -> ExitCode {
    let runner = gdbcases::Runner::new(cases::ALL).embed(&PROGRAMS, &SNAPSHOTS);
    runner.sanity_program("simple-check.cpp").main()
}
