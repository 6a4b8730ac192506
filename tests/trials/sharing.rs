//! Leases when jobs wait or die, and the verdicts and times of a case that is spread.

use std::fs::File;
use std::path::{Path, PathBuf};

use gdbcases::{Case, Cx, Gpus, Result};

use crate::fixtures::{case, given, lab, launch};
use crate::lab::{Lab, is_alive};
use crate::support::{assert_contains, assert_lacks, eventually};

crate::tests![
    a_wait_that_is_cut_short_is_no_work,
    a_spread_case_reports_the_work_of_all_its_parts,
    the_timeline_hatches_only_where_no_part_works,
    a_case_without_gpus_passes_those_that_wait_for_one,
    a_case_without_gpus_does_not_starve_one_that_needs_the_machine,
    a_dead_workers_lease_lasts_until_its_processes_are_gone,
    a_lease_that_is_given_back_is_free_at_once,
    a_program_dies_with_its_runner_and_its_supervisor,
    parts_are_bounded_by_the_gpus_and_the_jobs,
    a_known_failure_is_judged_on_all_parts_together,
    an_xfail_stays_with_its_variant,
    only_the_whole_case_must_make_a_check,
];

pub const CASES: &[Case] = &[
    case("lease-of-one", asking_for_a_lease),
    case("lease-of-none", asking_for_a_lease).gpus(Gpus::None),
    case("lease-of-all", asking_for_a_lease).gpus(Gpus::Machine),
    case("lease-kept", keeping_a_lease),
    case("lease-given-back", giving_a_lease_back),
    case("parts-counted", counted_variants).independent_variants(5),
    case("parts-given", given_variants).independent_variants(3),
];

/// A variant for each word of the file `variants`, which says how its check goes.
fn given_variants(cx: &Cx) -> Result<()> {
    for (word, number) in given("variants").split_whitespace().zip(1..) {
        if word == "xfail" {
            cx.xfail(&["*"], "it is known");
        }
        cx.variant(format!("{number}"), || {
            cx.check("it holds", word == "pass");
            Ok(())
        });
    }
    Ok(())
}

fn spread_variants(lab: &Lab, variants: &str, code: i32) -> String {
    lab.write("variants", variants);
    lab.run("--tests parts-given --devices 2 -j2", code);
    assert!(lab.path("out/outputs/parts-given/part-3").exists());
    lab.sum()
}

fn a_known_failure_is_judged_on_all_parts_together() {
    let lab = Lab::new();
    lab.write(
        "expectations.toml",
        "[[expect]]\ncase = 'parts-given'\nresult = 'kfail'\nreason = 'it is known'\n",
    );
    assert_lacks(&spread_variants(&lab, "pass fail pass", 0), "KPASS");
    let mended = spread_variants(&lab, "pass pass pass", 1);
    assert_eq!(mended.matches("\nKPASS: ").count(), 1);
    assert_contains(&lab.read("out/gdb.log"), "\nKPASS: ");
}

fn an_xfail_stays_with_its_variant() {
    let sum = spread_variants(&Lab::new(), "xfail pass pass", 0);
    assert_contains(&sum, "\nXFAIL: gdb.rocm/parts-given.exp: 1: it holds");
}

fn only_the_whole_case_must_make_a_check() {
    let lab = Lab::new();
    spread_variants(&lab, "pass", 0);
    let sum = spread_variants(&lab, "", 1);
    assert_eq!(sum.matches("the case makes a check").count(), 1);
}

fn files_named(folder: &Path, start: &str) -> Vec<PathBuf> {
    let files = folder.read_dir().unwrap().flatten();
    let named = files.filter(|file| file.file_name().to_string_lossy().starts_with(start));
    named.map(|file| file.path()).collect()
}

/// No variant ends until as many have begun as the file `width` says.
fn counted_variants(cx: &Cx) -> Result<()> {
    let width: usize = given("width").parse().unwrap();
    for number in 1..=5 {
        cx.variant(format!("{number}"), || {
            let begun = || files_named(cx.folder().parent().unwrap(), "part-").len();
            eventually("the others to begin", || begun() >= width);
            let (begun, ended) = (begun(), files_named(&lab(""), "ended-").len());
            cx.check("no more run at once", begun <= ended + width);
            Ok(std::fs::write(lab(&format!("ended-{number}")), "")?)
        });
    }
    Ok(())
}

