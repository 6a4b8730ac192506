//! The ways in which amd-dbgapi refuses a GPU. Each comes from the hardware, its firmware, the
//! driver or the runtime, so none is a result of the debugger's.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::machine::target::Device;
use crate::sys::files;
use crate::sys::text::re;

const TOPOLOGY: &str = "/sys/devices/virtual/kfd/kfd/topology/nodes";
/// `HSA_CAP_TRAP_DEBUG_SUPPORT` of `linux/kfd_sysfs.h`.
const CAN_BE_DEBUGGED: u64 = 0x8000;

/// Whether this line says that no GPU of the process can be debugged.
pub(super) fn refuses_every_gpu(line: &str) -> bool {
    re!(concat!(
        r"^(?:amd-dbgapi: |warning: )+(?:unable to enable GPU debugging|At least one agent is busy",
        r"|AMD GPU driver's version|AMD GPU runtime's r_debug::r_version)"
    ))
    .is_match(line)
}

/// A warning that one GPU cannot be debugged.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct GpuRefusal {
    /// The kernel driver's number for it.
    gpu_id: u64,
    /// Only some wordings name it.
    architecture: Option<String>,
    reason: String,
}

impl GpuRefusal {
    pub fn in_line(line: &str) -> Option<Self> {
        let found = re!(
            r"^(?:amd-dbgapi: |warning: )+(?:os_agent_id|AMD GPU gpu_id) (\d+)\b.* not supported"
        )
        .captures(line)?;
        let architecture = re!(r"architecture (gfx\S+) not").captures(line);
        let reason = match re!(r"firmware version \d+").find(line) {
            Some(firmware) => format!("amd-dbgapi does not support its {}", firmware.as_str()),
            None => super::debugger::UNSUPPORTED.into(),
        };
        Some(Self {
            gpu_id: found[1].parse().ok()?,
            architecture: architecture.map(|name| name[1].into()),
            reason,
        })
    }

    /// The reason, if the warning is about `device`. One that cannot be traced to a GPU counts
    /// against all of them, since the cases would otherwise blame the debugger.
    pub fn objection(&self, device: &Device, nodes: &[KfdNode]) -> Option<String> {
        let node = nodes.iter().find(|node| node.gpu_id == self.gpu_id);
        let applies = match (&self.architecture, node) {
            (Some(architecture), _) => *architecture == device.architecture,
            (None, Some(node)) => node.is(device),
            (None, None) => true,
        };
        applies.then(|| self.reason.clone())
    }
}

/// A GPU as the kernel driver describes it.
pub(super) struct KfdNode {
    gpu_id: u64,
    /// On the PCI bus, as a device's lock name begins.
    place: String,
    can_be_debugged: bool,
}

impl KfdNode {
    pub fn all() -> Vec<Self> {
        let read = |folder: &Path| {
            let text = |name| files::read_text(&folder.join(name)).ok();
            Self::parse(&text("gpu_id")?, &text("properties")?)
        };
        let folders = std::fs::read_dir(TOPOLOGY).into_iter().flatten().flatten();
        folders.filter_map(|entry| read(&entry.path())).collect()
    }

    /// `None` for a CPU, whose id is 0.
    fn parse(gpu_id: &str, properties: &str) -> Option<Self> {
        let property = |name: &str| {
            let mut rows = properties.lines().filter_map(|row| row.split_once(' '));
            rows.find(|(key, _)| *key == name)?.1.parse::<u64>().ok()
        };
        let location = property("location_id")?;
        let domain = property("domain").unwrap_or(0);
        let (bus, slot) = ((location >> 8) & 0xff, (location >> 3) & 0x1f);
        Some(Self {
            gpu_id: gpu_id.trim().parse().ok().filter(|&id| id != 0)?,
            place: format!("{domain:04x}:{bus:02x}:{slot:02x}"),
            can_be_debugged: property("capability")? & CAN_BE_DEBUGGED != 0,
        })
    }

    fn is(&self, device: &Device) -> bool {
        device.lock_name.starts_with(&self.place)
    }

    /// amd-dbgapi passes over such a GPU without a word.
    pub fn objection(&self, device: &Device) -> Option<String> {
        (self.is(device) && !self.can_be_debugged)
            .then(|| "the kernel driver cannot debug it".into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn device(lock_name: &str, architecture: &str) -> Device {
        Device {
            id: String::new(),
            lock_name: lock_name.into(),
            name: String::new(),
            architecture: architecture.into(),
            features: Vec::new(),
            wave_size: 64,
            host_native_atomics: false,
        }
    }

    fn node(capability: u64) -> KfdNode {
        let properties = format!("location_id 18952\ndomain 1\ncapability {capability}\n");
        KfdNode::parse("7\n", &properties).unwrap()
    }

    #[test]
    fn each_wording_leaves_out_its_own_gpu_alone() {
        let refused = device("0001:4a:01.0", "gfx1250-strict");
        let other = device("0001:4b:00.0", "gfx1250");
        let nodes = [node(CAN_BE_DEBUGGED)];
        for line in [
            "warning: os_agent_id 7 (`Card'): architecture gfx1250-strict not supported.",
            "amd-dbgapi: warning: os_agent_id 7: `Card' architecture not supported.",
            "warning: AMD GPU gpu_id 7's firmware version 402 not supported",
        ] {
            let refusal = GpuRefusal::in_line(line).unwrap();
            assert!(refusal.objection(&refused, &nodes).is_some(), "{line}");
            assert_eq!(refusal.objection(&other, &nodes), None, "{line}");
            assert!(!refuses_every_gpu(line), "{line}");
        }
    }

    #[test]
    fn a_warning_about_an_unknown_gpu_leaves_out_all() {
        let line = "warning: AMD GPU gpu_id 9's firmware version 402 not supported";
        let objection = GpuRefusal::in_line(line)
            .unwrap()
            .objection(&device("0001:4b:00.0", "gfx942"), &[]);
        assert!(objection.unwrap().ends_with("firmware version 402"));
    }

    #[test]
    fn a_gpu_without_the_drivers_debug_support_is_left_out() {
        let gpu = device("0001:4a:01.0", "gfx942");
        assert!(node(0x280).objection(&gpu).is_some());
        assert_eq!(node(0x2007_a280).objection(&gpu), None);
    }
}
