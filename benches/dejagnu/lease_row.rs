//! The leases of the suite on a real GPU, played on pretend ones.

use std::collections::BTreeMap;

use gdbcases::{Case, Cx, Exit, Program, Result};

use crate::probes::WAIT;
use crate::rows::{compare, medians};
use crate::sides::Bench;

/// Each lease lasts this share of its real time.
const SCALE: f64 = 0.4;

/// For each case and each of its variants, the seconds of each lease. `benches/gpu/bench.py leases`
/// prints the file.
fn recorded() -> BTreeMap<&'static str, Vec<Vec<f64>>> {
    serde_json::from_str(include_str!("../gpu/leases.json")).unwrap()
}

/// A stand-in for each recorded case, which is spread no wider than the real one.
pub fn cases() -> Vec<Case> {
    let mut cases = Vec::new();
    for (name, variants) in recorded() {
        let real = crate::cases::ALL.iter().find(|case| case.name() == name);
        let real = real.expect("leases.json names a case that is gone");
        let case = Case::new(name, play).programs(|| vec![Program::new(WAIT).host_only()]);
        cases.push(case.independent_variants(variants.len().min(real.parts())));
    }
    cases
}

fn play(cx: &Cx) -> Result<()> {
    let recorded = recorded();
    // The folder of a case has its name, and those of its parts lie inside.
    let mut folders = cx.folder().iter().rev();
    let variants = folders.find_map(|name| recorded.get(name.to_str()?));
    for (number, leases) in variants.unwrap().iter().enumerate() {
        cx.variant(format!("variant {number}"), || hold_in_turn(cx, leases));
    }
    Ok(())
}

fn hold_in_turn(cx: &Cx, leases: &[f64]) -> Result<()> {
    for (number, seconds) in leases.iter().enumerate() {
        let milliseconds = format!("{:.0}", seconds * SCALE * 1e3);
        let mut program = cx.launch(&cx.executable()?).arg(milliseconds).spawn()?;
        cx.check_eq(format!("lease {number}"), program.wait()?, Exit::Code(0));
    }
    Ok(())
}

pub fn on_eight_gpus(bench: &Bench) {
    let time = |gpus: u32| {
        let side = bench.ours_with("leases", &format!("-j16 --devices {gpus}"));
        bench.run([side]).seconds
    };
    // This builds the program, and teaches the runner which cases to start first.
    time(8);
    let [eight] = medians(3, || [time(8)]);
    compare(eight, &[("ours, on one GPU", time(1))]);
}
