//! The register table of an AMD architecture, with no process.

use gdbcases::{Case, Cx, Gpus, Need, Result};

pub const CASE: Case = Case::new("maint-print-registers", run)
    .summary("The registers of gfx90a are listed with no process")
    .programs(Vec::new)
    .needs(&[Need::AmdgpuSettings])
    .gpus(Gpus::None);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch_bare().debug()?;
    gdb.snapshot("architecture", ["set architecture amdgcn:gfx90a"])?;

    // The table's numbers and types change with amd-dbgapi, so it is no snapshot.
    let table = gdb.command("maintenance print registers")?;
    let titles = ["Name", "Nr", "Rel", "Offset", "Size", "Type"];
    let is_header = |row: &&str| row.split_whitespace().eq(titles);
    cx.check_eq(
        "the table has one header",
        table.lines().filter(is_header).count(),
        1,
    );

    // Registers have no names until a wave is selected. A vector one has 4 bytes for 64 lanes.
    let is_vector = |row: &&str| row.split_whitespace().nth(4) == Some("256");
    let vectors = table.lines().filter(is_vector).count();
    cx.check_that("the vector registers are listed", vectors, |&count| {
        count >= 256
    });
    Ok(())
}
