//! Tests that need something which a machine may lack.

// The library's unit tests use only a part of this.
#![allow(dead_code)]

use std::io::Write;

/// Passes `found` on. When it is `None` the test is skipped aloud, or fails if
/// `GDBCASES_REQUIRE_TOOLS` is set.
pub fn optional<T>(found: Option<T>, missing: &str) -> Option<T> {
    if found.is_none() {
        assert!(
            std::env::var_os("GDBCASES_REQUIRE_TOOLS").is_none(),
            "this test may not be skipped, but {missing}"
        );
        report_skip(missing);
    }
    found
}

/// Says that this test is skipped. Call it directly only for what no installation can provide.
pub fn report_skip(missing: &str) {
    let thread = std::thread::current();
    // Written past the test harness, which hides what a passing test prints.
    let _ = writeln!(
        std::io::stderr(),
        "SKIPPED {}: {missing}",
        thread.name().unwrap_or("a test")
    );
}
