//! Every way to set, limit and remove a breakpoint in device code.

use gdbcases::{Case, Cx, Debugger, Location, Need, Result, marker};

use super::common::{self, EXITED, WAVES, check_hit, selected_group};

pub const CASE: Case = Case::new("devicecode-breakpoint", run)
    .summary("Breakpoints by function and line: temporary, conditional, disabled, cleared, deleted")
    .programs(common::many_waves)
    .needs(&[Need::Unoptimized]);

type Story = fn(&Cx, &mut Debugger) -> Result<()>;

fn run(cx: &Cx) -> Result<()> {
    let stories: [(&str, Story); 7] = [
        ("by function", by_function),
        ("temporary", temporary),
        ("by line", by_line),
        ("for one wave", for_one_wave),
        ("for one thread", for_one_thread),
        ("disabled", disabled),
        ("removed", removed),
    ];
    for (name, story) in stories {
        cx.variant(name, || story(cx, &mut cx.debug()?));
    }
    Ok(())
}

fn by_function(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.run_to("main")?;
    let point = gdb.break_at("compute")?;
    let stop = gdb.resume("continue")?;
    check_hit(cx, "it is hit", &stop, point.number, "compute");
    gdb.check_at("it is on the first line", &stop, "first line")?;
    cx.needing(Need::WaveThreads, "each wave hits it once", || {
        let mut groups = vec![selected_group(gdb)?];
        for _ in 1..WAVES {
            gdb.resume("continue")?;
            groups.push(selected_group(gdb)?);
        }
        groups.sort();
        cx.check_eq(
            "each wave hits it once",
            groups,
            (0..WAVES as u32)
                .map(|x| Some([x, 0, 0]))
                .collect::<Vec<_>>(),
        );
        gdb.continue_to_exit()
    })
}

fn temporary(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let point = gdb.break_once("compute")?;
    check_hit(
        cx,
        "it is hit",
        &gdb.resume("run")?,
        point.number,
        "compute",
    );
    gdb.check("it is gone", "info breakpoints", "^No breakpoints")?;
    gdb.continue_to_exit()
}

fn by_line(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let line = gdb.line_of("third line")?;
    for (form, location) in [
        ("LINE", Location::from(line.to_string())),
        ("FILE:LINE", marker("third line")),
    ] {
        let point = gdb.break_at(location)?;
        let stop = gdb.resume("run")?;
        check_hit(
            cx,
            &format!("{form} is hit"),
            &stop,
            point.number,
            "compute",
        );
        cx.check_eq(
            format!("{form} stops the whole wave on its line"),
            (stop.line, stop.lanes.len()),
            (Some(line), 32),
        );
        gdb.delete_breakpoints()?;
    }
    Ok(())
}

fn for_one_wave(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    cx.require(Need::Python)?;
    gdb.break_if(marker("second line"), &gdb.wave_condition([4, 0, 0], 0))?;
    gdb.resume("run")?;
    cx.check_eq(
        "that wave stops",
        (selected_group(gdb)?, gdb.print_int("item")?),
        (Some([4, 0, 0]), 128),
    );
    gdb.continue_to_exit()
}

fn for_one_thread(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    cx.require(Need::WaveThreads)?;
    let thread = gdb.run_to("compute")?.thread;
    let number = thread.map_or("0".into(), |thread| thread.to_string());
    gdb.break_if(marker("last line"), &format!("$_thread == {number}"))?;
    cx.check_eq("that thread stops", gdb.resume("continue")?.thread, thread);
    gdb.continue_to_exit()
}

fn disabled(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let point = gdb.break_at("compute")?.number;
    gdb.resume("run")?;
    gdb.quietly(&format!("disable {point}"))?;
    cx.check_eq(
        "the other waves pass it",
        gdb.resume("continue")?.reason,
        EXITED,
    );
    cx.check_eq("a new run passes it", gdb.resume("run")?.reason, EXITED);
    gdb.quietly(&format!("enable {point}"))?;
    check_hit(
        cx,
        "it is hit once it is enabled",
        &gdb.resume("run")?,
        point,
        "compute",
    );
    gdb.quietly(&format!("disable {point}"))?;
    gdb.resume("continue")?;
    gdb.delete_breakpoints()?;
    cx.check_eq(
        "it can be deleted while disabled",
        gdb.resume("run")?.reason,
        EXITED,
    );
    Ok(())
}

fn removed(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let line = gdb.line_of("second line")?;
    for way in ["clear", "delete N", "delete"] {
        let point = gdb.break_at(marker("second line"))?.number;
        let mut stop = gdb.resume("run")?;
        if cx.has(Need::WaveThreads) {
            stop = gdb.resume("continue")?;
        }
        check_hit(
            cx,
            &format!("{way}: it is hit first"),
            &stop,
            point,
            "compute",
        );
        gdb.command_agreeing(
            &way.replace("clear", &format!("clear {line}"))
                .replace('N', &point.to_string()),
        )?;
        cx.check_eq(
            format!("{way}: no wave stops afterwards"),
            gdb.resume("continue")?.reason,
            EXITED,
        );
    }
    Ok(())
}
