//! Cases never mention a lock, and never share a GPU.

use std::collections::BTreeSet;
use std::process::Stdio;

use crate::lab::{Lab, eventually, signal};
use crate::support::{assert_contains, expect_exit};

crate::tests![
    each_gpu_debugs_a_case_of_its_own,
    leases_hold_between_runners_and_die_with_their_holder,
    a_case_can_have_several_gpus_or_the_machine,
    leases_stay_within_the_visible_gpus,
    compiling_never_holds_a_gpu,
];

/// The GPUs of each case that holds some.
fn held(lab: &Lab) -> Vec<String> {
    let names = ["1", "2", "3", "4", "5", "pair", "alone"];
    names
        .iter()
        .filter_map(|name| std::fs::read_to_string(lab.path(&format!("holds-{name}"))).ok())
        .collect()
}

fn each_gpu_debugs_a_case_of_its_own() {
    let lab = Lab::new();
    let mut runner = lab.spawn("--filter hold- --devices 4 -j5");
    eventually("four cases at once", || held(&lab).len() >= 4);
    assert_eq!(
        held(&lab).into_iter().collect::<BTreeSet<_>>(),
        ["0", "1", "2", "3"].map(String::from).into()
    );
    assert_eq!(held(&lab).len(), 4);
    lab.write("release-all", "");
    assert!(runner.wait().unwrap().success());
}

fn leases_hold_between_runners_and_die_with_their_holder() {
    let lab = Lab::new();
    let mut holder = lab.spawn("--tests hold-1 --devices 1");
    lab.wait_for("holds-1");
    // This is how `cargo test` runs a case. Its limit passes while it waits.
    lab.write("release-2", "");
    let mut waiter = lab
        .command("--tests hold-2 --devices 1 --out other --case-timeout 2")
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let has_waited = |started: std::time::SystemTime| {
        started.elapsed().is_ok_and(|waited| waited.as_secs() >= 4)
    };
    eventually("the waiter's limit to pass", || {
        lab.path("other/outputs/hold-2")
            .metadata()
            .and_then(|folder| folder.modified())
            .is_ok_and(has_waited)
    });
    assert_eq!((waiter.try_wait().unwrap(), held(&lab).len()), (None, 1));

    std::fs::remove_file(lab.path("holds-1")).unwrap();
    signal(&holder, libc::SIGKILL);
    holder.wait().unwrap();
    assert!(waiter.wait().unwrap().success());
}

fn a_case_can_have_several_gpus_or_the_machine() {
    let lab = Lab::new();
    let mut runner = lab.spawn("--tests pair alone hold-1 hold-2 --devices 3 -j4");
    ["1", "2", "pair"]
        .iter()
        .for_each(|name| lab.write(&format!("release-{name}"), ""));
    lab.wait_for("holds-alone");
    assert_eq!(held(&lab), ["0,1,2"]);
    lab.write("release-all", "");
    assert!(runner.wait().unwrap().success());
    assert_contains(
        &lab.run("--tests pair --devices 1", 2),
        "needs 2 GPUs, and has 1",
    );
}

fn leases_stay_within_the_visible_gpus() {
    let lab = Lab::new();
    lab.write("release-all", "");
    expect_exit(
        lab.command("--tests pair --devices 4")
            .env("ROCR_VISIBLE_DEVICES", "3,1"),
        0,
    );
    assert_contains(&lab.read("out/gdb.log"), "| sees 3,1");
}

fn compiling_never_holds_a_gpu() {
    assert_contains(
        &Lab::new().run("--tests build-while-leased", 1),
        "building health would hold a GPU",
    );
}
