//! Tests of the driver and the runner, on cases that misbehave on purpose.
//!
//! This one program is three things: the tests; with `FIXTURE_RUNNER` set, a `rocgdb-tests` over
//! the cases of `fixtures.rs`; and with `--replay`, a stand-in for cuda-gdb.

mod cleanup;
mod cuda;
mod dialogue;
mod fixtures;
mod lab;
mod leases;
mod reports;
mod running;
mod snapshots;
#[path = "../support/mod.rs"]
mod support;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

type Test = (&'static str, fn());

/// Lists a module's tests. One that is left out is dead code, which CI refuses.
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: &[crate::Test] = &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}
use tests;

fn main() -> ExitCode {
    if std::env::args()
        .nth(1)
        .is_some_and(|first| first == "--replay")
    {
        return cuda::replay();
    }
    if std::env::var_os("FIXTURE_RUNNER").is_some() {
        return gdbcases::Runner::new(fixtures::ALL)
            .sanity_program(fixtures::HEALTH)
            .main();
    }
    let all = [
        cleanup::TESTS,
        cuda::TESTS,
        dialogue::TESTS,
        leases::TESTS,
        reports::TESTS,
        running::TESTS,
        snapshots::TESTS,
    ]
    .concat();
    let trials = all.into_iter().map(|(name, test)| {
        Trial::test(name.trim_start_matches("trials::"), move || {
            test();
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit_code()
}
