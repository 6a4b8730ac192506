//! The `cuda` dialect with no GPU: a stand-in plays back dialogues from a real one.

use std::io::{BufRead, Write};
use std::process::ExitCode;

use gdbcases::LaneFilter::{Active, Inactive, Used};
use gdbcases::{Cx, Rank, Result};

use crate::lab::Lab;
use crate::support::{CHECKOUT, assert_contains, expect_exit, write_script};

crate::tests![
    the_dialect_reads_lanes,
    the_dialect_reads_an_attached_process,
    auto_needs_a_working_gpu
];

/// Prints a dialogue, and stops at each `«command»` until exactly that is typed.
pub fn replay() -> ExitCode {
    let arguments: Vec<String> = std::env::args().collect();
    if arguments.iter().any(|argument| argument == "-batch") {
        println!("NVIDIA (R) cuda-gdb 13.0\nhas Python\nstarted");
        return ExitCode::SUCCESS;
    }
    assert!(
        std::process::Command::new("stty")
            .arg("-icanon")
            .status()
            .unwrap()
            .success()
    );
    let dialogue = crate::support::read(&arguments[2]).replace("(gdb) ", "\x1f(gdb) ");
    let mut typed = std::io::stdin().lock().lines();
    for part in dialogue.split("»\n") {
        let (output, command) = part.split_once('«').unwrap_or((part, ""));
        print!("{output}");
        std::io::stdout().flush().unwrap();
        assert_eq!(typed.next().unwrap().unwrap(), command);
    }
    ExitCode::FAILURE
}

pub fn lanes_case(cx: &Cx) -> Result<()> {
    let mut gdb = cx.launch_bare().debug()?;
    let stop = gdb.run_to_wave("lane-info.cpp:18", [0, 0, 0], 2)?;
    cx.check_eq(
        "the stop",
        (stop.function(), &stop.lanes[..]),
        ("bar", &[0, 2, 4][..]),
    );
    cx.check_eq("used lanes", gdb.lane_numbers(Used)?, [0, 1, 2, 3, 4]);
    cx.snapshot("partial wave", &gdb.last_transcript());
    cx.check_eq("active lanes", gdb.lane_numbers(Active)?, [0, 2, 4]);
    cx.check_eq("inactive lanes", gdb.lane_numbers(Inactive)?, [1, 3]);
    cx.check_eq(
        "arguments",
        gdb.ints_on_lanes(Active, "item")?,
        [(0, 64), (2, 66), (4, 68)],
    );
    cx.check_eq(
        "locals",
        gdb.ints_on_lanes(Active, "tenfold")?,
        [(0, 640), (2, 660), (4, 680)],
    );
    let waves = gdb.waves()?;
    cx.check_eq(
        "warps",
        waves
            .iter()
            .map(|warp| (warp.wave.unwrap().index.unwrap(), warp.current))
            .collect::<Vec<_>>(),
        [(0, false), (1, false), (2, true)],
    );
    cx.check_eq(
        "the stop's warp keeps its number",
        stop.thread,
        Some(waves[2].id),
    );
    Ok(())
}

pub fn attach_case(cx: &Cx) -> Result<()> {
    let dialogue = include_str!("../fixtures/cuda/attach.txt");
    let pid = dialogue
        .split_once("«attach ")
        .unwrap()
        .1
        .split('»')
        .next()
        .unwrap()
        .parse()
        .unwrap();
    let mut gdb = cx.launch_bare().debug()?;
    gdb.attach(pid)?;
    let rank = Rank::sample(&mut gdb, pid)?;
    let stacks: Vec<Vec<&str>> = rank
        .waves
        .iter()
        .map(|(_, frames)| frames.iter().map(|frame| &*frame.function).collect())
        .collect();
    cx.check_eq(
        "each warp's stack",
        stacks,
        vec![vec!["barrier_all_wg", "exchange"]; 4],
    );
    Ok(())
}

/// A toolkit whose every program prints what `lister` does.
fn toolkit(lab: &Lab, dialogue: &str, lister: &str) {
    let this = std::env::current_exe().unwrap();
    write_script(
        lab.path("cuda/bin/cuda-gdb"),
        &format!(
            "exec '{}' --replay '{CHECKOUT}/tests/fixtures/cuda/{dialogue}.txt' \"$@\"",
            this.display()
        ),
    );
    write_script(lab.path("lister"), lister);
    let nvcc = format!(
        "while [ $# -gt 0 ]; do case $1 in -MF) : > \"$2\";; -o) cp '{}' \"$2\";; --version) echo stand-in;; esac; shift; done",
        lab.path("lister").display()
    );
    write_script(lab.path("cuda/bin/nvcc"), &nvcc);
}

fn on_cuda(lab: &Lab, arguments: &str) -> std::process::Command {
    let mut command = lab.command(&format!("--cache-dir cache {arguments}"));
    command
        .env("GDBCASES_TARGET", "cuda")
        .env("CUDA_HOME", lab.path("cuda"));
    command
}

const H100: &str = r"printf 'device\t0000:00:06\tsm_90\t32\t0\tH100\n'";

fn the_dialect_reads_lanes() {
    let lab = Lab::new();
    toolkit(&lab, "lane-info", H100);
    lab.write(
        "snapshots/replay-lanes/partial-wave@cuda.snap",
        include_str!("../../snapshots/lane-info/partial-wave@cuda.snap"),
    );
    assert_contains(
        &expect_exit(on_cuda(&lab, "--tests replay-lanes"), 0),
        "Checks: 9 PASS",
    );
    assert_contains(
        &lab.read("out/outputs/replay-lanes/gdb.cmd"),
        "CUDA_VISIBLE_DEVICES=0 ",
    );
}

fn the_dialect_reads_an_attached_process() {
    let lab = Lab::new();
    toolkit(&lab, "attach", H100);
    assert_contains(
        &expect_exit(on_cuda(&lab, "--tests replay-attach"), 0),
        "Target cuda (sm_90, wave size 32; NVIDIA (R) cuda-gdb 13.0)",
    );
}

fn auto_needs_a_working_gpu() {
    for (lister, picked) in [
        (H100, "auto picks cuda"),
        ("echo no device; exit 1", "auto picks sim"),
    ] {
        let lab = Lab::new();
        toolkit(&lab, "attach", lister);
        assert_contains(
            &expect_exit(
                crate::support::without_rocm(
                    on_cuda(&lab, "doctor").env("GDBCASES_TARGET", "auto"),
                ),
                0,
            ),
            picked,
        );
    }
}
