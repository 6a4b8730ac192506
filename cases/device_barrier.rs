//! Waves that wait in `__syncthreads` can be stopped there, and go on correctly.

use std::time::Duration;

use gdbcases::{Case, Cx, Need, Result, StopReason, marker};

pub const CASE: Case = Case::new("device-barrier", run)
    .summary("One wave is stopped while the others wait in a barrier")
    .needs(&[Need::Unoptimized]);

const ITEMS: u32 = 256;

fn run(cx: &Cx) -> Result<()> {
    cx.variant("non-stop=off", || {
        let mut gdb = cx.debug()?;
        gdb.run_to(marker("the first wave is late"))?;
        cx.check_eq(
            "every wave is alive",
            gdb.waves()?.len() as u32,
            ITEMS / cx.wave_size(),
        );
        cx.check_eq(
            "none has passed the barrier",
            gdb.print(&format!("*results@{ITEMS}"))?.ints()?,
            vec![0; ITEMS as usize],
        );
        // The program verifies that all waited for the first wave's value.
        gdb.continue_to_exit()
    });
    cx.variant("non-stop=on", || {
        cx.require(Need::NonStop).and_then(|()| waiting_waves(cx))
    });
    Ok(())
}

fn waiting_waves(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch(&cx.executable()?).non_stop(true).debug()?;
    gdb.run_to(marker("the first wave is late"))?;
    let beyond = gdb.break_at(marker("past the barrier"))?;
    cx.check_eq(
        "no wave passes the barrier",
        gdb.stop_within(Duration::from_millis(300))?,
        None,
    );

    let barrier = gdb.line_of("the barrier").ok();
    for (wave, index) in gdb.waves()?.iter().zip(0..).skip(1) {
        gdb.select_thread(wave.id)?;
        cx.check_eq(
            format!("wave {index} can be interrupted"),
            gdb.interrupt()?.reason,
            StopReason::Stopped,
        );
        let frames = gdb.backtrace()?;
        let outermost: Vec<_> = frames
            .iter()
            .rev()
            .take(2)
            .map(|frame| frame.function.as_str())
            .collect();
        let place = (outermost, frames.last().and_then(|frame| frame.line));
        cx.check_eq(
            format!("wave {index} is in the barrier"),
            place,
            (vec!["meet", "__syncthreads"], barrier),
        );
    }
    gdb.quietly(&format!("delete {}", beyond.number))?;
    gdb.continue_to_exit()
}
