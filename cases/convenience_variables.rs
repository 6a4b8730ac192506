//! ROCgdb's variables for a wave's and a lane's place in the grid.

use gdbcases::{Case, Cx, Need, Program, Result, gpu_marker};

pub const CASE: Case = Case::new("convenience_variables", run)
    .summary("$_dispatch_pos, $_lane_workgroup_pos and their kin")
    .programs(|| vec![Program::new("coordinates.cpp")])
    .needs(&[Need::Lanes, Need::RocgdbWording, Need::Unoptimized]);

/// Work-item `[5,3,2]` of work-group `(2,1,1)`, as the program numbers them.
const ITEM: u32 = 93;
const GROUP: u32 = 11;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.check_int("$_lane is 0 with no process", "$_lane", 0)?;
    cx.check_eq(
        "$_dispatch_pos is empty with no process",
        gdb.print("$_dispatch_pos")?.string()?,
        "",
    );

    let wave = ITEM / cx.wave_size();
    let lane = ITEM % cx.wave_size();
    let condition = format!("flat_group == {GROUP} && flat_item == {ITEM}");
    let stop = gdb.run_to_if(gpu_marker("all is noted"), &condition)?;
    cx.check_lanes("one lane meets the condition", &stop, [lane]);
    for (variable, text) in [
        ("$_dispatch_pos", format!("(2,1,1)/{wave}")),
        ("$_wave_id", format!("(2,1,1)/{wave}")),
        ("$_thread_workgroup_pos", wave.to_string()),
        ("$_lane_workgroup_pos", "[5,3,2]".to_string()),
    ] {
        cx.check_eq(variable, gdb.print(variable)?.string()?, text);
    }
    // At either wave size, the work-item's wave has 32 work-items.
    for (variable, number) in [("$_lane", lane), ("$_lane_count", 32)] {
        gdb.check_int(variable, variable, number)?;
    }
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
    cx.check_eq(
        "$_lane_workgroup_pos follows the lane",
        gdb.print("$_lane_workgroup_pos")?.string()?,
        "[7,2,2]",
    );
    gdb.select_main_thread()?;
    cx.check_eq(
        "$_wave_id is void on the host",
        gdb.print("$_wave_id")?.text(),
        "void",
    );
    gdb.continue_to_exit()
}
