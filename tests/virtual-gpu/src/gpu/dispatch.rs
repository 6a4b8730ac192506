//! A kernel's grid, of which as many workgroups run at once as the GPU has room for.

use gfx942::{LANES, sgpr};

use super::kernel::Kernel;
use super::workgroup::{Resident, Workgroup};
use super::{Activity, LaunchSettings, Shift};
use crate::abi::{DispatchPacket, exception};
use crate::failure::{Result, not_modelled};
use crate::topology::{
    COMPUTE_UNITS, LDS_PER_UNIT, SIMDS_PER_UNIT, VGPRS_PER_SIMD, WAVES_PER_SIMD,
};

pub const LDS_GRANULE: u32 = 512;

/// The memory that the runtime has given a queue for its waves' scratch.
#[derive(Clone, Copy, Default)]
pub struct ScratchPool {
    pub address: u64,
    pub slots: u32,
    pub bytes_per_wave: u32,
}

pub struct Dispatch {
    pub kernel: Kernel,
    pub scratch: ScratchPool,
    pub groups: Vec<Workgroup>,
    packet: DispatchPacket,
    free_slots: Vec<u32>,
    /// How many workgroups can run at once.
    room: usize,
    launched: u64,
}

fn waves_for(size: [u32; 3]) -> u32 {
    size.iter().product::<u32>().div_ceil(LANES as u32)
}

/// How many workgroups fit on a compute unit, or the exception that says why none does.
pub fn groups_per_unit(packet: &DispatchPacket, kernel: &Kernel) -> std::result::Result<u32, u64> {
    let items: u64 = packet.group_size.map(u64::from).iter().product();
    if !(1..=1024).contains(&items) {
        return Err(exception::PACKET_GROUP_SIZE_INVALID);
    }
    if packet.lds_size > LDS_PER_UNIT {
        return Err(exception::PACKET_LDS_SIZE_INVALID);
    }
    let waves = WAVES_PER_SIMD.min(VGPRS_PER_SIMD / kernel.vector_registers()) * SIMDS_PER_UNIT;
    let by_registers = waves / waves_for(packet.group_size.map(u32::from));
    if by_registers == 0 || kernel.vgprs() > kernel.vector_registers() {
        return Err(exception::PACKET_REGISTERS_INVALID);
    }
    let by_lds = LDS_PER_UNIT.checked_div(packet.lds_size.next_multiple_of(LDS_GRANULE));
    Ok(by_registers.min(by_lds.unwrap_or(u32::MAX)))
}

impl Dispatch {
    /// A kernel that needs no scratch gets a pool with no slots.
    pub fn new(
        packet: DispatchPacket,
        kernel: Kernel,
        groups_per_unit: u32,
        scratch: ScratchPool,
    ) -> Result<Self> {
        let mut room = groups_per_unit * COMPUTE_UNITS;
        if packet.scratch_size > 0 {
            room = room.min(scratch.slots / waves_for(packet.group_size.map(u32::from)));
        }
        if room == 0 {
            return Err(not_modelled("scratch that is too small for one workgroup"));
        }
        Ok(Self {
            kernel,
            scratch,
            groups: Vec::new(),
            packet,
            free_slots: (0..scratch.slots).rev().collect(),
            room: room as usize,
            launched: 0,
        })
    }

    /// The ids of the next workgroup, with x running fastest.
    fn next_ids(&self) -> Option<[u32; 3]> {
        let mut rest = self.launched;
        let mut ids = [0; 3];
        for (axis, id) in ids.iter_mut().enumerate() {
            let count = self.packet.grid_size[axis].div_ceil(self.packet.group_size[axis].into());
            *id = rest.checked_rem(count.into())? as u32;
            rest /= u64::from(count);
        }
        (rest == 0).then_some(ids)
    }

    fn launch(&mut self, ids: [u32; 3], settings: LaunchSettings) {
        // A workgroup at the grid's edge may be smaller.
        let size = std::array::from_fn(|axis| {
            let full = u32::from(self.packet.group_size[axis]);
            full.min(self.packet.grid_size[axis] - ids[axis] * full)
        });
        let waves = (0..waves_for(size)).map(|position| {
            let mut wave = self.kernel.wave(ids, size, position, settings);
            let slot = self.free_slots.pop();
            if let Some(slot) = slot {
                let offset = u64::from(slot) * u64::from(self.scratch.bytes_per_wave);
                wave.set_pair(sgpr::FLAT_SCRATCH, self.scratch.address + offset);
                wave.scratch_size = self.scratch.bytes_per_wave / LANES as u32;
            }
            Resident::new(wave, slot)
        });
        let group = Workgroup {
            waves: waves.collect(),
            lds: vec![0; self.packet.lds_size.next_multiple_of(LDS_GRANULE) as usize],
        };
        self.groups.push(group);
        self.launched += 1;
    }

    /// Launches what there is room for, and gives each wave a turn.
    pub fn run(&mut self, shift: &mut Shift) -> Result<Activity> {
        let mut activity = Activity::Idle;
        while self.groups.len() < self.room
            && let Some(ids) = self.next_ids()
        {
            self.launch(ids, shift.launch);
            activity = Activity::Progress;
        }
        for group in &mut self.groups {
            activity = activity.max(group.run(shift, &mut self.free_slots)?);
        }
        self.groups.retain(|group| !group.waves.is_empty());
        Ok(activity)
    }

    pub fn is_complete(&self) -> bool {
        self.groups.is_empty() && self.next_ids().is_none()
    }
}
