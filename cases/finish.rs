//! `finish` shows the value that the selected lane's call returned.
//!
//! Of ROCgdb's test, it leaves out a member that follows an empty one, which clang 22 does not
//! return where ROCgdb looks.

use gdbcases::{Case, Cx, Debugger, Need, Result, Stop, Value, gpu_function};

pub const CASE: Case = Case::new("finish", run)
    .summary("finish prints returned values of many types")
    .needs(&[Need::Lanes, Need::DeviceVariables]);

// The functions stand in the program's order, each with what lane 3 returns.
const SCALARS: [(&str, &str); 4] = [
    ("an_int", "-21"),
    ("a_long", "1099511627779"),
    ("a_double", "3.25"),
    ("a_bool", "true"),
];
#[rustfmt::skip]
const STRUCTURES: [(&str, &str); 9] = [
    ("an_empty", "{<No data fields>}"),
    ("only_static", "{static constant = 56}"),
    ("a_mixed", "{real = 1.5, pair = {4, 3}}"),
    ("packed_bits", "{x = 3, y = 33, z = 600}"),
    ("unpacked_bits", "{pair = {1, 3}, x = 9, y = 33, letter = 113 'q'}"),
    ("with_static", "{pair = {8, 3}, static constant = 42, real = 2.5}"),
    ("only_variable", "{static variable = 57}"),
    ("with_variables", "{pair = {8, 3}, static own = 59, real = 2.5, inner = {static variable = 58}}"),
    ("split_bits", "{pair = {1, 3}, a = 97 'a', b = 98 'b', c = 99 'c', d = 100 'd'}"),
];
/// These hold addresses, so they are patterns.
const POINTERS: [(&str, &str); 5] = [
    ("global_pointer", r"\(int \*\) \S+ <table\+12>"),
    ("global_reference", r"\(int &\) @\S+: 103"),
    ("structure_pointer", r"\(const Mixed \*\) \S+ <mixed>"),
    (
        "structure_reference",
        r"\(const Mixed &\) @\S+: \{real = 0\.5, pair = \{6, 7\}\}",
    ),
    ("private_pointer", r"\(int \*\) \S+"),
];

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.quietly("set print repeats unlimited")?;
    gdb.run_to(gpu_function("call_all"))?;

    let mut reports = Vec::new();
    for (function, value) in SCALARS {
        let stop = finish(cx, &mut gdb, function)?;
        cx.check_eq(function, returned(&stop), value);
        reports.push(stop.text);
    }
    cx.snapshot("scalars", &reports.concat());

    if cx.supports(Need::RocgdbWording, "structures and pointers") {
        structures(cx, &mut gdb)?;
        pointers(cx, &mut gdb)?;
        arrays(cx, &mut gdb)?;
    }
    if cx.supports(Need::AmdIsa, "values that cannot be found") {
        not_found(
            cx,
            &mut gdb,
            "of 64 registers",
            "letters<64>",
            "Letters<64>",
        )?;
        not_found(
            cx,
            &mut gdb,
            "that is returned through memory",
            "letters<128>",
            "Letters<128>",
        )?;
        not_found(
            cx,
            &mut gdb,
            "with a flexible array",
            "a_flexible",
            "Flexible",
        )?;
    }
    gdb.continue_to_exit()
}

/// Here a condition selects the lane.
fn structures(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for (function, value) in STRUCTURES {
        gdb.run_to_if(gpu_function(function), "$_lane == 3")?;
        let stop = gdb.resume("finish")?;
        cx.check_stop(
            format!("{function} returns to the kernel"),
            &stop,
            "call_all",
        );
        cx.check_eq(function, returned(&stop), value);
    }
    Ok(())
}

fn pointers(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for (function, pattern) in POINTERS {
        let stop = finish(cx, gdb, function)?;
        cx.check_match(function, returned(&stop), &format!("^{pattern}$"));
    }
    // The last of them is a generic address. Unless it prints as one, ROCgdb takes it for a global one.
    let pointer = gdb.print("$")?;
    let mut target = "*$".to_owned();
    if cx.has(Need::AddressSpaces) && !pointer.text().contains('#') {
        target = format!("{{int}} generic#{:#x}", pointer.int()?);
    }
    gdb.check_int("a pointer to private memory can be followed", &target, 503)?;

    let stop = finish(cx, gdb, "private_reference")?;
    cx.check_match(
        "private_reference",
        returned(&stop),
        r"^\(int &\) @\S+: 503$",
    );
    Ok(())
}

fn arrays(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for size in [1, 2, 4, 8, 9, 16, 32] {
        let function = format!("letters<{size}>");
        let letters = "d".repeat(size);
        let stop = finish(cx, gdb, &function)?;
        cx.check_eq(
            function,
            returned(&stop),
            format!(r#"{{text = "{letters}"}}"#),
        );
    }
    for count in [2, 4, 6, 8, 16] {
        let function = format!("unions<{count}>");
        let items = vec![r#"{number = 1633771876, text = "daaa"}"#; count].join(", ");
        let stop = finish(cx, gdb, &function)?;
        cx.check_eq(
            function,
            returned(&stop),
            format!("{{items = {{{items}}}}}"),
        );
    }
    Ok(())
}

fn not_found(cx: &Cx, gdb: &mut Debugger, what: &str, function: &str, kind: &str) -> Result<()> {
    cx.check_match(
        format!("a value {what} cannot be found"),
        &finish(cx, gdb, function)?.text,
        &format!(r"has type: {kind}\. Cannot determine contents"),
    );
    Ok(())
}

/// Runs to the next call of `function`, and finishes it on lane 3.
#[track_caller]
fn finish(cx: &Cx, gdb: &mut Debugger, function: &str) -> Result<Stop> {
    gdb.run_to(gpu_function(function))?;
    gdb.select_lane(3)?;
    let stop = gdb.resume("finish")?;
    cx.check_stop(
        format!("{function} returns to the kernel"),
        &stop,
        "call_all",
    );
    Ok(stop)
}

/// What follows `Value returned is $1 = `.
fn returned(stop: &Stop) -> &str {
    stop.returned.as_ref().map_or("no value", Value::text)
}