fn parts_are_bounded_by_the_gpus_and_the_jobs() {
    for (flags, width) in [("--devices 2 -j16", "3"), ("--devices 8 -j2", "2")] {
        let lab = Lab::new();
        lab.write("width", width);
        lab.run(&format!("--tests parts-counted {flags}"), 0);
    }
}

/// The one file of leases whose name has this start.
fn lock_file(locks: &Path, start: &str) -> File {
    let [path] = &files_named(locks, start)[..] else {
        panic!("there is not just one {start}");
    };
    File::options().write(true).open(path).unwrap()
}

fn is_locked(locks: &Path, start: &str) -> bool {
    let file = lock_file(locks, start);
    let is_locked = file.try_lock().is_err();
    file.unlock().unwrap();
    is_locked
}

/// Leaves the numbers of this worker and its supervisor in the file `pids`.
fn tell_pids() -> Result<()> {
    let (worker, supervisor) = (std::process::id(), std::os::unix::process::parent_id());
    std::fs::write(lab("draft"), format!("{worker} {supervisor}"))?;
    Ok(std::fs::rename(lab("draft"), lab("pids"))?)
}

fn worker_and_supervisor(lab: &Lab) -> (String, String) {
    lab.wait_for("pids");
    let pids = lab.read("pids");
    let (worker, supervisor) = pids.split_once(' ').unwrap();
    (worker.into(), supervisor.into())
}

fn signal_job(pid: &str, signal: i32) {
    // SAFETY: it is a process of this trial's run, which waits for the trial.
    assert_eq!(unsafe { libc::kill(pid.parse().unwrap(), signal) }, 0);
}

fn keeping_a_lease(cx: &Cx) -> Result<()> {
    let mut program = launch(cx, "devices")?.spawn()?;
    program.wait_for_line("sees ")?;
    std::fs::write(lab("program"), program.pid().to_string())?;
    tell_pids()?;
    program.wait().map(drop)
}

fn a_dead_workers_lease_lasts_until_its_processes_are_gone() {
    let lab = Lab::new();
    let runner = lab.spawn_to_stop("--tests lease-kept --devices 1");
    let (worker, supervisor) = worker_and_supervisor(&lab);
    signal_job(&supervisor, libc::SIGSTOP);
    let entry = |pid: &str, name: &str| Path::new("/proc").join(pid).join(name);
    eventually("the supervisor to stop", || {
        crate::support::read(entry(&supervisor, "stat")).contains(") T ")
    });
    signal_job(&worker, libc::SIGKILL);
    eventually("the worker's last thread to end", || {
        !is_alive(&worker) && files_named(&entry(&worker, "task"), "").len() <= 1
    });
    let held = || ["gpu-", "machine"].map(|name| is_locked(&lab.path("locks"), name));
    let before_the_cleanup = held();
    signal_job(&supervisor, libc::SIGCONT);
    runner.wait_with_output().unwrap();
    assert_eq!((before_the_cleanup, held()), ([true; 2], [false; 2]));
}

fn a_program_dies_with_its_runner_and_its_supervisor() {
    let lab = Lab::new();
    let mut runner = lab.spawn_to_stop("--tests lease-kept --devices 1");
    let (_, supervisor) = worker_and_supervisor(&lab);
    signal_job(&runner.id().to_string(), libc::SIGSTOP);
    signal_job(&supervisor, libc::SIGKILL);
    runner.kill().and_then(|()| runner.wait()).unwrap();
    eventually("the program to end", || !is_alive(&lab.read("program")));
}

fn giving_a_lease_back(cx: &Cx) -> Result<()> {
    let held = || ["gpu-", "machine"].map(|name| is_locked(&lab("locks"), name));
    for round in ["first", "second"] {
        let program = launch(cx, "devices")?.spawn()?;
        cx.check_eq(format!("the {round} is held"), held(), [true; 2]);
        drop(program);
        cx.check_eq(format!("the {round} is free"), held(), [false; 2]);
    }
    Ok(())
}

fn a_lease_that_is_given_back_is_free_at_once() {
    Lab::new().run("--tests lease-given-back --devices 1", 0);
}

