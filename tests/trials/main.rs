//! Tests of the driver and the runner, on cases that misbehave on purpose.
//!
//! This one program is two things: the tests and, with `FIXTURE_RUNNER` set, a `rocgdb-tests` over
//! the cases of `fixtures.rs`.

mod aids;
#[path = "../support/case_as_test.rs"]
mod case_as_test;
mod cleanup;
mod cuda;
mod dialogue;
mod early_end;
mod expectations;
mod expecting;
mod fixtures;
mod flakes;
mod lab;
mod leases;
mod losses;
mod machine;
mod machine_cases;
mod overlays;
mod reports;
mod running;
mod sharing;
mod snapshots;
#[path = "../support/mod.rs"]
mod support;
mod triage;
mod verdict;
mod verdict_cases;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

/// Many tests sit out a time limit, and use no core meanwhile.
const WAITING_AT_ONCE: usize = 3;

type Test = (&'static str, fn());

/// Lists a module's tests. One that is left out is dead code, which CI refuses.
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: &[crate::Test] = &[$((concat!(module_path!(), "::", stringify!($name)), $name)),*];
    };
}
use tests;

fn main() -> ExitCode {
    if std::env::var_os("FIXTURE_RUNNER").is_some() {
        let cases = [
            fixtures::ALL,
            early_end::CASES,
            flakes::CASES,
            losses::CASES,
            machine_cases::ALL,
            sharing::CASES,
            verdict_cases::ALL,
        ];
        return gdbcases::Runner::new(&cases.concat())
            .with(gdbcases::BuiltIn {
                case_sources: Some(&verdict::CASE_SOURCES),
                sanity_program: Some(fixtures::HEALTH),
                ..Default::default()
            })
            .main();
    }
    let all = [
        aids::TESTS,
        cleanup::TESTS,
        cuda::TESTS,
        dialogue::TESTS,
        early_end::TESTS,
        expectations::TESTS,
        expecting::TESTS,
        flakes::TESTS,
        leases::TESTS,
        losses::TESTS,
        machine::TESTS,
        overlays::TESTS,
        reports::TESTS,
        running::TESTS,
        sharing::TESTS,
        snapshots::TESTS,
        triage::TESTS,
        verdict::TESTS,
    ]
    .concat();
    let trials = all.into_iter().map(|(name, test)| {
        Trial::test(name.trim_start_matches("trials::"), move || {
            test();
            Ok(())
        })
    });
    let mut arguments = Arguments::from_args();
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    arguments
        .test_threads
        .get_or_insert(cores + WAITING_AT_ONCE);
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}
