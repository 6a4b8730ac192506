//! What the unit tests of every layer share.

#[path = "../tests/support/optional.rs"]
pub(crate) mod optional;

use proptest::test_runner::{Config, RngSeed};

use crate::gdb::session::Dialect;
use crate::targets::BACKENDS;

/// Property tests try the same inputs on every run.
pub(crate) fn seeded() -> Config {
    Config {
        cases: 512,
        rng_seed: RngSeed::Fixed(20261225),
        failure_persistence: None,
        ..Config::default()
    }
}

/// For the tests of the layers below the targets.
pub(crate) fn rocgdb_dialect() -> Box<dyn Dialect> {
    BACKENDS[0].dialect()
}
