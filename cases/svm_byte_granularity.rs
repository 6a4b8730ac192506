//! The host, every device and the debugger can each write one byte of shared virtual memory
//! without touching its neighbours.
//!
//! ROCgdb has no test of this name.

use gdbcases::{Case, Cx, Debugger, Gpus, Need, Result, gpu_marker, marker};

use super::common::{check_agent_is_starred, distinct};

pub const CASE: Case = Case::new("svm-byte-granularity", run)
    .summary("The host and every device own the bytes of one buffer in turn")
    .gpus(Gpus::UpTo(64));

const BYTES: usize = 2048;
const DAMAGED: usize = 1001;

fn run(cx: &Cx) -> Result<()> {
    cx.variant("undisturbed", || undisturbed(cx));
    cx.variant("one byte written", || one_byte_written(cx));
    Ok(())
}

fn undisturbed(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    visit_each_device(cx, &mut gdb)?;
    gdb.run_to(marker("all have written"))?;
    let bytes = read_buffer(&mut gdb)?;
    cx.check_eq("each byte holds its owner's id", bytes, owner_ids(cx));
    check_errors(cx, &mut gdb, 0)?;
    gdb.continue_to_exit()
}

fn one_byte_written(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("all have written"))?;
    // Past the first two bytes, the ids depend on how many devices there are.
    let dialogue = gdb.dialogue(|gdb| {
        gdb.check_int(
            "a byte is written",
            &format!("/d buffer[{DAMAGED}] = 100"),
            100,
        )?;
        gdb.check_int("it is read back", &format!("/d buffer[{DAMAGED}]"), 100)?;
        gdb.check_ints("the first bytes stay", "/d *buffer@2", [1, 2])
    })?;
    cx.snapshot("one byte", &dialogue);
    let mut expected = owner_ids(cx);
    expected[DAMAGED] = 100;
    let bytes = read_buffer(&mut gdb)?;
    cx.check_eq("its neighbours stay whole", bytes, expected);
    // Each owner starts exactly one of the sums that take in this byte.
    check_errors(cx, &mut gdb, 1)?;
    cx.check_exit("the program fails", &gdb.resume("continue")?, 1);
    Ok(())
}

fn visit_each_device(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.run_to("main")?;
    gdb.break_at(gpu_marker("a device begins"))?;
    let mut agents = Vec::new();
    let mut owners = Vec::new();
    for visit in 1..=cx.gpu_count() {
        let stop = gdb.resume("continue")?;
        cx.check_stop(
            format!("stop {visit} is in the kernel"),
            &stop,
            "write_bytes",
        );
        cx.check_lanes(
            format!("stop {visit} is in a group of one work-item"),
            &stop,
            [0],
        );

        agents.push(gdb.selected_agent()?);
        check_agent_is_starred(cx, gdb, &format!("stop {visit} stars its own agent"))?;
        if cx.has(Need::DeviceGlobals) {
            owners.push(gdb.print_int("owner")?);
        }
    }
    if cx.supports(Need::DeviceGlobals, "the kernels' arguments") {
        let every_owner = 0..cx.gpu_count() as i128;
        cx.check_unordered("every device's kernel stops", owners, every_owner);
    }
    cx.check_eq(
        "each runs on an agent of its own",
        distinct(agents).len(),
        cx.gpu_count(),
    );
    gdb.delete_breakpoints()
}

fn check_errors(cx: &Cx, gdb: &mut Debugger, each: i128) -> Result<()> {
    gdb.run_to(marker("all have counted"))?;
    gdb.check_int("the host's count of errors", "errors[host]", each)?;
    cx.given(Need::HostNativeAtomics).check_eq(
        "the devices' counts of errors",
        gdb.print("*errors@devices")?.ints()?,
        vec![each; cx.gpu_count()],
    );
    Ok(())
}

/// What the buffer should hold: 1 for the first device, and so on up to the host, over and over.
fn owner_ids(cx: &Cx) -> Vec<i128> {
    let owners = cx.gpu_count() + 1;
    (0..BYTES).map(|byte| (byte % owners + 1) as i128).collect()
}

fn read_buffer(gdb: &mut Debugger) -> Result<Vec<i128>> {
    gdb.quietly("set print elements unlimited")?;
    gdb.print(&format!("/d *buffer@{BYTES}"))?.ints()
}
