//! ROCgdb's variables for a wave's and a lane's place in the grid.

use gdbcases::{Case, Cx, Need, Program, Result, marker};

pub const CASE: Case = Case::new("convenience_variables", run)
    .summary("$_dispatch_pos, $_lane_workgroup_pos and their kin")
    .programs(|| vec![Program::new("coordinates.cpp")])
    .needs(&[Need::RocgdbWording, Need::Unoptimized]);

const VARIABLES: [&str; 5] = [
    "print $_dispatch_pos",
    "print $_thread_workgroup_pos",
    "print $_lane_workgroup_pos",
    "print $_lane",
    "print $_lane_count",
];

fn run(cx: &Cx) -> Result<()> {
    let (mut gdb, size) = (cx.debug()?, cx.wave_size());
    cx.check_eq("$_lane is 0 with no process", gdb.print_int("$_lane")?, 0);
    cx.check_eq(
        "$_dispatch_pos is empty with no process",
        gdb.print("$_dispatch_pos")?.string()?,
        "",
    );

    // Work-item [5,3,2] of work-group (2,1,1).
    let item = 93;
    let (wave, lane) = (item / size, item % size);
    let stop = gdb.run_to_if(
        marker("all is noted"),
        &format!("flat_group == 11 && flat_item == {item}"),
    )?;
    cx.check_eq("one lane meets the condition", stop.lanes, [lane]);
    let position = format!("(2,1,1)/{wave}");
    let expected = [
        ("$_dispatch_pos", &*position),
        ("$_wave_id", &position),
        ("$_thread_workgroup_pos", &wave.to_string()),
        ("$_lane_workgroup_pos", "[5,3,2]"),
    ];
    for (variable, text) in expected {
        cx.check_eq(variable, gdb.print(variable)?.string()?, text);
    }
    cx.check_eq("$_lane", gdb.print_int("$_lane")?, lane.into());
    cx.check_eq("$_lane_count", gdb.print_int("$_lane_count")?, 32);
    cx.snapshot_by_wave_size("variables", &gdb.transcript(&VARIABLES)?);

    gdb.select_lane(lane - 6)?;
    cx.check_eq(
        "$_lane_workgroup_pos follows the lane",
        gdb.print("$_lane_workgroup_pos")?.string()?,
        "[7,2,2]",
    );
    gdb.command("thread 1")?;
    cx.check_eq(
        "$_wave_id is void on the host",
        gdb.print("$_wave_id")?.text(),
        "void",
    );
    gdb.continue_to_exit()
}
