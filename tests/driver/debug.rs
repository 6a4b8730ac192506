//! What `debug` gives a newcomer.

use crate::support::{assert_contains, expect_exit, rocgdb_tests, with, write};

#[test]
fn a_program_outside_a_checkout_finds_the_suites_header() {
    let dir = tempfile::tempdir().unwrap();
    let program = "#include \"support.h\"\nint main() { return *coherent<int>() + 7; }\n";
    write(dir.path().join("own.cpp"), program);
    let arguments = "debug own.cpp -- -batch -ex run";
    let said = expect_exit(with(rocgdb_tests(dir.path()), arguments), 0);
    assert_contains(&said, "exited with code 07");
}
