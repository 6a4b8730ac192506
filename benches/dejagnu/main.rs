//! `cargo bench`: this driver beside GDB's DejaGnu testsuite, on the same gdb and the same checks.
//! `cargo bench -- WORD` runs the rows whose names hold WORD.
//!
//! With `BENCH_CASES` set, this program is a `rocgdb-tests` that also has the cases of `probes.rs`.

mod bare_loop;
#[path = "../../cases/mod.rs"]
mod cases;
#[path = "../../tests/support/dejagnu.rs"]
mod dejagnu;
mod exp_rows;
mod gpu_files_row;
mod hang_row;
mod lease_row;
mod probes;
mod rows;
mod sides;

use std::process::ExitCode;

fn main() -> ExitCode {
    if let Ok(which) = std::env::var("BENCH_CASES") {
        let code = gdbcases::Runner::new(&probes::cases(&which)).main();
        // The runner, each supervisor and each case's process all end here.
        probes::note("driver-cpu", probes::own_cpu());
        probes::note("driver-mebibytes", probes::peak_mebibytes());
        return code;
    }
    let wanted = std::env::args()
        .skip(1)
        .find(|argument| !argument.starts_with('-'))
        .unwrap_or_default();
    let bench = sides::Bench::new();
    println!("Medians of interleaved runs, on {}", bench.machine());
    for (name, row) in rows::ALL.iter().filter(|(name, _)| name.contains(&wanted)) {
        println!("\n{name}");
        row(&bench);
    }
    ExitCode::SUCCESS
}
