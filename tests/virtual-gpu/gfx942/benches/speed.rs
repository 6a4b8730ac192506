//! How many wave instructions run in a CPU second, over all of `functions.c`.

#[path = "../tests/support/mod.rs"]
mod support;

use support::machine::Machine;

fn cpu_seconds() -> f64 {
    let statistics = std::fs::read_to_string("/proc/thread-self/schedstat").unwrap();
    let nanoseconds: f64 = statistics.split(' ').next().unwrap().parse().unwrap();
    nanoseconds / 1e9
}

fn main() {
    let arguments = std::array::from_fn(|_| [(); 3].map(|()| fastrand::u64(..)));
    for level in ["-O0", "-O3"] {
        let mut machine = Machine::with_functions(level);
        let names: Vec<_> = machine
            .symbols
            .keys()
            .filter(|name| name.starts_with("lanes_"))
            .cloned()
            .collect();
        let names: Vec<_> = names.iter().filter(|name| !name.contains('.')).collect();
        for (lanes, exec) in [("all lanes", u64::MAX), ("one lane", 1)] {
            let (started, before) = (cpu_seconds(), machine.executed);
            while machine.executed - before < 10_000_000 {
                for name in &names {
                    machine.call(name, &arguments, exec).unwrap();
                }
            }
            let rate = (machine.executed - before) as f64 / (cpu_seconds() - started);
            println!(
                "{level}, {lanes}: {:.1} million instructions a CPU second",
                rate / 1e6
            );
        }
    }
}
