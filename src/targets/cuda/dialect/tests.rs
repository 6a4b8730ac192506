//! What the replay of a real GPU's recording, in `tests/driver/replay.rs`, does not show.

use super::{CudaGdb, parse};
use crate::gdb::model::WaveId;
use crate::gdb::session::Dialect;

#[test]
fn an_error_is_no_table_of_lanes() {
    assert!(parse::lanes("Undefined info command.\n", WaveId::default()).is_err());
}

#[test]
fn normalising_masks_the_hardware_place() {
    let focus = |place: &str| format!("[Current focus set to CUDA {place}, lane 0]\n");
    let here = focus("kernel 0, grid 1, block (0,0,0), thread (64,0,0), device 0, sm 124, warp 2");
    assert_eq!(
        CudaGdb::default().normalize(&here),
        focus("kernel <n>, grid <n>, block (0,0,0), thread (64,0,0), device <n>, sm <n>, warp <n>")
    );
}
