//! Cases that measure one thing each, as their namesakes in `gdb.bench/` do.

use std::io::Write;
use std::time::Instant;

use gdbcases::{Case, Cx, Debugger, Exit, Program, Result};

pub const ROUND_TRIPS: u32 = 2000;

/// `suite`, `probes`, `leases`, `waiting=N` or `trivial=N`.
pub fn cases(which: &str) -> Vec<Case> {
    let numbered = |count: &str, body| {
        let case = move |number| {
            Case::new(format!("case-{number:04}").leak(), body)
                .programs(|| vec![Program::new(WAIT)])
        };
        (0..count.parse::<u32>().unwrap()).map(case).collect()
    };
    match which.split_once('=') {
        Some(("waiting", count)) => numbered(count, waiting as fn(&Cx) -> Result<()>),
        Some((_, count)) => numbered(count, trivial),
        None if which == "suite" => crate::cases::ALL.to_vec(),
        None if which == "leases" => crate::lease_row::cases(),
        None => vec![
            Case::new("round-trips", round_trips),
            Case::new("bulk", bulk),
            Case::new("idle", idle),
        ],
    }
}

pub const WAIT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/dejagnu/wait.cpp");

/// Adds a figure to the file in `BENCH_NOTES`.
pub fn note(name: &str, value: f64) {
    let file = std::fs::File::options()
        .append(true)
        .create(true)
        .open(std::env::var_os("BENCH_NOTES").unwrap());
    file.unwrap()
        .write_all(format!("{name} {value}\n").as_bytes())
        .unwrap();
}

pub fn own_cpu() -> f64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}

pub fn peak_mebibytes() -> f64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status
        .lines()
        .find(|line| line.starts_with("VmHWM"))
        .unwrap();
    line.split_whitespace()
        .nth(1)
        .unwrap()
        .parse::<f64>()
        .unwrap()
        / 1024.0
}

pub fn bulk_command(lines: usize) -> String {
    format!("python for i in range({lines}): print('L%08d ' % i + 'x' * 69)")
}

fn timed(cx: &Cx, body: impl FnOnce(&mut Debugger) -> Result<()>) -> Result<()> {
    let mut gdb = cx.launch_bare().debug()?;
    let start = Instant::now();
    let cpu = own_cpu();
    body(&mut gdb)?;
    note("seconds", start.elapsed().as_secs_f64());
    note("cpu", own_cpu() - cpu);
    note("mebibytes", peak_mebibytes());
    Ok(())
}

fn round_trips(cx: &Cx) -> Result<()> {
    timed(cx, |gdb| {
        for number in 1..=ROUND_TRIPS {
            let value = gdb.print_int(&number.to_string())?;
            cx.check_eq(format!("print {number}"), value, number.into());
        }
        Ok(())
    })
}

fn bulk(cx: &Cx) -> Result<()> {
    let lines = std::env::var("BENCH_LINES").unwrap().parse().unwrap();
    let pattern = regex::Regex::new("^L[0-9]+ x+$").unwrap();
    timed(cx, |gdb| {
        let reply = gdb.command(&bulk_command(lines))?;
        cx.check_eq(
            "every line comes",
            reply.lines().filter(|line| pattern.is_match(line)).count(),
            lines,
        );
        Ok(())
    })
}

fn idle(cx: &Cx) -> Result<()> {
    timed(cx, |gdb| {
        gdb.check_reply("it is silent", "shell sleep 5", "")
    })
}

fn waiting(cx: &Cx) -> Result<()> {
    cx.check_eq(
        "it ends",
        cx.launch(&cx.executable()?).spawn()?.wait()?,
        Exit::Code(0),
    );
    Ok(())
}

fn trivial(cx: &Cx) -> Result<()> {
    cx.check("it has a folder", cx.folder().is_dir());
    Ok(())
}
