//! `functions.c`, compiled by clang for the host and for the GPU.

use crate::seed;
use crate::support::llvm::output_of;
use crate::support::machine::{Machine, compiler};
use std::array::from_fn;
use std::collections::BTreeMap;
use std::process::Command;

struct Sample {
    function: String,
    arguments: [u64; 3],
    result: u64,
}

fn samples_from_host() -> Vec<Sample> {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("host");
    output_of(compiler().args(["-lm", "-o"]).arg(&program));
    let parse = |line: &str| {
        let mut words = line.split(' ');
        let function = words.next().unwrap().into();
        let [a, b, c, result] = from_fn(|_| words.next().unwrap().parse().unwrap());
        Sample {
            function,
            arguments: [a, b, c],
            result,
        }
    };
    output_of(Command::new(program).arg(seed().to_string()))
        .lines()
        .map(parse)
        .collect()
}

/// Calls a function with a sample in each lane, and says what goes wrong first.
fn fault(machine: &mut Machine, name: &str, lanes: [&Sample; 64], exec: u64) -> Option<String> {
    let results = match machine.call(name, &lanes.map(|sample| sample.arguments), exec) {
        Ok(results) => results,
        Err(error) => return Some(error.to_string()),
    };
    let lane =
        (0..64).find(|&lane| exec >> lane & 1 != 0 && results[lane] != lanes[lane].result)?;
    let Sample {
        arguments, result, ..
    } = lanes[lane];
    Some(format!(
        "{arguments:x?} gives {:x}, not {result:x}, in lane {lane} of {exec:x}",
        results[lane]
    ))
}

fn agrees_with_host(level: &str) {
    let samples = samples_from_host();
    assert!(samples.len() > 30_000);
    let mut machine = Machine::with_functions(level);
    let mut random = fastrand::Rng::with_seed(seed());
    let mut faults = BTreeMap::new();
    let mut check = |entry: &str, lanes: [&Sample; 64], exec: u64| {
        let name = format!("{entry}_{}", lanes[0].function);
        if let Some(fault) = fault(&mut machine, &name, lanes, exec) {
            faults.entry(name).or_insert(fault);
        }
    };
    for wave in samples.as_chunks::<64>().0 {
        for exec in [u64::MAX, random.u64(..), 1] {
            check("lanes", wave.each_ref(), exec);
        }
        for sample in wave {
            check("uniform", [sample; 64], 1 << random.u32(..64));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn unoptimised_code_agrees_with_the_host() {
    agrees_with_host("-O0");
}

#[test]
fn optimised_code_agrees_with_the_host() {
    agrees_with_host("-O3");
}
