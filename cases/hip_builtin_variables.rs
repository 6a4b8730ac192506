//! `threadIdx` and its kin: their values, their types, and where they exist.
//!
//! It leaves out optimised builds and the name of the built-ins' structure, which only ROCgdb could
//! check. It reaches each function by a breakpoint, where ROCgdb's test steps.

use gdbcases::{Case, Cx, Debugger, Dim3, Need, Program, Result, gpu_marker};

use super::common::{built_in_variables, check_step_without_symbols};

pub const CASE: Case = Case::new("hip-builtin-variables", run)
    .summary("threadIdx, blockIdx, blockDim, gridDim and warpSize")
    .programs(|| vec![Program::new("coordinates.cpp")])
    .needs(&[Need::DeviceVariables]);

/// A built-in of three members.
struct Vector {
    name: &'static str,
    /// The variable into which the program has read it.
    copy: &'static str,
    /// In the chosen lane.
    value: Dim3,
}

#[rustfmt::skip]
const VECTORS: [Vector; 4] = [
    Vector { name: "threadIdx", copy: "item",       value: [5, 3, 2] },
    Vector { name: "blockIdx",  copy: "group",      value: [2, 1, 1] },
    Vector { name: "blockDim",  copy: "group_size", value: [8, 4, 3] },
    Vector { name: "gridDim",   copy: "grid_size",  value: [3, 2, 2] },
];
const ALL: [&str; 5] = ["threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"];
const CHOSEN_ITEM: &str = "threadIdx.x == 5 && threadIdx.y == 3 && threadIdx.z == 2";
const CHOSEN_GROUP: &str = "blockIdx.x == 2 && blockIdx.y == 1 && blockIdx.z == 1";

fn run(cx: &Cx) -> Result<()> {
    cx.require(built_in_variables(cx))?;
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
        check_step_without_symbols(&mut gdb)?;
        cx.prefixed("after that step", || check_values(cx, &mut gdb))?;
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
    for Vector { name, copy, value } in VECTORS {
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
    // ROCgdb's own test expects 12, the size of the other built-ins, though an `unsigned int` has 4.
    let size = if cx.has(Need::HipLanguage) {
        "= (4|12)$"
    } else {
        "= 4$"
    };
    gdb.check("the size of warpSize", "print sizeof (warpSize)", size)?;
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
    for Vector { name, value, .. } in VECTORS {
        gdb.check_dim3(name, name, value)?;
        gdb.check_int(format!("{name}.x"), &format!("{name}.x"), value[0])?;
        gdb.check_int(format!("{name}.y"), &format!("{name}.y"), value[1])?;
        gdb.check_int(format!("{name}.z"), &format!("{name}.z"), value[2])?;
        let size = format!("sizeof ({name})");
        gdb.check_int(format!("the size of {name}"), &size, 12)?;
    }
    gdb.check_int("warpSize", "warpSize", cx.wave_size())
}

fn check_types(gdb: &mut Debugger) -> Result<()> {
    for Vector { name, .. } in VECTORS {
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
