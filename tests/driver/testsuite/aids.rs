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
    let own_log = r#"
        clean_restart
        gdb_test_no_output "set debug expression 1"
        gdb_test "print 1" "OP_LONG.*" "the log comes to the terminal"
    "#;
    let files = [("gdb.demo/aided.exp", script), ("gdb.own/log.exp", own_log)];
    let Some(lab) = Lab::new(&files) else {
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

    lab.run("--tests gdb.own --debug-log infrun", 0);
}
