//! Runs beside each other: `compare`, `--baseline` and `history`.

mod cause_index;
mod changes;
mod earlier_run;
mod history;
mod pairing;
mod stored_run;

pub(crate) use changes::{TestScope, compare};
pub(crate) use earlier_run::EarlierRun;
pub(crate) use history::history;
