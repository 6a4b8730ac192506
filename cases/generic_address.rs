//! One lane's private memory is read and written through its generic address.
//!
//! The other lanes, which must not change, are the control.
//!
//! It leaves out optimised builds, in which only ROCgdb could make these checks.

use gdbcases::{Case, Cx, Debugger, Need, Result, gpu_marker};

pub const CASE: Case = Case::new("generic-address", run)
    .summary("Reads and writes a lane's locals through generic addresses, one unaligned")
    .needs(&[Need::GpuCode, Need::Lanes, Need::DeviceVariables]);

const LANE: u32 = 11;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("pointers are set"))?;
    gdb.select_lane(LANE)?;
    cx.prefixed("a number", || a_number(cx, &mut gdb))?;

    gdb.run_to(gpu_marker("next, the word"))?;
    cx.given(Need::WaveThreads).check_eq(
        "the lane stays selected",
        gdb.selected_lane()?.index,
        LANE,
    );
    gdb.select_lane(LANE)?;
    cx.prefixed("a word across two", || a_word_across_two(cx, &mut gdb))?;
    let changed = gdb.transcript(&["print number", "print/x bytes"])?;
    cx.snapshot_once_recorded("changed", &changed);

    gdb.continue_to_exit()?;
    let changes = gdb.program_output()?.matches("was changed").count();
    cx.check_eq("the program sees one lane change", changes, 1);
    gdb.check_output(
        "it is that lane",
        r"^lane 11 was changed: 4242, 0xb4b3b2b1\s*$",
    )
}

fn a_number(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.given(Need::AddressSpaces)
        .check("it is private", "print &number", "private_lane#0x")?;
    let number = pointee(cx, gdb, "int", "to_number")?;
    gdb.check_int("it is read", &number, 111)?;
    examine(cx, gdb, "to_number", 111)?;
    gdb.quietly(&format!("set var {number} = 4242"))?;
    gdb.check_int("the variable changes", "number", 4242)
}

/// Private memory is interleaved by words, so these four bytes do not lie together.
fn a_word_across_two(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let before = [0xa0, 0xa1, 0xa2, 0xa3, 0xa4, 0xa5];
    gdb.check_ints("the bytes", "/x bytes", before)?;
    gdb.given(Need::AddressSpaces).check_int(
        "it is read by its private address",
        "{unsigned int} (bytes + 1)",
        0xa4a3_a2a1_u32,
    )?;
    let word = pointee(cx, gdb, "unsigned int", "to_word")?;
    gdb.check_int("it is read", &word, 0xa4a3_a2a1_u32)?;
    examine(cx, gdb, "to_word", 0xa4a3_a2a1)?;
    gdb.quietly(&format!("set var {word} = 0xb4b3b2b1"))?;
    let after = [0xa0, 0xb1, 0xb2, 0xb3, 0xb4, 0xa5];
    gdb.check_ints("four bytes change", "/x bytes", after)
}

/// ROCgdb may take a pointer's address for a global one, so it is told the space.
fn address(cx: &Cx, gdb: &mut Debugger, pointer: &str) -> Result<String> {
    if cx.has(Need::AddressSpaces) {
        Ok(format!("generic#{:#x}", gdb.print_int(pointer)?))
    } else {
        Ok(pointer.into())
    }
}

/// An expression for what `pointer` points at.
fn pointee(cx: &Cx, gdb: &mut Debugger, kind: &str, pointer: &str) -> Result<String> {
    if cx.has(Need::AddressSpaces) {
        Ok(format!("{{{kind}}} {}", address(cx, gdb, pointer)?))
    } else {
        Ok(format!("*{pointer}"))
    }
}

fn examine(cx: &Cx, gdb: &mut Debugger, pointer: &str, word: u32) -> Result<()> {
    let command = format!("x/wu {}", address(cx, gdb, pointer)?);
    gdb.check(
        "x reads it too",
        &command,
        &format!(r"0x[0-9a-f]+:\s+{word}$"),
    )?;
    Ok(())
}
