//! ROCgdb's variables for a wave's and a lane's place in the grid.
//!
//! It leaves out optimised builds, in which only ROCgdb could make these checks.

use gdbcases::{Case, Cx, Need, Program, Result, gpu_marker};

pub const CASE: Case = Case::new("convenience_variables", run)
    .summary("$_dispatch_pos, $_lane_workgroup_pos and their kin")
    .programs(|| vec![Program::new("coordinates.cpp")])
    .needs(&[Need::RocgdbWording, Need::DeviceVariables]);

/// Work-item `[5,3,2]` of work-group `(2,1,1)`, as the program numbers them.
const ITEM: u32 = 93;
const GROUP: u32 = 11;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.check_int("$_lane is 0 with no process", "$_lane", 0)?;
    gdb.check_string(
        "$_dispatch_pos is empty with no process",
        "$_dispatch_pos",
        "",
    )?;

    let wave = ITEM / cx.wave_size();
    let lane = ITEM % cx.wave_size();
    let condition = format!("flat_group == {GROUP} && flat_item == {ITEM}");
    let stop = gdb.run_to_if(gpu_marker("all is noted"), &condition)?;
    cx.check_lanes("one lane meets the condition", &stop, [lane]);

    let place = format!("(2,1,1)/{wave}");
    gdb.check_string("$_dispatch_pos", "$_dispatch_pos", &place)?;
    gdb.check_string("$_wave_id", "$_wave_id", &place)?;
    gdb.check_string(
        "$_thread_workgroup_pos",
        "$_thread_workgroup_pos",
        &wave.to_string(),
    )?;
    gdb.check_string("$_lane_workgroup_pos", "$_lane_workgroup_pos", "[5,3,2]")?;
    gdb.check_int("$_lane", "$_lane", lane)?;
    // At either wave size, the work-item's wave has 32 work-items.
    gdb.check_int("$_lane_count", "$_lane_count", 32)?;
    gdb.snapshot_by_wave_size(
        "variables",
        [
            "print $_dispatch_pos",
            "print $_thread_workgroup_pos",
            "print $_lane_workgroup_pos",
            "print $_lane",
            "print $_lane_count",
        ],
    )?;

    gdb.select_lane(lane - 6)?;
    gdb.check_string(
        "$_lane_workgroup_pos follows the lane",
        "$_lane_workgroup_pos",
        "[7,2,2]",
    )?;
    gdb.select_main_thread()?;
    gdb.check(
        "$_wave_id is void on the host",
        "print $_wave_id",
        " = void$",
    )?;
    gdb.continue_to_exit()
}
