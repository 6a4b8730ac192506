//! Reads and writes of every small size at every offset. A lane's private memory is stored in
//! rows of four bytes, so these cross its seams.
//!
//! It leaves out optimised builds, in which only ROCgdb could make these checks.

use gdbcases::{Case, Cx, Debugger, Need, Result, gpu_marker};

pub const CASE: Case = Case::new("unaligned-memory-access", run)
    .summary("1 to 8 bytes at every offset, in local, global and shared memory")
    .needs(&[Need::DeviceVariables]);

/// What the kernel fills each variable with.
const FILLED: [u8; 10] = [0x10, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19];
/// A write takes the first so many of these. Half of them would be negative as a `char`.
const WRITTEN: [u8; 8] = [0xa1, b'b', 0xff, b'd', 0x80, b'f', 0xc7, b'h'];
/// Those writes as gdb takes them, from 1 byte to 8.
const ARRAYS: [&str; 8] = [
    r"{'\xa1'}",
    r"{'\xa1', 'b'}",
    r"{'\xa1', 'b', '\xff'}",
    r"{'\xa1', 'b', '\xff', 'd'}",
    r"{'\xa1', 'b', '\xff', 'd', '\x80'}",
    r"{'\xa1', 'b', '\xff', 'd', '\x80', 'f'}",
    r"{'\xa1', 'b', '\xff', 'd', '\x80', 'f', '\xc7'}",
    r"{'\xa1', 'b', '\xff', 'd', '\x80', 'f', '\xc7', 'h'}",
];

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

    for variable in ["in_local", "in_global", "in_shared"] {
        cx.prefixed(variable, || {
            read_everywhere(&mut gdb, variable)?;
            write_everywhere(&mut gdb, variable)
        })?;
    }

    gdb.quietly("set var in_local.at[1]@8 = {'a', 'b', 'c', 'd', 'e', 'f', 'g', 'h'}")?;
    gdb.quietly("set var in_global.at[2]@7 = {'a', 'b', 'c', 'd', 'e', 'f', 'g'}")?;
    gdb.quietly("set var in_shared.at[3]@6 = {'a', 'b', 'c', 'd', 'e', 'f'}")?;
    gdb.continue_to_exit()?;
    gdb.check_output(
        "the kernel finds the write to in_local",
        "^10 61 62 63 64 65 66 67 68 19$",
    )?;
    gdb.check_output(
        "the kernel finds the write to in_global",
        "^10 11 61 62 63 64 65 66 67 19$",
    )?;
    gdb.check_output(
        "the kernel finds the write to in_shared",
        "^10 11 12 61 62 63 64 65 66 19$",
    )
}

fn read_everywhere(gdb: &mut Debugger, variable: &str) -> Result<()> {
    for size in 1..=8 {
        for offset in 0..=FILLED.len() - size {
            gdb.check_ints(
                format!("a read of {size} at {offset}"),
                &format!("/x {variable}.at[{offset}]@{size}"),
                FILLED[offset..offset + size].to_vec(),
            )?;
        }
    }
    Ok(())
}

/// Each write is undone before the next.
fn write_everywhere(gdb: &mut Debugger, variable: &str) -> Result<()> {
    gdb.quietly(&format!("set $filled = {variable}"))?;
    for size in 1..=8 {
        let bytes = ARRAYS[size - 1];
        for offset in 0..=FILLED.len() - size {
            gdb.quietly(&format!("set var {variable}.at[{offset}]@{size} = {bytes}"))?;
            let mut expected = FILLED;
            expected[offset..offset + size].copy_from_slice(&WRITTEN[..size]);
            gdb.check_ints(
                format!("a write of {size} at {offset} changes nothing else"),
                &format!("/x {variable}.at"),
                expected,
            )?;
            gdb.quietly(&format!("set var {variable} = $filled"))?;
        }
    }
    Ok(())
}
