//! A kernel of several work-groups, much like the first one that a HIP programmer debugs.
//!
//! Its kernel has 512 words to do, where that of ROCgdb's test has a million.

use gdbcases::{Case, Cx, Need, Program, Result, Rows, Table, gpu_function, gpu_marker};

use super::common::check_agent_is_starred;

pub const CASE: Case = Case::new("bit-extract", run)
    .summary("Waves hit a kernel's breakpoint in turn; one lane's result is read and changed");

pub const KERNEL: &str = "extract_bit_fields";

pub fn program() -> Program {
    Program::new("bit-extract.cpp")
}

fn run(cx: &Cx) -> Result<()> {
    cx.variant("waves in turn", || waves_in_turn(cx));
    cx.variant("by its bare name", || by_its_bare_name(cx));
    cx.variant("one word", || one_word(cx));
    Ok(())
}

fn waves_in_turn(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    let point = gdb.break_at(gpu_function(KERNEL))?;
    let first = gdb.resume("continue")?;
    cx.check_hit("a wave stops", &first, point, KERNEL);
    cx.check_lanes("all its lanes hit", &first, 0..cx.wave_size());
    check_agent_is_starred(cx, &mut gdb, "its agent is starred")?;

    let mut selected = first.named_thread()?;
    if cx.supports(Need::WaveThreads, "the next wave stops") {
        let second = gdb.resume("continue")?;
        cx.check_hit("the next wave stops", &second, point, KERNEL);
        cx.check("it is another wave", second.thread != first.thread);
        selected = second.named_thread()?;
    }
    let threads = gdb.threads()?;
    cx.check_eq("the last to stop is starred", threads.starred(), [selected]);
    let hosts = threads.such_that(|thread| !thread.is_wave());
    cx.check("the host is listed too", !hosts.is_empty());
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}

/// As a user types it: before the program runs, with no file and no `-qualified`.
fn by_its_bare_name(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let point = gdb.break_at(KERNEL)?;
    cx.check_pending("the breakpoint is pending", point);

    let mut stop = gdb.resume("run")?;
    // A bare name also matches a function of that name in a namespace of a host library.
    while stop.function().contains(&format!("::{KERNEL}")) {
        stop = gdb.resume("continue")?;
    }
    cx.check_hit("it is hit in the kernel", &stop, point, KERNEL);
    gdb.check_on_wave("a wave hit it")?;
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}

/// Word 421 is the second one of work-item 37 in work-group 1.
fn one_word(cx: &Cx) -> Result<()> {
    cx.require(Need::DeviceVariables)?;
    let mut gdb = cx.debug()?;
    let stop = gdb.run_to_if(gpu_marker("the field is known"), "index == 421")?;
    cx.check_lanes("one lane has the word", &stop, [37 % cx.wave_size()]);
    cx.check_eq("its work-group", gdb.selected_group()?, [1, 0, 0]);
    gdb.check_int("the field is bits 8 to 15", "field", 0xa5)?;
    let dialogue = gdb.dialogue(|gdb| {
        gdb.transcript(&["frame"])?;
        gdb.check_int("the word is read", "/x word", 0xb_a505)?;
        gdb.transcript(&["print/x field"])
    })?;
    cx.snapshot("one word", &dialogue);

    gdb.print("field = 0")?;
    let end = gdb.resume("continue")?;
    cx.check_exit("a changed field fails the program", &end, 1);
    gdb.check_output("no other field is wrong", r"^wrong fields: 1\s*$")
}
