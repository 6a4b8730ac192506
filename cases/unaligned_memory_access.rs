//! Reads and writes of every small size at every offset. A lane's private memory is stored in
//! rows of four bytes, so these cross its seams.

use gdbcases::{Case, Cx, Debugger, Need, Result, marker};

pub const CASE: Case = Case::new("unaligned-memory-access", run)
    .summary("1 to 8 bytes at every offset, in local, global and shared memory")
    .needs(&[Need::Unoptimized]);

const BYTES: usize = 10;

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("all are filled"))?;
    let mut report = String::new();
    for (variable, salt) in [("in_local", 0), ("in_global", 3), ("in_shared", 5)] {
        let bytes = cx.prefixed(variable, || exercise(cx, &mut gdb, variable, salt))?;
        report += &(bytes
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect::<Vec<_>>()
            .join(" ")
            + "\n");
    }
    gdb.continue_to_exit()?;
    cx.check_match(
        "the kernel finds what was written",
        &gdb.program_output()?,
        &report,
    );
    Ok(())
}

/// Returns what the variable should hold afterwards.
fn exercise(cx: &Cx, gdb: &mut Debugger, variable: &str, salt: usize) -> Result<Vec<i128>> {
    let mut model: Vec<i128> = (0x10..).take(BYTES).collect();
    let piece = |size: usize, offset: usize| format!("/x {variable}.at[{offset}]@{size}");
    for size in 1..=8 {
        let read = (0..=BYTES - size).map(|offset| gdb.print(&piece(size, offset))?.ints());
        cx.check_eq(
            format!("reads of {size}"),
            read.collect::<Result<Vec<_>>>()?,
            model.windows(size).collect::<Vec<_>>(),
        );
    }
    for size in 1..=8 {
        let (mut found, mut expected) = (Vec::new(), Vec::new());
        for offset in 0..=BYTES - size {
            let fresh: Vec<i128> = (0..size)
                .map(|at| (size * 24 + offset * 3 + at + salt) as i128)
                .collect();
            let list = fresh
                .iter()
                .map(|byte| format!("(unsigned char) {byte}"))
                .collect::<Vec<_>>()
                .join(", ");
            gdb.print(&format!("{} = {{{list}}}", piece(size, offset)))?;
            model[offset..offset + size].copy_from_slice(&fresh);
            found.push(gdb.print(&format!("/x {variable}.at"))?.ints()?);
            expected.push(model.clone());
        }
        cx.check_eq(
            format!("writes of {size} change nothing else"),
            found,
            expected,
        );
    }
    Ok(model)
}
