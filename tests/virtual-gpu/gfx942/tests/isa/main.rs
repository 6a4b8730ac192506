//! The decoder against LLVM's disassembler, arithmetic against the host, and what waves do at traps.

mod arithmetic;
mod decoder;
#[path = "../support/mod.rs"]
mod support;
mod waves;

/// The seed of the random tests. `SEED` gives another.
fn seed() -> u64 {
    std::env::var("SEED").map_or(942, |seed| seed.parse().expect("SEED is a number"))
}
