//! Reads and writes of every small size at every offset. A lane's private memory is stored in
//! rows of four bytes, so these cross its seams.

use gdbcases::{Case, Cx, Debugger, Need, Result, gpu_marker};

pub const CASE: Case = Case::new("unaligned-memory-access", run)
    .summary("1 to 8 bytes at every offset, in local, global and shared memory")
    .needs(&[Need::DeviceVariables]);

const BYTES: u8 = 10;
/// The kernel fills each variable with bytes that count up from this.
const FIRST: u8 = 0x10;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("all are filled"))?;
    // `read_everywhere` checks these values too.
    gdb.snapshot(
        "across the seams",
        [
            "print/x in_local.at[3]@6",
            "print/x in_global.at[3]@6",
            "print/x in_shared.at[3]@6",
        ],
    )?;

    // The salt makes each variable end up different.
    let mut try_variable = |variable: &str, salt| {
        cx.prefixed(variable, || {
            read_everywhere(&mut gdb, variable)?;
            write_everywhere(&mut gdb, variable, salt)
        })
    };
    let local = try_variable("in_local", 0)?;
    let global = try_variable("in_global", 3)?;
    let shared = try_variable("in_shared", 5)?;

    gdb.continue_to_exit()?;
    let report = [local, global, shared]
        .map(as_the_program_prints)
        .join("\n");
    gdb.check_output("the kernel finds what was written", &report)
}

fn read_everywhere(gdb: &mut Debugger, variable: &str) -> Result<()> {
    for size in 1..=8 {
        for offset in 0..=BYTES - size {
            let name = format!("a read of {size} at {offset}");
            let piece = format!("/x {variable}.at[{offset}]@{size}");
            gdb.check_ints(name, &piece, FIRST + offset..FIRST + offset + size)?;
        }
    }
    Ok(())
}

/// Returns what the variable should hold afterwards.
fn write_everywhere(gdb: &mut Debugger, variable: &str, salt: u8) -> Result<Vec<u8>> {
    let mut bytes = Vec::from_iter(FIRST..FIRST + BYTES);
    for size in 1..=8 {
        for offset in 0..=BYTES - size {
            let first = size * 24 + offset * 3 + salt;
            let fresh = Vec::from_iter(first..first + size);
            gdb.print(&format!(
                "/x {variable}.at[{offset}]@{size} = {}",
                as_an_array(&fresh)
            ))?;

            bytes[offset.into()..][..size.into()].copy_from_slice(&fresh);
            let name = format!("a write of {size} at {offset} changes nothing else");
            gdb.check_ints(name, &format!("/x {variable}.at"), bytes.clone())?;
        }
    }
    Ok(bytes)
}

/// Such as `{(unsigned char) 24, (unsigned char) 25}`.
fn as_an_array(bytes: &[u8]) -> String {
    let elements = Vec::from_iter(bytes.iter().map(|byte| format!("(unsigned char) {byte}")));
    format!("{{{}}}", elements.join(", "))
}

/// Such as `18 19 1a`.
fn as_the_program_prints(bytes: Vec<u8>) -> String {
    Vec::from_iter(bytes.iter().map(|byte| format!("{byte:02x}"))).join(" ")
}
