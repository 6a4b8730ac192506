//! `finish` shows the value that the selected lane's call returned.
//!
//! Of ROCgdb's test, it leaves out a member that follows an empty one, which clang 22 does not return
//! where ROCgdb looks. It selects the lane by hand, where that test uses a condition on `$_lane`.

use gdbcases::{Case, Cx, Debugger, Need, Result, Stop, gpu_function};

pub const CASE: Case = Case::new("finish", run)
    .summary("finish prints returned values of many types")
    .needs(&[Need::Lanes, Need::Unoptimized]);

// The functions stand in the program's order, each with a pattern for what lane 3 returns.
const SCALARS: [(&str, &str); 4] = [
    ("an_int", "-21"),
    ("a_long", "1099511627779"),
    ("a_double", r"3\.25"),
    ("a_bool", "true"),
];
const STRUCTURES: [(&str, &str); 8] = [
    ("an_empty", r"\{<No data fields>\}"),
    ("only_static", r"\{static constant = 56\}"),
    ("a_mixed", r"\{real = 1\.5, pair = \{4, 3\}\}"),
    ("packed_bits", r"\{x = 3, y = 33, z = 600\}"),
    (
        "unpacked_bits",
        r"\{pair = \{1, 3\}, x = 9, y = 33, letter = 113 'q'\}",
    ),
    (
        "with_static",
        r"\{pair = \{8, 3\}, static constant = 42, real = 2\.5\}",
    ),
    ("only_variable", r"\{static variable = 57\}"),
    (
        "with_variables",
        r"\{pair = \{8, 3\}, static own = 59, real = 2\.5, inner = \{static variable = 58\}\}",
    ),
];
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

    let mut reports = String::new();
    for (function, value) in SCALARS {
        let stop = finish(&mut gdb, function)?;
        check_returned(cx, function, &stop, value);
        reports += &stop.text;
    }
    cx.snapshot("scalars", &reports);

    if cx.supports(Need::RocgdbWording, "structures and pointers") {
        structures(cx, &mut gdb)?;
        pointers(cx, &mut gdb)?;
        arrays(cx, &mut gdb)?;
    }
    for (name, function, type_name) in [
        (
            "a value of 64 registers cannot be found",
            "letters<64>",
            "Letters<64>",
        ),
        (
            "a value that is returned through memory cannot be found",
            "letters<128>",
            "Letters<128>",
        ),
        (
            "a value with a flexible array cannot be found",
            "a_flexible",
            "Flexible",
        ),
    ] {
        if cx.supports(Need::AmdIsa, name) {
            let refusal = format!(r"has type: {type_name}\. Cannot determine contents");
            cx.check_match(name, &finish(&mut gdb, function)?.text, &refusal);
        }
    }
    gdb.continue_to_exit()
}

fn structures(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for (function, value) in STRUCTURES {
        check_returned(cx, function, &finish(gdb, function)?, value);
    }
    let function = "split_bits";
    let stop = finish(gdb, function)?;
    let value = r"\{pair = \{1, 3\}, a = 97 'a', b = 98 'b', c = 99 'c', d = 100 'd'\}";
    check_returned(cx, function, &stop, value);
    Ok(())
}

fn pointers(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for (function, value) in POINTERS {
        check_returned(cx, function, &finish(gdb, function)?, value);
    }
    // The last of them is a generic address. Unless it prints as one, ROCgdb takes it for a global one.
    let pointer = gdb.print("$")?;
    let mut target = "*$".to_owned();
    if cx.has(Need::AddressSpaces) && !pointer.text().contains('#') {
        target = format!("{{int}} generic#{:#x}", pointer.int()?);
    }
    gdb.check_int("a pointer to private memory can be followed", &target, 503)?;

    let function = "private_reference";
    let stop = finish(gdb, function)?;
    check_returned(cx, function, &stop, r"\(int &\) @\S+: 503");
    Ok(())
}

fn arrays(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    for size in [1, 2, 4, 8, 9, 16, 32] {
        let function = format!("letters<{size}>");
        let value = format!(r#"\{{text = "{}"\}}"#, "d".repeat(size));
        check_returned(cx, &function, &finish(gdb, &function)?, &value);
    }
    for count in [2, 4, 6, 8, 16] {
        let function = format!("unions<{count}>");
        let items = vec![r#"\{number = 1633771876, text = "daaa"\}"#; count];
        let value = format!(r"\{{items = \{{{}\}}\}}", items.join(", "));
        check_returned(cx, &function, &finish(gdb, &function)?, &value);
    }
    Ok(())
}

/// Runs to the next call of `function`, and finishes it on lane 3.
fn finish(gdb: &mut Debugger, function: &str) -> Result<Stop> {
    gdb.run_to(gpu_function(function))?;
    gdb.select_lane(3)?;
    gdb.resume("finish")
}

/// Checks that `stop` is back in the kernel, with a returned value that matches `value`.
#[track_caller]
fn check_returned(cx: &Cx, name: &str, stop: &Stop, value: &str) {
    let pattern = format!(r"(?s)^(\S+ in )?call_all\b.*^Value returned is \$\d+ = {value}$");
    cx.check_match(name, &stop.text, &pattern);
}
