//! `finish` shows the value that the selected lane's call returned.

use gdbcases::{Case, Cx, Debugger, Need, Result};

pub const CASE: Case = Case::new("finish", run)
    .summary("finish prints returned values of many types")
    .needs(&[Need::Unoptimized]);

/// In the program's order, each with a pattern for what lane 3 returns.
const SCALARS: [(&str, &str); 4] = [
    ("an_int", "-21"),
    ("a_long", "1099511627779"),
    ("a_double", r"3\.25"),
    ("a_bool", "true"),
];
const STRUCTURES: [(&str, &str); 9] = [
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
    ("global_pointer", r"\(int \*\) \S+ <table\+12>"),
    ("global_reference", r"\(int &\) @\S+: 103"),
    ("private_pointer", r"\(int \*\) \S+"),
];

fn run(cx: &Cx) -> Result<()> {
    let mut gdb = cx.debug()?;
    gdb.quietly("set print repeats unlimited")?;
    gdb.run_to("call_all")?;
    SCALARS
        .iter()
        .try_for_each(|(function, value)| check_finish(cx, &mut gdb, function, value))?;
    cx.needing(Need::RocgdbWording, "structures and pointers", || {
        for (function, value) in STRUCTURES {
            if function == "unpacked_bits" {
                cx.xfail(
                    &["gfx*"],
                    "the debug information does not say how bit fields are spread over registers",
                );
            }
            check_finish(cx, &mut gdb, function, value)?;
        }
        cx.check_eq(
            "a pointer to private memory can be followed",
            gdb.print_int("*$")?,
            503,
        );
        for size in [1, 2, 4, 8, 9, 16, 32] {
            check_finish(
                cx,
                &mut gdb,
                &format!("letters<{size}>"),
                &format!(r#"\{{text = "d{{{size}}}"\}}"#),
            )?;
        }
        for count in [2, 4, 16] {
            let items = format!(
                r#"\{{items = \{{(\{{number = 1633771876, text = "daaa"\}}(, )?){{{count}}}\}}\}}"#
            );
            check_finish(cx, &mut gdb, &format!("unions<{count}>"), &items)?;
        }
        Ok(())
    })?;
    let name = "a value that is returned through memory cannot be found";
    cx.needing(Need::AmdIsa, name, || {
        gdb.run_to_if("letters<128>", "lane == 3")?;
        cx.check_match(
            name,
            &gdb.resume("finish")?.text,
            r"Value returned has type: Letters<128>\. Cannot determine contents",
        );
        Ok(())
    })?;
    gdb.continue_to_exit()
}

fn check_finish(cx: &Cx, gdb: &mut Debugger, function: &str, value: &str) -> Result<()> {
    gdb.run_to(function)?;
    gdb.select_lane(3)?;
    let stop = gdb.resume("finish")?;
    let outcome = format!(
        "{}: {}",
        stop.function(),
        stop.returned
            .as_ref()
            .map_or(&*stop.text, |value| value.text())
    );
    cx.check_match(function, &outcome, &format!(r"\Acall_all: {value}\z"));
    Ok(())
}
