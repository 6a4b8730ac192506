//! Reads and writes of every small size at every offset. A lane's private memory is stored in
//! rows of four bytes, so these cross its seams.

use gdbcases::{Case, Cx, Debugger, Need, Result, gpu_marker};

pub const CASE: Case = Case::new("unaligned-memory-access", run)
    .summary("1 to 8 bytes at every offset, in local, global and shared memory")
    .needs(&[Need::Lanes, Need::Unoptimized]);

const BYTES: usize = 10;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(gpu_marker("all are filled"))?;
    gdb.snapshot(
        "across the seams",
        [
            "print/x in_local.at[3]@6",
            "print/x in_global.at[3]@6",
            "print/x in_shared.at[3]@6",
        ],
    )?;

    // The salt makes each variable end up different.
    let mut report = String::new();
    for (variable, salt) in [("in_local", 0), ("in_global", 3), ("in_shared", 5)] {
        cx.prefixed(variable, || {
            reads(cx, &mut gdb, variable)?;
            let bytes = writes(cx, &mut gdb, variable, salt)?;
            report += &as_the_program_prints(bytes);
            Ok(())
        })?;
    }
    gdb.continue_to_exit()?;
    let output = gdb.program_output()?;
    cx.check_match("the kernel finds what was written", &output, &report);
    Ok(())
}

fn reads(cx: &Cx, gdb: &mut Debugger, variable: &str) -> Result<()> {
    for size in 1..=8 {
        let mut found = Vec::new();
        let mut expected = Vec::new();
        for offset in 0..=BYTES - size {
            let piece = format!("/x {variable}.at[{offset}]@{size}");
            found.push(gdb.print(&piece)?.ints()?);
            expected.push(counting_from(0x10 + offset, size));
        }
        cx.check_eq(format!("reads of {size}"), found, expected);
    }
    Ok(())
}

/// Returns what the variable should hold afterwards.
fn writes(cx: &Cx, gdb: &mut Debugger, variable: &str, salt: usize) -> Result<Vec<i128>> {
    let mut bytes = counting_from(0x10, BYTES);
    for size in 1..=8 {
        let mut found = Vec::new();
        let mut expected = Vec::new();
        for offset in 0..=BYTES - size {
            let fresh = counting_from(size * 24 + offset * 3 + salt, size);
            let mut literals = Vec::new();
            for at in 0..size {
                literals.push(format!("(unsigned char) {}", fresh[at]));
                bytes[offset + at] = fresh[at];
            }
            let list = literals.join(", ");
            gdb.print(&format!("/x {variable}.at[{offset}]@{size} = {{{list}}}"))?;
            found.push(gdb.print(&format!("/x {variable}.at"))?.ints()?);
            expected.push(bytes.clone());
        }
        cx.check_eq(
            format!("writes of {size} change nothing else"),
            found,
            expected,
        );
    }
    Ok(bytes)
}

fn counting_from(first: usize, count: usize) -> Vec<i128> {
    Vec::from_iter(first as i128..(first + count) as i128)
}

fn as_the_program_prints(bytes: Vec<i128>) -> String {
    let mut digits = Vec::new();
    for byte in bytes {
        digits.push(format!("{byte:02x}"));
    }
    digits.join(" ") + "\n"
}
