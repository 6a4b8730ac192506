//! A kernel's descriptor, and the registers with which its waves begin. The authority is "Initial
//! Kernel Execution State" in LLVM's AMDGPU guide.

use gfx942::{LANES, Wave, mode, sgpr, status};

use super::{LaunchSettings, bits};
use crate::abi::{DispatchPacket, KernelDescriptor};
use crate::failure::{Result, not_modelled};

/// A packet's kernel, with everything that its waves have in common.
pub struct Kernel {
    entry: u64,
    descriptor: KernelDescriptor,
    /// The user SGPRs, which come first.
    preamble: Vec<u32>,
    ring_slot: u32,
}

/// Where a packet is.
pub struct PacketPlace {
    pub address: u64,
    /// The runtime's `amd_queue_t`.
    pub queue: u64,
    /// The number of packets that the queue has had before.
    pub index: u64,
    pub ring_slot: u32,
}

impl Kernel {
    /// Arguments are not preloaded into SGPRs. As under old firmware, the kernel's first
    /// instructions load them.
    pub fn new(
        packet: &DispatchPacket,
        place: &PacketPlace,
        descriptor: KernelDescriptor,
    ) -> Result<Self> {
        let pair = |value: u64| vec![value as u32, (value >> 32) as u32];
        // Scratch is addressed by hardware here, so its buffer and its base carry nothing.
        let offered = [
            vec![0; 4],
            pair(place.address),
            pair(place.queue),
            pair(packet.arguments),
            pair(place.index),
            pair(0),
            vec![packet.scratch_size.next_multiple_of(4)],
        ];
        let is_wanted = |(bit, _): &(usize, _)| descriptor.properties >> bit & 1 != 0;
        let wanted = offered.into_iter().enumerate().filter(is_wanted);
        let mut preamble: Vec<u32> = wanted.flat_map(|(_, words)| words).collect();
        preamble.resize(bits(descriptor.rsrc2, 1, 5) as usize, 0);
        if bits(descriptor.rsrc2, 10, 1) != 0 {
            return Err(not_modelled("the SGPR with a workgroup's information"));
        }
        Ok(Self {
            entry: (packet.descriptor).wrapping_add_signed(descriptor.entry_offset),
            descriptor,
            preamble,
            ring_slot: place.ring_slot,
        })
    }

    /// VGPRs and AGPRs together.
    pub fn vector_registers(&self) -> u32 {
        (bits(self.descriptor.rsrc1, 0, 6) + 1) * 8
    }

    pub fn vgprs(&self) -> u32 {
        (bits(self.descriptor.rsrc3, 0, 6) + 1) * 4
    }

    /// They are allocated in blocks of 16, and include VCC and the scratch base.
    pub fn sgprs(&self) -> u32 {
        let asked = (bits(self.descriptor.rsrc1, 6, 4) + 1) * 8;
        asked.next_multiple_of(16).min(112)
    }

    fn mode(&self, launch: LaunchSettings) -> u32 {
        let KernelDescriptor { rsrc1, rsrc2, .. } = self.descriptor;
        let own_exceptions = match launch.replaces_exceptions {
            true => 0,
            false => bits(rsrc2, 24, 7) | bits(rsrc2, 13, 2) << 7,
        };
        let (rounding, clamps, is_ieee) =
            (bits(rsrc1, 12, 8), bits(rsrc1, 21, 1), bits(rsrc1, 23, 1));
        rounding
            | clamps << 8
            | is_ieee << 9
            | (own_exceptions | launch.exceptions) << mode::EXCP_EN_SHIFT
    }

    /// The wave at `position` in the workgroup with these ids and this size.
    pub fn wave(
        &self,
        ids: [u32; 3],
        size: [u32; 3],
        position: u32,
        launch: LaunchSettings,
    ) -> Wave {
        let agprs = self.vector_registers() - self.vgprs();
        let mut wave = Wave::new(self.vgprs() as usize, agprs as usize);
        wave.pc = self.entry;
        wave.mode = self.mode(launch);

        let is_wanted = |&axis: &u32| bits(self.descriptor.rsrc2, 7 + axis, 1) != 0;
        let wanted_ids = (0..3).filter(is_wanted).map(|axis| ids[axis as usize]);
        let values = self.preamble.iter().copied().chain(wanted_ids);
        for (register, value) in wave.sgprs.iter_mut().zip(values) {
            *register = value;
        }
        wave.sgprs[sgpr::TTMP + 8..][..3].copy_from_slice(&ids);
        wave.sgprs[sgpr::TTMP + 11] = position | self.ring_slot << 6;

        let [width, height, depth] = size;
        let axes = bits(self.descriptor.rsrc2, 11, 2) + 1;
        let items = (position * LANES as u32..width * height * depth).take(LANES);
        let mut exec = 0;
        for (lane, item) in items.enumerate() {
            let (x, y, z) = (item % width, item / width % height, item / (width * height));
            wave.vgprs[0][lane] = bits(x | y << 10 | z << 20, 0, 10 * axes.min(3));
            exec |= 1 << lane;
        }
        wave.set_pair(sgpr::EXEC, exec);
        if launch.is_halted {
            wave.set_status(wave.status() | status::HALT);
        }
        wave
    }
}