/// Adds its name to the file `order` while it has its lease.
fn asking_for_a_lease(cx: &Cx) -> Result<()> {
    let launch = launch(cx, "devices")?;
    tell_pids()?;
    let _program = launch.spawn()?;
    let name = cx.folder().file_name().unwrap().to_string_lossy();
    std::fs::write(lab("order"), format!("{}{name} ", given("order")))?;
    cx.check("it has its lease", true);
    Ok(())
}

/// A lab with one GPU, in which the trial holds the file of leases with this start.
fn lab_that_holds(start: &str) -> (Lab, File) {
    let lab = Lab::new();
    lab.run("--tests lease-of-one --devices 1", 0);
    for name in ["pids", "order"] {
        std::fs::remove_file(lab.path(name)).unwrap();
    }
    let file = lock_file(&lab.path("locks"), start);
    file.lock_shared().unwrap();
    (lab, file)
}

fn a_case_without_gpus_passes_those_that_wait_for_one() {
    let (lab, _turnstile) = lab_that_holds("next-");
    let runner = lab.spawn("--tests lease-of-none --devices 1");
    lab.wait_for("order");
    assert!(runner.wait_with_output().unwrap().status.success());
}

fn a_case_without_gpus_does_not_starve_one_that_needs_the_machine() {
    let (lab, machine) = lab_that_holds("machine");
    let first = lab.spawn("--tests lease-of-all --devices 1");
    eventually("it to wait", || is_locked(&lab.path("locks"), "gate"));
    std::fs::remove_file(lab.path("pids")).unwrap();
    let second = lab.spawn("--tests lease-of-none --devices 1 --out other");
    lab.wait_for("pids");
    machine.unlock().unwrap();
    for runner in [first, second] {
        assert!(runner.wait_with_output().unwrap().status.success());
    }
    assert_eq!(lab.read("order"), "lease-of-all lease-of-none ");
}

fn a_wait_that_is_cut_short_is_no_work() {
    let (lab, _gpu) = lab_that_holds("gpu-");
    let runner = lab.spawn("--tests lease-of-one --devices 1");
    eventually("it to wait", || is_locked(&lab.path("locks"), "next-"));
    signal_job(&worker_and_supervisor(&lab).0, libc::SIGKILL);
    runner.wait_with_output().unwrap();
    let attempt = &lab.results()["cases"][0]["attempts"][0];
    assert!(attempt["seconds_awaiting_lease"].as_f64().unwrap() > 0.0);
}

fn a_spread_case_reports_the_work_of_all_its_parts() {
    let lab = Lab::new();
    lab.write("release-all", "");
    lab.run("--tests spread --devices 2 -j3", 0);
    let attempt = &lab.results()["cases"][0]["attempts"][0];
    let spans = |field: &str| {
        let spans = attempt[field].as_array().into_iter().flatten();
        spans.map(|span| ["start", "end"].map(|end| span[end].as_f64().unwrap()))
    };
    let work = attempt["seconds_of_parts"].as_f64().unwrap();
    assert!(work >= spans("leases").map(|[start, end]| end - start).sum());
    assert_contains(&lab.read("out/junit.xml"), &format!("time=\"{work:.3}\""));
    for [start, end] in spans("waits") {
        assert!(spans("leases").all(|lease| lease[1] <= start || end <= lease[0]));
    }
}

fn the_timeline_hatches_only_where_no_part_works() {
    let lab = Lab::new();
    lab.write("variants", "pass");
    lab.run("--tests parts-given --shard 1/1", 0);
    let mut results = lab.results();
    let attempt = &mut results["cases"][0]["attempts"][0];
    attempt["leases"] = serde_json::json!([{"devices": ["0"], "awaited": 7, "start": 8, "end": 9}]);
    attempt["waits"] = serde_json::json!([{"start": 1, "end": 3}]);
    lab.write("out/results.json", &results.to_string());
    let mut merge = crate::support::rocgdb_tests(&lab.path(""));
    crate::support::expect_exit(merge.args(["merge", "out", "--out", "merged"]), 0);
    let page = lab.read("merged/report.html");
    assert_contains(&page, "waits 2.00 s");
    assert_lacks(&page, "waits 7.00 s");
}
