//! What the cases on `spin.cpp` share.

use gdbcases::{Cx, Debugger, Result, Rows, Thread};

/// The program prints it once the kernel itself has said so.
pub const IS_SPINNING: &str = "the kernel is spinning";
pub const FLAGS_WHILE_SPINNING: &str = "{is_spinning = 1, may_end = 0}";

/// The program's one wave. Some GPUs do not know its work-group after an attach.
pub fn the_wave(gdb: &mut Debugger) -> Result<Thread> {
    gdb.waves()?.only("exactly one wave")
}

/// Lets the kernel end. It is done from the host, since upstream GDB cannot read a kernel's arguments.
pub fn release(gdb: &mut Debugger) -> Result<()> {
    gdb.select_main_thread()?;
    // After a wave's line was shown, gdb finds a host global only with its file's name.
    gdb.print("'spin.cpp'::flags_on_host->may_end = 1")?;
    Ok(())
}

/// Checks the kernel's argument while it spins, and returns that dialogue for a snapshot.
#[track_caller]
pub fn read_flags(cx: &Cx, gdb: &mut Debugger) -> Result<String> {
    let flags = gdb.print("*flags")?;
    cx.check_eq(
        "the kernel's argument is read",
        flags.text(),
        FLAGS_WHILE_SPINNING,
    );
    Ok(gdb.last_transcript())
}
