//! The host, every device and the debugger can each write one byte of shared virtual memory
//! without touching its neighbours.

use std::collections::BTreeSet;

use gdbcases::{Case, Cx, Debugger, Exit, Gpus, Need, Result, StopReason, marker};

pub const CASE: Case = Case::new("svm-byte-granularity", run)
    .summary("The host and every device own the bytes of one buffer in turn")
    .gpus(Gpus::UpTo(64))
    .needs(&[Need::Python]);

const BYTES: usize = 2048;
const DAMAGED: usize = 1001;

fn run(cx: &Cx) -> Result<()> {
    cx.variant("undisturbed", || {
        let mut gdb = cx.debug()?;
        visit_each_device(cx, &mut gdb)?;
        gdb.run_to(marker("all have written"))?;
        cx.check_eq(
            "each byte holds its owner's id",
            buffer(&mut gdb)?,
            pattern(cx),
        );
        check_errors(cx, &mut gdb, 0)?;
        gdb.continue_to_exit()
    });
    cx.variant("one byte written", || {
        let mut gdb = cx.debug()?;
        gdb.run_to(marker("all have written"))?;
        gdb.print(&format!("buffer[{DAMAGED}] = 100"))?;
        let mut expected = pattern(cx);
        expected[DAMAGED] = 100;
        cx.check_eq("its neighbours stay whole", buffer(&mut gdb)?, expected);
        // Each owner starts exactly one of the sums that take in this byte.
        check_errors(cx, &mut gdb, 1)?;
        cx.check_eq(
            "the program fails",
            gdb.resume("continue")?.reason,
            StopReason::Exited(Exit::Code(1)),
        );
        Ok(())
    });
    Ok(())
}

fn pattern(cx: &Cx) -> Vec<i128> {
    (1..=cx.gpu_count() as i128 + 1)
        .cycle()
        .take(BYTES)
        .collect()
}

fn buffer(gdb: &mut Debugger) -> Result<Vec<i128>> {
    gdb.quietly("set print elements unlimited")?;
    gdb.print(&format!("/d *buffer@{BYTES}"))?.ints()
}

fn visit_each_device(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.run_to("main")?;
    gdb.break_if(marker("a device writes"), &gdb.wave_condition([0, 0, 0], 0))?;
    let (mut owners, mut agents) = (BTreeSet::new(), BTreeSet::new());
    for visit in 1..=cx.gpu_count() {
        let stop = gdb.resume("continue")?;
        cx.check_eq(
            format!("stop {visit} is in a group of one work-item"),
            (stop.function(), &stop.lanes[..]),
            ("write_bytes", &[0][..]),
        );
        owners.insert(gdb.print_int("owner")?);
        let own_agent = gdb.focus()?.lane.and_then(|lane| lane.wave.agent);
        let starred: Vec<_> = gdb
            .agents()?
            .iter()
            .filter(|agent| agent.current)
            .map(|agent| Some(agent.id))
            .collect();
        cx.check_eq(
            format!("stop {visit} stars its own agent"),
            starred,
            [own_agent],
        );
        agents.insert(own_agent);
    }
    cx.check_eq(
        "every device's kernel stops",
        owners,
        (0..cx.gpu_count() as i128).collect::<BTreeSet<_>>(),
    );
    cx.check_eq(
        "each runs on an agent of its own",
        agents.len(),
        cx.gpu_count(),
    );
    gdb.delete_breakpoints()
}

fn check_errors(cx: &Cx, gdb: &mut Debugger, each: i128) -> Result<()> {
    gdb.run_to(marker("all have counted"))?;
    cx.check_eq(
        "the host's count of errors",
        gdb.print_int("errors[host]")?,
        each,
    );
    let name = "the devices' counts of errors";
    cx.needing(Need::HostNativeAtomics, name, || {
        cx.check_eq(
            name,
            gdb.print("*errors@devices")?.ints()?,
            vec![each; cx.gpu_count()],
        );
        Ok(())
    })
}
