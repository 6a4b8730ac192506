//! `threadIdx` and its kin: their values, their types, and where they exist.
//!
//! Of `hip-builtin-variables.exp` it leaves out the name of the built-ins' structure, the size of
//! `warpSize`, and a `step` without symbols. It reaches each function by a breakpoint.

use gdbcases::{Case, Cx, Debugger, Dim3, Need, Program, Result, gpu_marker};

pub const CASE: Case = Case::new("hip-builtin-variables", run)
    .summary("threadIdx, blockIdx, blockDim, gridDim and warpSize")
    .programs(|| vec![Program::new("coordinates.cpp")])
    .needs(&[Need::DeviceVariables]);

/// Each built-in, the program's own copy of it, and its value in the chosen lane.
const VECTORS: [(&str, &str, Dim3); 4] = [
    ("threadIdx", "item", [5, 3, 2]),
    ("blockIdx", "group", [2, 1, 1]),
    ("blockDim", "group_size", [8, 4, 3]),
    ("gridDim", "grid_size", [3, 2, 2]),
];
const ALL: [&str; 5] = ["threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"];
const CHOSEN_ITEM: &str = "threadIdx.x == 5 && threadIdx.y == 3 && threadIdx.z == 2";
const CHOSEN_GROUP: &str = "blockIdx.x == 2 && blockIdx.y == 1 && blockIdx.z == 1";

fn run(cx: &Cx) -> Result<()> {
    // On an AMD GPU the built-ins are no variables of the program: the language supplies them.
    if cx.has(Need::AmdIsa) {
        cx.require(Need::HipLanguage)?;
    }
    let mut gdb = cx.debug()?;
    gdb.run_to("main")?;
    if cx.supports(Need::HipLanguage, "on the host") {
        on_the_host(cx, &mut gdb)?;
    }

    let chosen_lane = format!("{CHOSEN_ITEM} && {CHOSEN_GROUP}");
    gdb.run_to_if(gpu_marker("all is noted"), &chosen_lane)?;
    compare_with_the_program(cx, &mut gdb)?;
    cx.prefixed("in the kernel", || check_values(cx, &mut gdb))?;
    if cx.supports(Need::HipLanguage, "their types") {
        check_types(&mut gdb)?;
        without_symbols(cx, &mut gdb, "in the kernel, without debug information")?;
    }

    gdb.run_to_if(gpu_marker("uses none"), &chosen_lane)?;
    cx.prefixed("in a function that uses none", || {
        check_values(cx, &mut gdb)?;
        if cx.supports(Need::HipLanguage, "their types") {
            check_types(&mut gdb)?;
            without_symbols(cx, &mut gdb, "without debug information")?;
        }
        Ok(())
    })?;

    // `blockIdx` is hidden there, but the argument tells the work-group.
    let value = 93 + 11 + cx.wave_size() + 1;
    let chosen_lane = format!("value == {value} && {CHOSEN_ITEM}");
    gdb.run_to_if(gpu_marker("has its own"), &chosen_lane)?;
    cx.check_eq(
        "it is still the same wave",
        gdb.selected_group()?,
        [2, 1, 1],
    );
    gdb.given(Need::RocgdbWording).check_int(
        "a local hides a built-in",
        "/x blockIdx",
        0x5a5a_5a5a,
    )?;

    if cx.supports(Need::HipLanguage, "without debug information") {
        without_symbols(cx, &mut gdb, "without debug information")?;
        gdb.check_int("the local hides it again", "/x blockIdx", 0x5a5a_5a5a)?;
        gdb.quietly("nosharedlibrary")?;
        set_language(&mut gdb, "c++")?;
        cx.prefixed("on the device, in C++", || check_unknown(&mut gdb))?;
    }
    Ok(())
}

/// Newer compilers label the host's code as HIP and older ones as C++, so both are set by hand.
fn on_the_host(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    set_language(gdb, "c++")?;
    cx.prefixed("on the host, in C++", || check_unknown(gdb))?;
    set_language(gdb, "hip")?;
    for name in ALL {
        gdb.check(
            format!("on the host, {name} is unavailable"),
            &format!("print {name}"),
            "= <unavailable>$",
        )?;
    }
    Ok(())
}

fn compare_with_the_program(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for (name, copy, value) in VECTORS {
        gdb.check_dim3(format!("{name} is what the program read"), name, value)?;
        gdb.check_dim3(format!("the program's copy of {name}"), copy, value)?;
    }
    gdb.check_int(
        "the program's copy of warpSize",
        "wave_size",
        cx.wave_size(),
    )?;
    gdb.check_int(
        "warpSize is what the program read",
        "warpSize",
        cx.wave_size(),
    )?;
    gdb.snapshot(
        "values",
        [
            "print threadIdx",
            "print blockIdx",
            "print blockDim",
            "print gridDim",
        ],
    )
}

/// Unloads the code object's symbols for the checks, and then loads them again.
fn without_symbols(cx: &Cx, gdb: &mut Debugger, prefix: &str) -> Result<()> {
    gdb.quietly("nosharedlibrary")?;
    cx.prefixed(prefix, || {
        check_values(cx, gdb)?;
        check_types(gdb)
    })?;
    gdb.command("sharedlibrary")?;
    Ok(())
}

fn check_values(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for (name, _, [x, y, z]) in VECTORS {
        gdb.check_dim3(name, name, [x, y, z])?;
        for (axis, value) in [("x", x), ("y", y), ("z", z)] {
            let member = format!("{name}.{axis}");
            gdb.check_int(&member, &member, value)?;
        }
        let size = format!("sizeof ({name})");
        gdb.check_int(format!("the size of {name}"), &size, 12)?;
    }
    gdb.check_int("warpSize", "warpSize", cx.wave_size())
}

fn check_types(gdb: &mut Debugger) -> Result<()> {
    for (name, _, _) in VECTORS {
        gdb.check(
            format!("the type of {name}"),
            &format!("ptype {name}"),
            r"\{\s+uint32_t x;\s+uint32_t y;\s+uint32_t z;\s+\}",
        )?;
    }
    for name in ALL {
        let alignment = format!("alignof (decltype ({name}))");
        gdb.check_int(format!("the alignment of {name}"), &alignment, 4)?;
    }
    gdb.check("the type of warpSize", "ptype warpSize", r"\bunsigned int$")?;
    Ok(())
}

fn check_unknown(gdb: &mut Debugger) -> Result<()> {
    for name in ALL {
        gdb.check_reply(
            format!("{name} is unknown"),
            &format!("print {name}"),
            &format!("No symbol \"{name}\" in current context."),
        )?;
    }
    Ok(())
}

fn set_language(gdb: &mut Debugger, language: &str) -> Result<()> {
    gdb.command_expecting(
        &format!("set language {language}"),
        r"\A(Warning: the current language does not match this frame\.\n)?\z",
    )?;
    Ok(())
}
