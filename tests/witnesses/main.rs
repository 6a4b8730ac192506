//! Evidence that the cases are red when they should be, and only then.
//!
//! Each witness runs the whole suite on `sim`, so `cargo test` leaves them out. Run them with
//! `cargo test --test witnesses -- --nocapture --test-threads 1`.

mod blindness;
mod breakage;
mod quirks;
mod suite;
#[path = "../support/mod.rs"]
mod support;
