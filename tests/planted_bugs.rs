//! The cases can fail: each script in `planted_bugs/` breaks the debugger in one way, and a named
//! check must notice, even under `--update`.

mod support;

use support::{
    CHECKOUT, assert_lacks, copy_from_checkout, expect_exit, read, rocgdb_tests, with, write_script,
};

fn is_caught(bug: &str, case: &str, check: &str) {
    let dir = tempfile::tempdir().unwrap();
    copy_from_checkout(&["programs", "snapshots"], dir.path());
    write_script(
        dir.path().join("gdb"),
        &format!("exec gdb -x '{CHECKOUT}/tests/planted_bugs/{bug}.py' \"$@\""),
    );
    for flag in ["--update", ""] {
        expect_exit(
            with(
                rocgdb_tests(dir.path()),
                &format!("--suite . --gdb ./gdb --out out --tests {case} {flag}"),
            ),
            1,
        );
        let sum = read(dir.path().join("out/gdb.sum"));
        assert!(
            sum.lines()
                .any(|line| line.starts_with("FAIL: ") && line.ends_with(check)),
            "{check:?} did not fail:\n{sum}"
        );
        assert_lacks(&read(dir.path().join("out/gdb.log")), "Python Exception");
    }
}

macro_rules! bugs {
    ($($bug:ident: $case:literal, $check:literal;)*) => {
        $(#[test]
        fn $bug() {
            is_caught(stringify!($bug), $case, $check);
        })*

        #[test]
        fn every_script_is_tried() {
            let scripts = std::fs::read_dir(format!("{CHECKOUT}/tests/planted_bugs")).unwrap();
            assert_eq!(scripts.count(), [$($case),*].len());
        }
    };
}

bugs! {
    backtrace_loses_a_frame: "deep-stack", "every frame is there";
    banner_names_every_lane: "simple", "its one lane hits the breakpoint";
    condition_on_first_lane_only: "lane-info", "the even lanes stop in bar";
    dispatch_sizes_reversed: "info-dispatches", "both are listed, with their sizes";
    every_agent_starred: "svm-byte-granularity", "stop 1 stars its own agent";
    lane_apply_reads_wrong_lane: "lane-info", "each active lane has its own local";
    lane_count_is_wave_size: "lane-info", "$_lane_count counts used lanes, and is 0 on the host";
    lane_state_flipped: "lane-info", "five lanes are listed";
    last_lane_missing: "lane-info", "-all adds every unused lane";
    names_keep_namespaces: "names", "every wave has its kernel's name";
    no_inactive_warning: "lane-execution", "an inactive lane is flagged";
    running_wave_shown_stopped: "interrupt-twice", "the wave runs";
    shared_write_dropped: "shared-memory", "non-stop=off: the program exits normally";
    shared_write_to_other_group: "shared-memory", "non-stop=off: the program exits normally";
    step_follows_first_lane: "lane-execution", "next on lane 5: the lane runs its own branches alone";
    thread_idx_of_lane_0: "hip-builtin-variables", "threadIdx is what the program read";
    unused_lane_shown_inactive: "lane-info", "the inactive lanes";
    wave_missing_from_thread_list: "device-barrier", "every wave is alive";
    work_items_restart_in_each_wave: "lane-info", "wave 1: lanes follow the work-items";
    write_spills_into_next_byte: "unaligned-memory-access", "in_local: writes of 1 change nothing else";
}
