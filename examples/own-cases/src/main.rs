//! A crate with cases of its own. It has the whole command line of `rocgdb-tests`.

#[path = "../cases/mod.rs"]
mod cases;

fn main() -> std::process::ExitCode {
    gdbcases::Runner::new(cases::ALL).main()
}
