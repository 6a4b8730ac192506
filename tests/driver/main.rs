//! Tests of `rocgdb-tests`, as its users run it. They are one program, so that they link once and
//! no core waits for the last test of each topic. `cargo test --test driver replay::` runs a topic.

mod cache;
mod commands;
mod compare;
mod debug;
mod layers;
mod planted_bugs;
mod record;
mod replay;
mod rocm;
mod sim;
#[path = "../support/mod.rs"]
mod support;
mod table;
mod testsuite;
mod wording;
