//! What the unit tests of every layer share.

#[path = "../tests/support/optional.rs"]
pub(crate) mod optional;

use proptest::test_runner::{Config, RngSeed};

use crate::gdb::session::Dialect;
use crate::machine::facts::{Facts, Version};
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

pub(crate) fn facts() -> Facts {
    Facts {
        target: "rocm".into(),
        architecture: "gfx1100".into(),
        features: vec!["sramecc+".into(), "xnack-".into()],
        device: "Radeon RX 7900 XTX".into(),
        wave_size: 32,
        emulated: false,
        emulator: None,
        upstream_gdb: false,
        debugger: "GNU gdb (rocm-rel-7.1-38) 16.3".into(),
        debugger_version: Version::new(16, 3),
        compiler: "a compiler".into(),
        compiler_version: Version::default(),
    }
}

/// For the tests of the layers below the targets.
pub(crate) fn rocgdb_dialect() -> Box<dyn Dialect> {
    BACKENDS[0].dialect()
}
