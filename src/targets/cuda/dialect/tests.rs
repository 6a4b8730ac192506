//! The parsers against dialogues from a real GPU. `tests/trials/cuda.rs` plays them back whole.

use super::{CudaGdb, parse};
use crate::debugger::Dialect;
use crate::model::{LaneState, StopReason, WaveId};

const LANE_INFO: &str = include_str!("../../../../tests/fixtures/cuda/lane-info.txt");
const ASSERT: &str = include_str!("../../../../tests/fixtures/cuda/assert.txt");
const AGENTS: &str = include_str!("../../../../tests/fixtures/cuda/agents.txt");

fn reply<'a>(dialogue: &'a str, command: &str) -> &'a str {
    dialogue
        .split_once(&format!("«{command}»\n"))
        .unwrap()
        .1
        .split("(gdb) ")
        .next()
        .unwrap()
}

#[test]
fn tables() {
    let lanes = parse::lanes(reply(LANE_INFO, "info cuda lanes"), WaveId::default()).unwrap();
    assert_eq!(
        (lanes.len(), lanes[3].state, lanes[3].id.work_item),
        (5, LaneState::Inactive, Some([67, 0, 0]))
    );
    let items = parse::work_items(reply(LANE_INFO, "info cuda threads kernel 0")).unwrap();
    assert_eq!(
        (items.len(), items[64].current, items[64].frame.line),
        (69, true, Some(18))
    );
    assert_eq!(
        parse::kernels(reply(LANE_INFO, "info cuda kernels")).unwrap()[0].grid,
        [69, 1, 1]
    );
    let agent = parse::devices(reply(AGENTS, "info cuda devices"))
        .unwrap()
        .remove(0);
    assert_eq!(
        (&*agent.name, &*agent.architecture, agent.current),
        ("NVIDIA H100 80GB HBM3", "sm_90", true)
    );
    assert!(parse::lanes("Undefined info command.\n", WaveId::default()).is_err());
}

#[test]
fn stops() {
    let reports = CudaGdb::default().stops(ASSERT);
    let seen: Vec<_> = reports
        .iter()
        .map(|report| {
            (
                &report.stop.reason,
                report.stop.switched_to.and_then(|lane| lane.wave.group),
            )
        })
        .collect();
    let assertion = StopReason::Signal("CUDA_EXCEPTION_12".into());
    assert_eq!(
        seen,
        [
            (&StopReason::Breakpoint(1), None),
            (&StopReason::Breakpoint(2), Some([23, 0, 0])),
            (&assertion, Some([23, 0, 0]))
        ]
    );
}

#[test]
fn normalising_masks_the_hardware_place() {
    let normal = CudaGdb::default().normalize(reply(LANE_INFO, "thread"));
    assert_eq!(
        normal,
        "[Current focus set to CUDA kernel <n>, grid <n>, block (0,0,0), thread (64,0,0), device <n>, sm <n>, warp <n>, lane 0]\n"
    );
}
