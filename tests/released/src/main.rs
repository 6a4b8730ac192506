//! A user's crate, written against release 0.1.0. It is frozen: when it stops compiling or
//! passing, mend the library. Its snapshots were recorded by that release.

mod cases;
mod signatures;
mod types;

use include_dir::{Dir, include_dir};

static PROGRAMS: Dir = include_dir!("$CARGO_MANIFEST_DIR/programs");
static SNAPSHOTS: Dir = include_dir!("$CARGO_MANIFEST_DIR/snapshots");

fn main() -> std::process::ExitCode {
    gdbcases::Runner::new(cases::ALL)
        .embed(&PROGRAMS, &SNAPSHOTS)
        .main()
}
