//! A `.exp` file's debuggers get the same aids as a case's.

use super::lab::Lab;
use crate::support::{assert_contains, read, write_script};

#[test]
fn a_files_debuggers_are_wrapped_and_its_probes_are_not() {
    let script = r#"
        remote_exec host $GDB "--configuration"
        clean_restart
        gdb_test "print \$given" " = 7" "the argument is given"
    "#;
    let Some(lab) = Lab::new(&[("gdb.demo/aided.exp", script)]) else {
        return;
    };
    let note_call = format!("echo call >>'{}'", lab.path("calls").display());
    write_script(lab.path("tool"), &format!("{note_call}\nexec \"$@\""));
    let flags = "--wrap ./tool --debug-log expression --gdb-arg=--eval-command=print($given=7)";
    lab.run(&format!("--tests gdb.demo {flags}"), 0);
    assert_eq!(read(lab.path("calls")), "call\n");
    let folder = lab.path("out/outputs");
    let mut files = walkdir::WalkDir::new(folder).into_iter().flatten();
    let log = files.find(|file| file.file_name() == "gdb.debug").unwrap();
    assert_contains(&read(log.path()), "OP_INTERNALVAR");
}
