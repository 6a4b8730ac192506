//! `finish` shows the value that the selected lane's call returned.
//!
//! The functions stand in the program's order, each with what lane 3 returns.
//!
//! It leaves out optimised builds, in which only ROCgdb could make these checks.

use gdbcases::{Case, Cx, Debugger, Need, Result, Stop, gpu_function};

pub const CASE: Case = Case::new("finish", run)
    .summary("finish prints returned values of many types")
    .needs(&[Need::Lanes, Need::DeviceVariables]);

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.quietly("set print repeats unlimited")?;
    gdb.run_to(gpu_function("call_all"))?;

    scalars(cx, &mut gdb)?;
    if cx.supports(Need::RocgdbWording, "structures and pointers") {
        structures(cx, &mut gdb)?;
        pointers(cx, &mut gdb)?;
        arrays(cx, &mut gdb)?;
    }
    if cx.supports(Need::AmdIsa, "values that cannot be found") {
        values_that_are_lost(cx, &mut gdb)?;
    }
    gdb.continue_to_exit()
}

#[rustfmt::skip]
fn scalars(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    returns_scalar(cx, gdb, "an_int",   "-21")?;
    returns_scalar(cx, gdb, "a_long",   "1099511627779")?;
    returns_scalar(cx, gdb, "a_double", "3.25")?;
    returns_scalar(cx, gdb, "a_bool",   "true")
}

#[rustfmt::skip]
fn structures(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    returns_structure(cx, gdb, "an_empty",       "{<No data fields>}")?;
    returns_structure(cx, gdb, "only_static",    "{static constant = 56}")?;
    returns_structure(cx, gdb, "a_mixed",        "{real = 1.5, pair = {4, 3}}")?;
    returns_structure(cx, gdb, "packed_bits",    "{x = 3, y = 33, z = 600}")?;
    returns_structure(cx, gdb, "unpacked_bits",  "{pair = {1, 3}, x = 9, y = 33, letter = 113 'q'}")?;
    returns_structure(cx, gdb, "with_static",    "{pair = {8, 3}, static constant = 42, real = 2.5}")?;
    returns_structure(cx, gdb, "only_variable",  "{static variable = 57}")?;
    returns_structure(cx, gdb, "with_variables", "{pair = {8, 3}, static own = 59, real = 2.5, inner = {static variable = 58}}")?;
    returns_structure(cx, gdb, "after_empty",    "{pair = {8, 3}, nothing = {<No data fields>}, real = 2.5}")?;
    returns_structure(cx, gdb, "split_bits",     "{pair = {1, 3}, a = 97 'a', b = 98 'b', c = 99 'c', d = 100 'd'}")
}

#[rustfmt::skip]
fn pointers(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    returns(cx, gdb, "global_pointer",      "(int *) ADDRESS <table+12>")?;
    returns(cx, gdb, "global_reference",    "(int &) @ADDRESS: 103")?;
    returns(cx, gdb, "structure_pointer",   "(const Mixed *) ADDRESS <mixed>")?;
    returns(cx, gdb, "structure_reference", "(const Mixed &) @ADDRESS: {real = 0.5, pair = {6, 7}}")?;
    returns(cx, gdb, "private_pointer",     "(int *) ADDRESS")?;
    follow_the_private_pointer(cx, gdb)?;
    returns(cx, gdb, "private_reference",   "(int &) @ADDRESS: 503")
}

/// It holds a generic address. Unless it prints as one, ROCgdb takes it for a global one.
fn follow_the_private_pointer(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    let name = "a pointer to private memory can be followed";
    let pointer = gdb.print("$")?;
    if cx.has(Need::AddressSpaces) && !pointer.text().contains('#') {
        gdb.check_int(name, &format!("{{int}} generic#{:#x}", pointer.int()?), 503)
    } else {
        gdb.check_int(name, "*$", 503)
    }
}

