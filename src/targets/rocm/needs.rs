//! Which needs an AMD set-up does not meet.
//!
//! A feature counts as missing only where the debugger is known not to have it yet. Behaviour is
//! never tried out, since a regression would then turn its own test into a skip.

use super::compiler;
use super::debugger::{self, HIP_LANGUAGE, LANES, PRECISE_MEMORY};
use crate::compile::mpi;
use crate::machine::facts::Version;
use crate::machine::need::TargetNeed;
use crate::machine::target::Target;

pub(super) const NO_LANES: &str =
    "needs ROCgdb; this GDB has waves, but no lanes, device variables or device backtraces";

#[deny(clippy::wildcard_enum_match_arm)]
pub(super) fn lacks(target: &Target, need: TargetNeed) -> Option<String> {
    let gdb = &target.debugger;
    let pool = &target.pool;
    let is_upstream = !gdb.knows(LANES);
    let is_before = |first| debugger::release(gdb).is_some_and(|release| release < first);
    // The hip language came early in 2026, so a ROCgdb without it lacks that year's fixes.
    let is_before_2026 = !gdb.knows(HIP_LANGUAGE)
        && Version::in_line(&gdb.version).is_some_and(|version| version.major < 18);
    let because = |is_unmet: bool, reason: &str| is_unmet.then(|| reason.to_owned());
    match need {
        TargetNeed::Lanes | TargetNeed::LanesInMi => because(is_upstream, NO_LANES),
        TargetNeed::RocgdbWording | TargetNeed::AddressSpaces => {
            because(is_upstream, "needs ROCgdb; this GDB lacks its commands")
        }
        TargetNeed::WaveNames => because(
            is_upstream || is_before(Version::new(7, 2)),
            "needs the ROCgdb of ROCm 7.2 or later, which names waves after their kernels",
        ),
        TargetNeed::HipLanguage => because(
            !gdb.knows(HIP_LANGUAGE),
            "needs the hip language, which ROCgdb has from ROCm 7.11",
        ),
        TargetNeed::RepeatedStopRequests => because(
            is_before_2026,
            "needs GDB 18 or a ROCgdb of 2026, where a wave may be asked twice to stop",
        ),
        TargetNeed::TrapsWhileStepping => because(
            is_before_2026,
            "needs GDB 18 or a ROCgdb of 2026, which reports a trap that is stepped over",
        ),
        TargetNeed::AmdgpuSettings => because(
            !gdb.knows(PRECISE_MEMORY),
            "the debugger has no amdgpu settings",
        ),
        TargetNeed::PreciseMemory => because(
            !gdb.knows(PRECISE_MEMORY) || pool.refuses_precise_memory,
            "the debugger cannot report memory faults precisely on these GPUs",
        ),
        TargetNeed::PeerAccess => because(
            !pool.has_peer_access,
            "needs several GPUs that can reach each other's memory",
        ),
        TargetNeed::CooperativeLaunch => because(
            pool.devices.iter().any(|device| {
                !super::architecture::debugs_cooperative_kernels(&device.architecture)
            }),
            "on gfx110x, KFD gives no grid-wide barrier to a process that is being debugged",
        ),
        TargetNeed::SharedDevice => {
            let processor = pool.serializing_gpu.as_ref()?;
            Some(format!(
                "a machine with a {processor} debugs one process at a time"
            ))
        }
        TargetNeed::RocShmem => {
            let found = compiler::rocshmem(&target.compiler).and(mpi::wrapper(&target.compiler));
            found.err().map(|error| error.to_string())
        }
        TargetNeed::WaveThreads
        | TargetNeed::LockStep
        | TargetNeed::NonStop
        | TargetNeed::LateCodeLoading
        | TargetNeed::GpuCode
        | TargetNeed::AmdIsa
        | TargetNeed::AmdRuntime
        | TargetNeed::DeviceWatchpoints
        | TargetNeed::MultiInferior => None,
    }
}
