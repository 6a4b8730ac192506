//! `rocgdb-tests`: this package's cases, programs and snapshots behind the library's command line.

use std::process::ExitCode;

use include_dir::{Dir, include_dir};

#[path = "../cases/mod.rs"]
mod cases;

static CASES: Dir = include_dir!("$CARGO_MANIFEST_DIR/cases");
static PROGRAMS: Dir = include_dir!("$OUT_DIR/programs");
static SNAPSHOTS: Dir = include_dir!("$OUT_DIR/snapshots");

fn main() -> ExitCode {
    let built_in = gdbcases::BuiltIn {
        programs: Some(&PROGRAMS),
        snapshots: Some(&SNAPSHOTS),
        checkout: option_env!("SUITE_CHECKOUT"),
        case_sources: Some(&CASES),
        expectations: include_str!("../expectations.toml"),
        ports: include_str!("../ports.toml"),
        commit: option_env!("SUITE_COMMIT"),
        sanity_program: Some("simple-check.cpp"),
    };
    gdbcases::Runner::new(cases::ALL).with(built_in).main()
}