/// Up to 8 bytes are packed into registers. Beyond that, each element has a register of its own.
#[rustfmt::skip]
fn arrays(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    returns(cx, gdb, "letters<1>",  r#"{text = "d"}"#)?;
    returns(cx, gdb, "letters<2>",  r#"{text = "dd"}"#)?;
    returns(cx, gdb, "letters<4>",  r#"{text = "dddd"}"#)?;
    returns(cx, gdb, "letters<8>",  r#"{text = "dddddddd"}"#)?;
    returns(cx, gdb, "letters<9>",  r#"{text = "ddddddddd"}"#)?;
    returns(cx, gdb, "letters<16>", r#"{text = "dddddddddddddddd"}"#)?;
    returns(cx, gdb, "letters<32>", r#"{text = "dddddddddddddddddddddddddddddddd"}"#)?;

    gdb.quietly("set print repeats 1")?;
    returns(cx, gdb, "unions<2>",  r#"{items = {{number = 2054781028, text = "dxyz"} <repeats 2 times>}}"#)?;
    returns(cx, gdb, "unions<4>",  r#"{items = {{number = 2054781028, text = "dxyz"} <repeats 4 times>}}"#)?;
    returns(cx, gdb, "unions<6>",  r#"{items = {{number = 2054781028, text = "dxyz"} <repeats 6 times>}}"#)?;
    returns(cx, gdb, "unions<8>",  r#"{items = {{number = 2054781028, text = "dxyz"} <repeats 8 times>}}"#)?;
    returns(cx, gdb, "unions<16>", r#"{items = {{number = 2054781028, text = "dxyz"} <repeats 16 times>}}"#)
}

/// These are returned through memory, whose address is gone by then.
#[rustfmt::skip]
fn values_that_are_lost(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    is_lost(cx, gdb, "a value of 64 registers",                 "letters<64>",  "Letters<64>")?;
    is_lost(cx, gdb, "a value that is returned through memory", "letters<128>", "Letters<128>")?;
    is_lost(cx, gdb, "a value with a flexible array",           "a_flexible",   "Flexible")
}

#[track_caller]
fn is_lost(cx: &Cx, gdb: &mut Debugger, what: &str, function: &str, kind: &str) -> Result<()> {
    let stop = finish_on_lane_3(cx, gdb, function)?;
    let report = format!(r"has type: {kind}\. Cannot determine contents");
    cx.check_match(format!("{what} cannot be found"), &stop.text, &report);
    Ok(())
}

/// Checks what `function` returns on lane 3, and compares the whole report with a snapshot.
#[track_caller]
fn returns_scalar(cx: &Cx, gdb: &mut Debugger, function: &str, value: &str) -> Result<()> {
    let stop = finish_on_lane_3(cx, gdb, function)?;
    cx.check_eq(function, stop.returned_text(), Some(value));
    cx.snapshot(function, &stop.text);
    Ok(())
}

/// `tbreak FUNCTION if $_lane == 3`, `continue` and `finish`. Here the condition selects the lane.
#[track_caller]
fn returns_structure(cx: &Cx, gdb: &mut Debugger, function: &str, value: &str) -> Result<()> {
    gdb.run_to_if(gpu_function(function), "$_lane == 3")?;
    let stop = finish(cx, gdb, function)?;
    cx.check_eq(function, stop.returned_text(), Some(value));
    Ok(())
}

/// Checks what `function` returns on lane 3. In `value`, `ADDRESS` stands for any address.
#[track_caller]
fn returns(cx: &Cx, gdb: &mut Debugger, function: &str, value: &str) -> Result<()> {
    let stop = finish_on_lane_3(cx, gdb, function)?;
    let pattern = regex::escape(value).replace("ADDRESS", r"(\w+#)?0x[0-9a-f]+");
    let printed = stop.returned_text().unwrap_or("no value");
    cx.check_match(function, printed, &format!(r"\A{pattern}\z"));
    Ok(())
}

/// `tbreak FUNCTION`, `continue`, `lane 3` and `finish`.
#[track_caller]
fn finish_on_lane_3(cx: &Cx, gdb: &mut Debugger, function: &str) -> Result<Stop> {
    gdb.run_to(gpu_function(function))?;
    gdb.select_lane(3)?;
    finish(cx, gdb, function)
}

#[track_caller]
fn finish(cx: &Cx, gdb: &mut Debugger, function: &str) -> Result<Stop> {
    let stop = gdb.resume("finish")?;
    cx.check_stop(
        format!("{function} returns to the kernel"),
        &stop,
        "call_all",
    );
    Ok(stop)
}
