//! Lanes that skipped a branch are inactive, and each lane has its own locals.

use gdbcases::{Case, Cx, LaneFilter, Result, marker};

pub const CASE: Case = Case::new("odd-lanes", run).summary("Only odd lanes take a branch");

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    let stop = gdb.run_to(marker("odd lanes only"))?;
    cx.check_eq("the odd lanes hit it", stop.lanes, [1, 3]);

    gdb.lanes(LaneFilter::Used)?;
    cx.snapshot("lane table", &gdb.last_transcript());
    gdb.select_lane(3)?;
    cx.check_eq("lane 3 has its own value", gdb.print_int("value")?, 30);
    gdb.continue_to_exit()
}
