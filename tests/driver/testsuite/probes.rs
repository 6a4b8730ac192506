//! The answers of the testsuite's probes, which the files of one run share.

use super::lab::Lab;
use crate::support::{read, write};

#[test]
fn probes_are_shared_within_a_run_and_reads_can_be_disturbed() {
    let script = r#"
        gdb_caching_proc probe { exec echo asked >> ../../../../probes; return 1 }
        gdb_assert [probe] probe
        spawn printf abc
        expect -re .+
        gdb_assert [string equal $expect_out(0,string) a] "one byte"
    "#;
    let Some(lab) = Lab::new(&[("gdb.demo/a.exp", script), ("gdb.demo/b.exp", script)]) else {
        return;
    };
    lab.run("-j1 --tests gdb.demo --check-type check-read1", 0);
    assert_eq!(read(lab.path("probes")), "asked\n");
    lab.run("-j1 --tests gdb.demo/a.exp", 1);
    assert_eq!(read(lab.path("probes")), "asked\nasked\n");
}

#[test]
fn the_probes_of_a_killed_run_are_removed_by_the_next() {
    // The copy is what a run that was killed at that moment would leave.
    let script = "exec cp -r [file dirname [file readlink cache]] ../../../.probes-left\npass one";
    let files = [("gdb.demo/a.exp", script), ("gdb.demo/b.exp", "pass one")];
    let Some(lab) = Lab::new(&files) else {
        return;
    };
    write(lab.path("out/.probes-mine/notes"), "");
    lab.run("--tests gdb.demo/a.exp", 0);
    assert!(lab.path("out/.probes-left").exists());
    lab.run("--tests gdb.demo/b.exp", 0);
    assert!(!lab.path("out/.probes-left").exists());
    assert!(lab.path("out/.probes-mine/notes").exists());
}

#[test]
fn files_share_the_librarys_locks_and_a_killed_holder_frees_its_own() {
    let count = r#"
        set lock [lock_file_acquire $GDB_LOCK_DIR/port.lock]
        gdb_assert {![file exists $GDB_LOCK_DIR/busy]} alone
        exec sh -c "echo >$GDB_LOCK_DIR/busy; echo turn >>$GDB_LOCK_DIR/turns; cp $GDB_LOCK_DIR/turns $srcdir/..; rm $GDB_LOCK_DIR/busy"
    "#;
    let dies = format!("{count}\nexec kill -9 [pid]");
    let ends = format!("{count}\nlock_file_release $lock");
    let Some(lab) = Lab::new(&[("gdb.demo/a.exp", &dies), ("gdb.demo/b.exp", &ends)]) else {
        return;
    };
    // The retry of the first needs the lock that its killed attempt held.
    lab.run("-j2 --tests gdb.demo --max-failed-retries 1", 1);
    assert_eq!(read(lab.path("turns")), "turn\n".repeat(3));
    assert_eq!(lab.summary().matches("FAIL").count(), 0);
}
