//! A kernel of several work-groups, much like the first one that a HIP programmer debugs.
//!
//! Its kernel has 512 words to do, not a million.

use gdbcases::{
    Case, Cx, Exit, Need, Program, Required, Result, StopReason, Table, gpu_function, gpu_marker,
};

pub const CASE: Case = Case::new("bit-extract", run)
    .summary("Waves hit a kernel's breakpoint in turn; one lane's result is read and changed");

/// No library has a function of this name.
pub const KERNEL: &str = "extract_bit_fields";

pub fn program() -> Program {
    Program::new("bit-extract.cpp")
}

fn run(cx: &Cx) -> Result<()> {
    cx.variant("waves in turn", || waves_in_turn(cx));
    cx.variant("one word", || one_word(cx));
    Ok(())
}

fn waves_in_turn(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    let point = gdb.break_at(gpu_function(KERNEL))?.number;
    let first = gdb.resume("continue")?;
    cx.check_hit("a wave stops", &first, point, KERNEL);
    cx.check_lanes("all its lanes hit", &first, 0..cx.wave_size());
    let name = "its agent is starred";
    if cx.supports(Need::Lanes, name) {
        let agent = gdb.selected_wave()?.agent.required("the wave's agent")?;
        cx.check_eq(name, gdb.agents()?.starred(), [agent]);
    }

    let mut selected = first.named_thread()?;
    if cx.supports(Need::WaveThreads, "the next wave stops") {
        let second = gdb.resume("continue")?;
        cx.check_hit("the next wave stops", &second, point, KERNEL);
        cx.check("it is another wave", second.thread != first.thread);
        selected = second.named_thread()?;
    }
    let threads = gdb.threads()?;
    cx.check_eq("the last to stop is starred", threads.starred(), [selected]);
    let has_host = threads.iter().any(|thread| thread.wave.is_none());
    cx.check("the host is listed too", has_host);
    gdb.delete_breakpoints()?;
    gdb.continue_to_exit()
}

/// Word 421 is the second one of work-item 37 in work-group 1.
fn one_word(cx: &Cx) -> Result<()> {
    cx.require(Need::Lanes)?;
    cx.require(Need::Unoptimized)?;
    let mut gdb = cx.debug()?;
    let stop = gdb.run_to_if(gpu_marker("the field is known"), "index == 421")?;
    cx.check_lanes("one lane has the word", &stop, [37 % cx.wave_size()]);
    cx.check_eq("its work-group", gdb.selected_group()?, [1, 0, 0]);
    gdb.check_int("the field is bits 8 to 15", "field", 0xa5)?;
    let mut dialogue = gdb.transcript(&["frame"])?;
    gdb.check_int("the word is read", "/x word", 0xb_a505)?;
    dialogue += &gdb.last_transcript();
    dialogue += &gdb.transcript(&["print/x field"])?;
    cx.snapshot("one word", &dialogue);

    gdb.print("field = 0")?;
    let end = gdb.resume("continue")?;
    let failed = StopReason::Exited(Exit::Code(1));
    cx.check_eq("a changed field fails the program", end.reason, failed);
    cx.check_match(
        "no other field is wrong",
        &gdb.program_output()?,
        r"^wrong fields: 1\s*$",
    );
    Ok(())
}
