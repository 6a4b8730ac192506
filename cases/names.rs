//! A wave is named after its kernel, without namespaces or arguments.
//!
//! Of `names.exp` it leaves out that each breakpoint is pending, which `simple` checks, and a
//! kernel whose parameters are a pack.

use gdbcases::{Case, Cx, Need, Required, Result, Thread, gpu_function};

pub const CASE: Case = Case::new("names", run)
    .summary("Waves are named after their kernels")
    .needs(&[Need::WaveNames, Need::NonStop]);

/// In the program's order: the kernel, its wave's name, and the function of its frame. A name of
/// more than 16 characters ends in a hash, which ROCgdb keeps the same from run to run.
#[rustfmt::skip]
const KERNELS: [(&str, &str, &str); 11] = [
    ("plain",                "plain",            "plain"),
    ("overloaded",           "overloaded",       "overloaded"),
    ("overloaded",           "overloaded",       "overloaded"),
    ("c_linkage",            "c_linkage",        "c_linkage"),
    ("in_namespace",         "in_namespace",     "outer::inner::in_namespace"),
    ("anonymous",            "anonymous",        "(anonymous namespace)::anonymous"),
    ("of_types",             "of_types",         "of_types<int, long>"),
    ("of_value",             "of_value",         "of_value<7>"),
    ("exactly_16_chars",     "exactly_16_chars", "exactly_16_chars"),
    ("a_very_long_name_one", "a_very_long-de86", "a_very_long_name_one"),
    ("a_very_long_name_two", "a_very_long-0491", "a_very_long_name_two"),
];

fn run(cx: &Cx) -> Result<()> {
    cx.variant("one at a time", || one_at_a_time(cx));
    cx.variant("all at once", || all_at_once(cx));
    Ok(())
}

fn one_at_a_time(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch(&cx.executable()?).non_stop(true).debug()?;
    for (number, (kernel, name, function)) in KERNELS.into_iter().enumerate() {
        gdb.quietly(&format!("set args {number}"))?;
        gdb.run_to(gpu_function(function))?;
        cx.check_eq(
            format!("kernel {number}, {kernel}"),
            names_and_functions(&gdb.waves()?),
            [(name, function)],
        );
        cx.prefixed(format!("kernel {number}"), || gdb.continue_to_exit())?;
    }
    Ok(())
}

fn all_at_once(cx: &Cx) -> Result<()> {
    // The runtime runs four kernels at a time, unless told otherwise.
    let launch = cx.launch(&cx.executable()?).env("GPU_MAX_HW_QUEUES", "32");
    let mut gdb = launch.non_stop(true).debug()?;
    gdb.run_to("main")?;
    let mut expected = Vec::new();
    for (_, name, function) in KERNELS {
        gdb.break_at(gpu_function(function))?;
        expected.push((name, function));
    }
    expected.sort();

    gdb.in_background("continue")?;
    let mut announced = Vec::new();
    for stop in gdb.wait_for_stops(KERNELS.len())? {
        announced.push((stop.thread.required("a thread")?, stop.thread_name));
    }
    announced.sort();

    let waves = gdb.waves()?;
    cx.check_eq(
        "every wave has its kernel's name",
        names_and_functions(&waves),
        expected,
    );
    cx.given(Need::DeviceVariables)
        .snapshot("every wave", &gdb.last_transcript());

    let mut listed = Vec::new();
    let mut shortened = Vec::new();
    for wave in &waves {
        listed.push((wave.id, wave.name.clone()));
        if name_of(wave).contains('-') {
            shortened.push(name_of(wave));
        }
    }
    listed.sort();
    cx.check_eq("the banners gave the same names", announced, listed);
    cx.check_that("long names stay distinct", shortened, |names| {
        names.len() == 2 && names[0] != names[1]
    });
    Ok(())
}

fn name_of(wave: &Thread) -> &str {
    wave.name.as_deref().unwrap_or("")
}

/// Sorted, since waves are numbered in no fixed order.
fn names_and_functions(waves: &[Thread]) -> Vec<(&str, &str)> {
    let mut described = Vec::new();
    for wave in waves {
        described.push((name_of(wave), wave.function()));
    }
    described.sort();
    described
}
