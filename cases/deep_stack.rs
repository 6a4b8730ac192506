//! A deep stack of device frames unwinds to its kernel, and no further.

use gdbcases::{Case, Cx, Need, Result, marker};

pub const CASE: Case = Case::new("deep-stack", run)
    .summary("A backtrace of thirteen device frames")
    .needs(&[Need::Unoptimized]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to(marker("at the bottom"))?;
    let frames = gdb.backtrace()?;
    cx.snapshot("backtrace", &gdb.last_transcript());

    let levels = (0..=10).map(|level| format!("descend<{level}>"));
    let functions: Vec<String> = ["bottom".into()]
        .into_iter()
        .chain(levels)
        .chain(["dive".into()])
        .collect();
    cx.check_eq(
        "every frame is there",
        frames
            .iter()
            .map(|frame| frame.function.replace("(int)", ""))
            .collect::<Vec<_>>(),
        functions,
    );
    let totals: Vec<String> = (0..=10)
        .map(|level| (55 - level * (level + 1) / 2).to_string())
        .collect();
    let arguments: Vec<&str> = frames
        .iter()
        .skip(1)
        .take(11)
        .filter_map(|frame| frame.argument("total"))
        .collect();
    cx.check_eq("each has its own argument", arguments, totals);
    gdb.command("frame 9")?;
    cx.check_eq("an outer frame can be read", gdb.print_int("total")?, 19);
    gdb.continue_to_exit()
}
