//! Whom a file can signal. These tests send only signal 0, which does nothing.

use std::process::{Command, Stdio};

use super::lab::Lab;
use crate::support::report_skip;

#[test]
fn kill_reads_the_whole_number_of_a_group() {
    // Were the stand-in missing, the system's program must not be handed a group.
    let script = r#"
        if {![string match [pwd]/* [auto_execok kill]]} { fail "kill is ours"; return }
        set own [lindex [exec cat /proc/self/stat] 4]
        gdb_assert {![catch {exec kill -0 -$own}]} "our own group is found"
        gdb_assert {[catch {exec kill -0 -29999999}]} "a group that does not exist is not"
    "#;
    if let Some(lab) = Lab::new(&[("gdb.demo/group.exp", script)]) {
        lab.run("--tests gdb.demo", 0);
    }
}

#[test]
fn a_bystander_is_out_of_reach_by_any_route() {
    // SAFETY: with these arguments, the call only returns Landlock's version.
    if unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, 1_usize) } < 6 {
        return report_skip("this kernel's Landlock cannot confine signals");
    }
    let mut bystander = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let script = format!(
        r#"
        foreach_with_prefix route {{ {{exec kill -0 $pid}} {{exec env -i kill -0 $pid}} {{exec sh -c "kill -0 $pid"}} }} {{
            set pid [pid]
            gdb_assert {{![catch $route]}} "its own process"
            set pid {}
            gdb_assert {{[catch $route why] && [string match "*not permitted*" $why]}} "a bystander"
        }}"#,
        bystander.id()
    );
    if let Some(lab) = Lab::new(&[("gdb.demo/reach.exp", &script)]) {
        lab.run("--tests gdb.demo", 0);
    }
    bystander.wait().unwrap();
}
