//! `threadIdx` and its kin: their values, their types, and where they exist.

use gdbcases::{Case, Cx, Debugger, Need, Program, Result, marker};

pub const CASE: Case = Case::new("hip-builtin-variables", run)
    .summary("threadIdx, blockIdx, blockDim, gridDim and warpSize")
    .programs(|| vec![Program::new("coordinates.cpp")])
    .needs(&[Need::Unoptimized]);

/// Each built-in, the program's own copy of it, and its value in the chosen lane.
const VECTORS: [(&str, &str, [u32; 3]); 4] = [
    ("threadIdx", "item", [5, 3, 2]),
    ("blockIdx", "group", [2, 1, 1]),
    ("blockDim", "group_size", [8, 4, 3]),
    ("gridDim", "grid_size", [3, 2, 2]),
];
const ALL: [&str; 5] = ["threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"];
const CHOSEN_LANE: &str = "threadIdx.x == 5 && threadIdx.y == 3 && threadIdx.z == 2 && blockIdx.x == 2 && blockIdx.y == 1 && blockIdx.z == 1";

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    cx.needing(Need::HipLanguage, "on the host", || {
        cx.prefixed("on the host, in C++", || check_unknown(&mut gdb))?;
        gdb.command("set language hip")?;
        ALL.iter().try_for_each(|name| {
            gdb.check(
                format!("on the host, {name} is unavailable"),
                &format!("print {name}"),
                "= <unavailable>$",
            )
            .map(drop)
        })
    })?;

    gdb.run_to_if(marker("all is noted"), CHOSEN_LANE)?;
    for (name, copy, _) in VECTORS {
        cx.check_eq(
            format!("{name} is what the program read"),
            gdb.print(name)?.dim3()?,
            gdb.print(copy)?.dim3()?,
        );
    }
    cx.check_eq(
        "warpSize is what the program read",
        gdb.print_int("warpSize")?,
        gdb.print_int("wave_size")?,
    );
    cx.snapshot(
        "values",
        &gdb.transcript(&[
            "print threadIdx",
            "print blockIdx",
            "print blockDim",
            "print gridDim",
        ])?,
    );
    cx.prefixed("in the kernel", || check_values(cx, &mut gdb))?;
    cx.needing(Need::HipLanguage, "their types", || {
        check_types(cx, &mut gdb)
    })?;

    gdb.run_to_if(marker("uses none"), CHOSEN_LANE)?;
    cx.prefixed("in a function that uses none", || {
        check_values(cx, &mut gdb)
    })?;

    // `blockIdx` is hidden there, but the sum tells the work-group.
    let value = 93 + 11 + cx.wave_size() + 1;
    gdb.run_to_if(
        marker("has its own"),
        &format!("value == {value} && threadIdx.x == 5 && threadIdx.y == 3 && threadIdx.z == 2"),
    )?;
    cx.check_eq(
        "it is still the same wave",
        gdb.focus()?.lane.map(|lane| lane.wave.group),
        Some(Some([2, 1, 1])),
    );
    cx.needing(Need::RocgdbWording, "a local hides a built-in", || {
        cx.check_eq(
            "a local hides a built-in",
            gdb.print_int("/x blockIdx")?,
            0x5a5a_5a5a,
        );
        Ok(())
    })?;
    cx.needing(Need::HipLanguage, "without debug information", || {
        gdb.quietly("nosharedlibrary")?;
        cx.prefixed("without debug information", || check_values(cx, &mut gdb))?;
        gdb.command("set language c++")?;
        cx.prefixed("on the device, in C++", || check_unknown(&mut gdb))
    })
}

fn check_values(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for (name, _, value) in VECTORS {
        cx.check_eq(name, gdb.print(name)?.dim3()?, value);
        cx.check_eq(
            format!("{name}.y"),
            gdb.print_int(&format!("{name}.y"))?,
            value[1].into(),
        );
        cx.check_eq(
            format!("the size of {name}"),
            gdb.print_int(&format!("sizeof ({name})"))?,
            12,
        );
    }
    cx.check_eq(
        "warpSize",
        gdb.print_int("warpSize")?,
        cx.wave_size().into(),
    );
    Ok(())
}

fn check_types(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for (name, ..) in VECTORS {
        gdb.check(
            format!("the type of {name}"),
            &format!("ptype {name}"),
            r"\{\s+uint32_t x;\s+uint32_t y;\s+uint32_t z;\s+\}",
        )?;
    }
    for name in ALL {
        cx.check_eq(
            format!("the alignment of {name}"),
            gdb.print_int(&format!("alignof (decltype ({name}))"))?,
            4,
        );
    }
    gdb.check("the type of warpSize", "ptype warpSize", "int")
        .map(drop)
}

fn check_unknown(gdb: &mut Debugger) -> Result<()> {
    ALL.iter().try_for_each(|name| {
        gdb.check_reply(
            format!("{name} is unknown"),
            &format!("print {name}"),
            &format!("No symbol \"{name}\" in current context."),
        )
    })
}
