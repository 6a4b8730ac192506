//! Cases never mention a lock, and never share a GPU.

use std::collections::BTreeSet;
use std::process::Stdio;

use crate::lab::{Lab, signal};
use crate::support::{assert_contains, eventually, expect_exit};

crate::tests![
    each_gpu_debugs_a_case_of_its_own,
    leases_hold_between_runners_and_die_with_their_holder,
    a_case_can_have_several_gpus_or_the_machine,
    leases_stay_within_the_visible_gpus,
    compiling_never_holds_a_gpu,
    a_debugger_gets_ready_while_another_case_has_the_gpu,
    variants_spread_over_gpus_and_are_reported_in_order,
    a_debugger_sees_only_the_gpu_that_was_free,
    spread_variants_leave_pending_what_they_would_in_turn,
    variants_that_are_not_independent_are_found_out,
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

fn a_debugger_gets_ready_while_another_case_has_the_gpu() {
    let lab = Lab::new();
    let holder = lab.spawn("--tests hold-1 --devices 1 --out holder");
    lab.wait_for("holds-1");
    let mut waiter = lab.spawn("--tests late --devices 1 --timing");
    lab.wait_for("prepared");
    assert_eq!(waiter.try_wait().unwrap(), None);
    lab.write("release-all", "");
    for runner in [holder, waiter] {
        assert!(runner.wait_with_output().unwrap().status.success());
    }

    let attempt = &lab.results()["cases"][0]["attempts"][0];
    let seconds = |field: &str| attempt[field].as_f64().unwrap();
    let work = seconds("seconds") - seconds("seconds_awaiting_lease");
    assert!(seconds("seconds_awaiting_lease") > 0.0);
    assert_contains(
        &lab.read("out/rocgdb_timing.log"),
        &format!(" {work:.2} s "),
    );
    assert_contains(&lab.read("out/junit.xml"), &format!("time=\"{work:.3}\""));
}

fn variants_spread_over_gpus_and_are_reported_in_order() {
    let lab = Lab::new();
    let runner = lab.spawn("--tests spread --devices 3 -j3");
    eventually("three variants at once", || held(&lab).len() == 3);
    for name in ["3", "2", "1"] {
        lab.write(&format!("release-{name}"), "");
        eventually("its end", || !lab.path(&format!("holds-{name}")).exists());
    }
    assert!(runner.wait_with_output().unwrap().status.success());
    let results = || {
        let summary = lab.sum();
        let lines = summary.lines().filter(|line| line.starts_with("PASS"));
        lines.map(String::from).collect::<Vec<_>>()
    };
    let spread = results();
    assert_eq!(spread.len(), 4);

    std::fs::rename(lab.path("out"), lab.path("live")).unwrap();
    for in_turn in ["--devices 3 -j1", "--replay live"] {
        lab.run(&format!("--tests spread {in_turn}"), 0);
        assert_eq!(results(), spread);
    }
}

fn a_debugger_sees_only_the_gpu_that_was_free() {
    let lab = Lab::new();
    let holder = lab.spawn("--tests hold-1 --devices 2 --out holder");
    lab.wait_for("holds-1");
    lab.write_debugger(
        "wrapper",
        "exec gdb -iex 'set startup-with-shell off' \"$@\"",
    );
    lab.run("--tests late --devices 2 --gdb ./wrapper", 0);
    assert_contains(&lab.read("out/gdb.log"), "| sees 1\n");
    lab.write("release-all", "");
    assert!(holder.wait_with_output().unwrap().status.success());
}

fn spread_variants_leave_pending_what_they_would_in_turn() {
    let lab = Lab::new();
    let pending_after = |first: &str, second: &str, flags: &str, code: i32| {
        lab.write("text-1", first);
        lab.write("text-2", second);
        lab.run(&format!("--tests spread-texts --devices 2 {flags}"), code);
        ["new", "held"].map(|ending| {
            lab.path(&format!("out/snapshots/spread-texts/text.snap.{ending}"))
                .exists()
        })
    };
    assert_eq!(
        pending_after("old", "old", "-j2 --update", 0),
        [false, false]
    );
    assert!(lab.path("out/outputs/spread-texts/part-2").exists());
    assert_eq!(pending_after("new", "new", "-j2", 1), [true, false]);
    assert_eq!(pending_after("new", "old", "-j2", 1), [false, true]);
    assert_eq!(pending_after("old", "old", "-j2", 0), [false, false]);
}

fn variants_that_are_not_independent_are_found_out() {
    let lab = Lab::new();
    lab.run("--tests spread-unevenly --devices 2 -j1", 0);
    lab.run("--tests spread-unevenly --devices 2 -j2", 1);
    assert_contains(&lab.sum(), "the variants are independent");
}
