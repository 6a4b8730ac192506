//! A watchpoint on one GPU's memory sees a kernel on the next GPU write it, and the waves of both
//! can then be inspected.
//!
//! Unlike ROCgdb's test, it needs every GPU to reach the others. `sim`'s devices
//! share one address space, so there a read from the wrong GPU would go unnoticed.

use gdbcases::{Case, Cx, Debugger, Need, Required, Result, gpu_marker, marker};

use super::multi_gpu::{EVERY_GPU, check_device, device_after, first_value, live_waves};

pub const CASE: Case = Case::new("multi-gpu-peer", run)
    .summary("A watchpoint on one GPU's memory sees a kernel on another write it")
    .gpus(EVERY_GPU)
    .needs(&[Need::PeerAccess, Need::DeviceWatchpoints]);

/// From a wave, gdb finds a host global only with its file's name.
const WORD: &str = "*'multi-gpu-peer.cpp'::word";

#[derive(Clone, Copy, PartialEq)]
enum Watched {
    FromHost,
    FromKernel,
}

fn run(cx: &Cx) -> Result<()> {
    cx.variant("set before the kernel", || each_gpu(cx, Watched::FromHost));
    cx.variant("set in the kernel", || each_gpu(cx, Watched::FromKernel));
    Ok(())
}

fn each_gpu(cx: &Cx, watched: Watched) -> Result<()> {
    let mut gdb = cx.debug()?;
    for owner in 0..cx.gpu_count() {
        let goes_on = cx.prefixed(format!("memory of device {owner}"), || {
            two_writes(cx, &mut gdb, owner, watched)
        })?;
        if !goes_on {
            return Ok(());
        }
    }
    gdb.continue_to_exit()
}

/// Where the first write is not seen, the program has run on, and the story is over.
fn two_writes(cx: &Cx, gdb: &mut Debugger, owner: usize, watched: Watched) -> Result<bool> {
    gdb.run_to(marker("before the kernel"))?;
    if watched == Watched::FromKernel {
        gdb.run_to(gpu_marker("the first write"))?;
    }
    let value = first_value(owner);
    let point = gdb.watch(&format!("-location {WORD}"))?;
    let stop = gdb.resume("continue")?;
    if !cx.check_change(&stop, point, value, value + 10) {
        return Ok(false);
    }

    let writer = stop.named_thread()?;
    check_device(cx, gdb, "the writer", device_after(cx, owner))?;
    gdb.check_int("the writer reads the word", WORD, value + 10)?;
    inspect_owner(cx, gdb, owner)?;
    gdb.select_thread(writer)?;
    cx.check_eq(
        "the writer's kernel",
        gdb.outermost_function()?,
        "write_twice",
    );

    let stop = gdb.resume("continue")?;
    cx.check_change(&stop, point, value + 10, value + 30);
    if owner == 0 && watched == Watched::FromKernel {
        let afterwards = gdb.dialogue(|gdb| {
            gdb.transcript(&["info watchpoints"])?;
            gdb.check_int("the second write is read", WORD, value + 30)
        })?;
        cx.snapshot("two writes", &(stop.without_place() + &afterwards));
    }
    gdb.delete_breakpoints()?;
    Ok(true)
}

fn inspect_owner(cx: &Cx, gdb: &mut Debugger, owner: usize) -> Result<()> {
    let writers_agent = gdb.selected_agent()?;
    let wave = live_waves(gdb)?.pop().required("the owner's wave")?;
    gdb.select_thread(wave)?;
    cx.check(
        "the owner is another GPU",
        gdb.selected_agent()? != writers_agent,
    );
    check_device(cx, gdb, "the owner's wave", owner)?;
    gdb.check_int("it reads the word", WORD, first_value(owner) + 10)?;
    cx.check_eq("its kernel", gdb.outermost_function()?, "stay_alive");
    let pc = gdb.print_int("/x $pc")?;
    gdb.check(
        "its instruction",
        "x/i $pc",
        &format!(r"^=> {pc:#x} <.+>:\s+\w"),
    )?;
    gdb.check(
        "its registers",
        "info registers pc",
        &format!(r"^pc +{pc:#x} "),
    )?;
    Ok(())
}
