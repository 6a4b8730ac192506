//! The cases can fail: each script in `planted_bugs/` breaks the debugger in one way, and a named
//! check must notice, even under `--update`.

use std::path::Path;

use crate::support::{CHECKOUT, PlantedBug, rocgdb_tests};

fn is_caught(bug: &str, case: &str, check: &str) {
    let script = format!("{CHECKOUT}/tests/planted_bugs/{bug}.py");
    PlantedBug::new("gdb", Path::new(&script), case).assert_fails(rocgdb_tests, check);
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
    agent_has_no_name: "show-info", "the device's name is known";
    agent_locations_swapped: "multi-gpu-peer", "the writer is on its device";
    backtrace_loses_a_frame: "deep-stack", "every frame is there";
    banner_names_every_lane: "simple", "its one lane hits the breakpoint";
    breakpoint_in_first_child_only: "multi-inferior-fork", "inferior 3 stops";
    breakpoints_lost_at_exec: "exec-bit-extract", "the new program stops";
    condition_on_first_lane_only: "lane-info", "the even lanes stop in bar";
    dispatch_sizes_reversed: "info-dispatches", "the grid of cube_kernel";
    every_agent_starred: "svm-byte-granularity", "stop 1 stars its own agent";
    every_wave_on_first_agent: "multi-gpu-concurrent", "device 0 has four waves";
    lane_apply_reads_wrong_lane: "lane-info", "each active lane has its own local";
    lane_count_is_wave_size: "lane-info", "$_lane_count counts the used lanes of wave 1";
    lane_state_flipped: "lane-info", "five lanes are listed";
    last_lane_missing: "lane-info", "-all adds every unused lane";
    last_write_not_reported: "watchpoint-at-end-of-shader", "11 becomes 22";
    late_inferiors_not_listed: "multi-inferior-stress", "their waves are listed together";
    location_of_first_inferior: "multi-inferior-with-inactive-inferior", "the location is its own";
    names_keep_namespaces: "names", "every wave has its kernel's name";
    nexti_enters_calls: "instruction-stepping-commands", "it reaches the next line";
    no_displaced_stepping: "nonstop-displaced", "the instruction was displaced";
    no_inactive_warning: "lane-execution", "an inactive lane is flagged";
    running_wave_shown_stopped: "interrupt-twice", "the wave runs";
    shared_write_dropped: "shared-memory", "non-stop=off: the program exits normally";
    shared_write_to_other_group: "shared-memory", "non-stop=off: the program exits normally";
    step_follows_first_lane: "lane-execution", "next on lane 5: it comes to odd 1";
    thread_idx_of_lane_0: "hip-builtin-variables", "threadIdx is what the program read";
    unused_lane_shown_inactive: "lane-info", "the inactive lanes";
    watchpoint_bound_to_its_wave: "watch-gpu-global-from-host", "3 becomes 14";
    watchpoint_lost_after_copy: "multi-gpu-memcpy", "a kernel's later write is seen";
    wave_id_of_another_group: "show-info", "$_wave_id is the wave's place";
    wave_missing_from_thread_list: "device-barrier", "every wave is alive";
    work_items_restart_in_each_wave: "lane-info", "wave 1: lanes follow the work-items";
    write_spills_into_next_byte: "unaligned-memory-access", "in_local: a write of 1 at 0 changes nothing else";
}
