//! A wave is named after its kernel, without namespaces or arguments.

use gdbcases::{Case, Cx, Debugger, Need, Result, Thread};

pub const CASE: Case = Case::new("names", run)
    .summary("Waves are named after their kernels")
    .needs(&[Need::RocgdbWording, Need::NonStop]);

/// In the program's order: what to break on, the wave's name, and the start of its frame.
const KERNELS: [(&str, &str, &str); 11] = [
    ("plain", "plain", "plain"),
    ("overloaded", "overloaded", "overloaded"),
    ("overloaded", "overloaded", "overloaded"),
    ("c_linkage", "c_linkage", "c_linkage"),
    ("in_namespace", "in_namespace", "outer::inner::in_namespace"),
    ("anonymous", "anonymous", "(anonymous namespace)::anonymous"),
    ("of_types", "of_types", "of_types"),
    ("of_value", "of_value", "of_value"),
    ("exactly_16_chars", "exactly_16_chars", "exactly_16_chars"),
    (
        "a_very_long_name_one",
        "a_very_long-HASH",
        "a_very_long_name_one",
    ),
    (
        "a_very_long_name_two",
        "a_very_long-HASH",
        "a_very_long_name_two",
    ),
];

fn run(cx: &Cx) -> Result<()> {
    let executable = cx.executable()?;
    cx.variant("one at a time", || {
        let mut gdb = cx.launch(&executable).non_stop(true).debug()?;
        for (number, (kernel, name, function)) in KERNELS.into_iter().enumerate() {
            gdb.quietly(&format!("set args {number}"))?;
            gdb.run_to(kernel)?;
            cx.check_eq(
                format!("kernel {number}, {kernel}"),
                described(&gdb.waves()?),
                [(name.into(), function.into())],
            );
            gdb.resume("continue -a")?;
        }
        Ok(())
    });
    cx.variant("all at once", || {
        // The runtime runs four kernels at a time, unless told otherwise.
        let mut gdb = cx
            .launch(&executable)
            .non_stop(true)
            .env("GPU_MAX_HW_QUEUES", "32")
            .debug()?;
        all_at_once(cx, &mut gdb)
    });
    Ok(())
}

/// Each wave's name and function, in order, with a hash and template arguments masked.
fn described(waves: &[Thread]) -> Vec<(String, String)> {
    let describe = |wave: &Thread| {
        let name = wave.name.clone().unwrap_or_default();
        let hashed = name
            .rsplit_once('-')
            .filter(|(_, hash)| hash.len() == 4 && u16::from_str_radix(hash, 16).is_ok());
        let function = wave
            .frame
            .as_ref()
            .and_then(|frame| frame.function.split('<').next())
            .unwrap_or("");
        (
            hashed.map_or(name.clone(), |(start, _)| format!("{start}-HASH")),
            function.to_owned(),
        )
    };
    let mut described: Vec<_> = waves.iter().map(describe).collect();
    described.sort();
    described
}

fn all_at_once(cx: &Cx, gdb: &mut Debugger) -> Result<()> {
    gdb.run_to("main")?;
    KERNELS
        .iter()
        .try_for_each(|(kernel, ..)| gdb.break_at(*kernel).map(drop))?;
    gdb.in_background("continue")?;
    let mut announced: Vec<_> = gdb
        .wait_for_stops(KERNELS.len())?
        .into_iter()
        .map(|stop| (stop.thread, stop.thread_name))
        .collect();
    let waves = gdb.waves()?;
    let mut expected: Vec<(String, String)> = KERNELS
        .iter()
        .map(|(_, name, function)| (name.to_string(), function.to_string()))
        .collect();
    expected.sort();
    cx.check_eq(
        "every wave has its kernel's name",
        described(&waves),
        expected,
    );

    let mut listed: Vec<_> = waves
        .iter()
        .map(|wave| (Some(wave.id), wave.name.clone()))
        .collect();
    announced.sort();
    listed.sort();
    cx.check_eq("the banners gave the same names", announced, listed);
    let shortened: Vec<_> = waves
        .iter()
        .filter_map(|wave| wave.name.as_deref())
        .filter(|name| name.contains('-'))
        .collect();
    cx.check_that(
        "long names stay distinct",
        shortened,
        |names| matches!(names[..], [one, two] if one != two),
    );
    Ok(())
}
