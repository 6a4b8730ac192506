//! The compiler that `sim` gives the testsuite.

use std::os::unix::fs::{FileTypeExt, symlink};

use super::lab::Lab;
use crate::support::{read, write};

/// A socket stands for `/dev/null`, which a test must not put at risk: neither is a plain file.
#[test]
fn only_a_plain_file_makes_way_for_the_output() {
    let script = r#"
        foreach {output is_refused} {folder 1 socket 1 hard 0 soft 0} {
            foreach step {-c -g} {
                set path $srcdir/$subdir/$output$step
                set failed [catch {exec $HIP_COMPILER_FOR_TARGET $step $srcdir/$subdir/main.cpp -o $path}]
                gdb_assert {$failed == $is_refused} "$output $step"
            }
        }"#;
    let files = [
        ("gdb.rocm/outputs.exp", script),
        ("gdb.rocm/main.cpp", "int main() { return 0; }"),
        ("gdb.rocm/linked", "mine"),
    ];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    let path = |name: &str, step: &str| lab.path(&format!("testsuite/gdb.rocm/{name}{step}"));
    let linked = path("linked", "");
    for step in ["-c", "-g"] {
        write(path("folder", step).join("notes"), "mine");
        std::os::unix::net::UnixListener::bind(path("socket", step)).unwrap();
        std::fs::hard_link(&linked, path("hard", step)).unwrap();
        symlink(&linked, path("soft", step)).unwrap();
    }

    lab.run("--tests outputs", 0);
    assert_eq!(read(&linked), "mine");
    for step in ["-c", "-g"] {
        assert_eq!(read(path("folder", step).join("notes")), "mine");
        let socket = path("socket", step).metadata().unwrap();
        assert!(socket.file_type().is_socket());
    }
    for name in ["hard", "soft"] {
        let program = std::fs::read(path(name, "-g")).unwrap();
        assert!(program.starts_with(b"\x7fELF"));
    }
}
