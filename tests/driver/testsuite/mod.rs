//! `.exp` files as jobs: small ones of our own, under the real `runtest` and GDB's real library.

mod adoption;
mod aids;
mod compiler;
mod false_passes;
mod lab;
mod leases;
mod probes;
mod results;
mod selection;
mod signals;
mod surroundings;
