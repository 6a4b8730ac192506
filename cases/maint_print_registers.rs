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
    let header = r"^ *Name +Nr +Rel +Offset +Size +Type *$";
    cx.check_match("the table has a header", &table, header);
    cx.check_eq(
        "the table has one header",
        table.matches(" Offset ").count(),
        1,
    );

    // Registers have no names until a wave is selected. A vector one has 4 bytes for 64 lanes.
    let vector = r"^ *\S+ +\d+ +\d+ +\d+ +256 .*\n";
    cx.check_match(
        "the vector registers are listed",
        &table,
        &format!("({vector}){{256}}"),
    );
    Ok(())
}
