//! A wave is named after its kernel, without namespaces or arguments.

use gdbcases::{Case, Cx, Need, Result, Rows, Table, Thread, gpu_function};

use super::common::threads_of;

pub const CASE: Case = Case::new("names", run)
    .summary("Waves are named after their kernels")
    .needs(&[Need::NonStop]);

struct Kernel {
    /// As its frame has it.
    function: &'static str,
    /// A name of more than 16 characters ends in a hash, which ROCgdb keeps the same from run to run.
    wave: &'static str,
}

/// In the program's order.
#[rustfmt::skip]
const KERNELS: [Kernel; 12] = [
    Kernel { function: "plain",                            wave: "plain" },
    Kernel { function: "overloaded",                       wave: "overloaded" },
    Kernel { function: "overloaded",                       wave: "overloaded" },
    Kernel { function: "c_linkage",                        wave: "c_linkage" },
    Kernel { function: "outer::inner::in_namespace",       wave: "in_namespace" },
    Kernel { function: "(anonymous namespace)::anonymous", wave: "anonymous" },
    Kernel { function: "of_types<int, long>",              wave: "of_types" },
    Kernel { function: "of_value<7>",                      wave: "of_value" },
    Kernel { function: "of_pack<char, long>",              wave: "of_pack" },
    Kernel { function: "exactly_16_chars",                 wave: "exactly_16_chars" },
    Kernel { function: "a_very_long_name_one",             wave: "a_very_long-de86" },
    Kernel { function: "a_very_long_name_two",             wave: "a_very_long-0491" },
];

fn run(cx: &Cx) -> Result<()> {
    cx.variant("one at a time", || one_at_a_time(cx));
    cx.variant("all at once", || all_at_once(cx));
    Ok(())
}

fn one_at_a_time(cx: &Cx) -> Result<()> {
    cx.require(Need::WaveNames)?;
    let mut gdb = cx.debug_non_stop()?;
    for (number, kernel) in KERNELS.iter().enumerate() {
        let function = kernel.function;
        cx.prefixed(format!("kernel {number}, {function}"), || {
            gdb.quietly(&format!("set args {number}"))?;
            gdb.run_to(gpu_function(function))?;
            let waves = gdb.waves()?;
            cx.check_eq(
                "one wave is in it",
                waves.column(Thread::function),
                [function],
            );
            cx.check_eq(
                "the wave has its name",
                waves.column(name_of),
                [kernel.wave],
            );
            gdb.continue_to_exit()
        })?;
    }
    Ok(())
}

fn all_at_once(cx: &Cx) -> Result<()> {
    // The runtime runs four kernels at a time, unless told otherwise.
    let mut gdb = cx
        .launch_own()?
        .env("GPU_MAX_HW_QUEUES", "32")
        .non_stop(true)
        .debug()?;
    gdb.run_to("main")?;
    for (number, kernel) in KERNELS.iter().enumerate() {
        let point = gdb.break_at(gpu_function(kernel.function))?;
        cx.check_pending(format!("kernel {number}: its breakpoint is pending"), point);
    }

    gdb.in_background("continue")?;
    let stops = gdb.wait_for_stops(KERNELS.len())?;
    let waves = gdb.waves()?;
    cx.check_unordered(
        "a wave stops in every kernel",
        waves.column(Thread::function),
        KERNELS.map(|kernel| kernel.function),
    );
    if !cx.supports(Need::WaveNames, "the waves' names") {
        return Ok(());
    }

    cx.check_each("every wave has its kernel's name", &waves, |wave| {
        name_of(wave) == name_for(wave.function())
    });
    cx.given(Need::DeviceVariables)
        .snapshot("every wave", &gdb.last_transcript());
    cx.check_unordered(
        "the banners were of those waves",
        threads_of(&stops)?,
        waves.ids(),
    );
    cx.check_each("the banners gave the same names", &stops, |stop| {
        stop.thread_name.as_deref() == Some(name_for(stop.function()))
    });

    let shortened = waves.such_that(|wave| name_of(wave).starts_with("a_very_long-"));
    cx.check_that(
        "the two long names stay distinct",
        shortened.column(name_of),
        |names| names.len() == 2 && names[0] != names[1],
    );
    Ok(())
}

fn name_of(wave: &Thread) -> &str {
    wave.name.as_deref().unwrap_or_default()
}

/// The name that `KERNELS` gives a wave of this function.
fn name_for(function: &str) -> &'static str {
    for kernel in KERNELS {
        if kernel.function == function {
            return kernel.wave;
        }
    }
    "no kernel of the program"
}
