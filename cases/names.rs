//! A wave is named after its kernel, without namespaces or arguments.

use std::collections::BTreeMap;

use gdbcases::{Case, Cx, Need, Result, Thread, gpu_function};

pub const CASE: Case = Case::new("names", run)
    .summary("Waves are named after their kernels")
    .needs(&[Need::NonStop]);

/// In the program's order: the function of a kernel's frame, and its wave's name. A name of more
/// than 16 characters ends in a hash, which ROCgdb keeps the same from run to run.
#[rustfmt::skip]
const KERNELS: [(&str, &str); 12] = [
    ("plain",                            "plain"),
    ("overloaded",                       "overloaded"),
    ("overloaded",                       "overloaded"),
    ("c_linkage",                        "c_linkage"),
    ("outer::inner::in_namespace",       "in_namespace"),
    ("(anonymous namespace)::anonymous", "anonymous"),
    ("of_types<int, long>",              "of_types"),
    ("of_value<7>",                      "of_value"),
    ("of_pack<char, long>",              "of_pack"),
    ("exactly_16_chars",                 "exactly_16_chars"),
    ("a_very_long_name_one",             "a_very_long-de86"),
    ("a_very_long_name_two",             "a_very_long-0491"),
];

fn run(cx: &Cx) -> Result<()> {
    cx.variant("one at a time", || one_at_a_time(cx));
    cx.variant("all at once", || all_at_once(cx));
    Ok(())
}

fn one_at_a_time(cx: &Cx) -> Result<()> {
    cx.require(Need::WaveNames)?;
    let mut gdb = cx.launch(&cx.executable()?).non_stop(true).debug()?;
    for (number, (function, name)) in KERNELS.into_iter().enumerate() {
        cx.prefixed(format!("kernel {number}, {function}"), || {
            gdb.quietly(&format!("set args {number}"))?;
            gdb.run_to(gpu_function(function))?;
            let waves = gdb.waves()?;
            cx.check_eq(
                "one wave is in it",
                sorted(waves.iter().map(Thread::function)),
                [function],
            );
            cx.check_eq(
                "the wave has its name",
                sorted(waves.iter().map(name_of)),
                [name],
            );
            gdb.continue_to_exit()
        })?;
    }
    Ok(())
}

fn all_at_once(cx: &Cx) -> Result<()> {
    // The runtime runs four kernels at a time, unless told otherwise.
    let launch = cx.launch(&cx.executable()?).env("GPU_MAX_HW_QUEUES", "32");
    let mut gdb = launch.non_stop(true).debug()?;
    gdb.run_to("main")?;
    let points = KERNELS
        .iter()
        .map(|(function, _)| gdb.break_at(gpu_function(function)));
    let points = points.collect::<Result<Vec<_>>>()?;
    if cx.supports(Need::LateCodeLoading, "each breakpoint is pending") {
        cx.check_each("each breakpoint is pending", &points, |point| point.pending);
    }

    gdb.in_background("continue")?;
    let stops = gdb.wait_for_stops(KERNELS.len())?;
    let waves = gdb.waves()?;
    cx.check_eq(
        "a wave stops in every kernel",
        sorted(waves.iter().map(Thread::function)),
        sorted(KERNELS.iter().map(|(function, _)| *function)),
    );
    if !cx.supports(Need::WaveNames, "every wave has its kernel's name") {
        return Ok(());
    }

    cx.check_each("every wave has its kernel's name", &waves, |wave| {
        KERNELS.contains(&(wave.function(), name_of(wave)))
    });
    cx.given(Need::DeviceVariables)
        .snapshot("every wave", &gdb.last_transcript());
    let announced = BTreeMap::from_iter(stops.iter().map(|stop| (stop.thread, &stop.thread_name)));
    let listed = BTreeMap::from_iter(waves.iter().map(|wave| (Some(wave.id), &wave.name)));
    cx.check_eq("the banners gave the same names", announced, listed);

    let mut shortened = sorted(waves.iter().map(name_of).filter(|name| name.contains('-')));
    shortened.dedup();
    cx.check_eq("the two long names stay distinct", shortened.len(), 2);
    Ok(())
}

fn name_of(wave: &Thread) -> &str {
    wave.name.as_deref().unwrap_or_default()
}

/// Waves are numbered in no fixed order.
fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut names = Vec::from_iter(names);
    names.sort();
    names
}
