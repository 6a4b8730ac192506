//! The waves that share an LDS and a barrier.

use gfx942::{Lanes, Pause, Surroundings, Wave, sgpr};

use super::bus::WaveBus;
use super::repetition::Repetition;
use super::{Activity, Shift};
use crate::failure::Result;
use crate::memory::AddressSpace;

/// The number of instructions in a wave's turn.
const TURN: u32 = 512;

/// A wave that has begun and not ended.
pub struct Resident {
    pub wave: Wave,
    pub scratch_slot: Option<u32>,
    /// From a suspension until the wave next runs, its scratch is in memory, for the debugger.
    is_scratch_in_memory: bool,
    pub is_at_barrier: bool,
    has_ended: bool,
    repetition: Repetition,
}

impl Resident {
    pub fn new(wave: Wave, scratch_slot: Option<u32>) -> Self {
        Self {
            wave,
            scratch_slot,
            is_scratch_in_memory: false,
            is_at_barrier: false,
            has_ended: false,
            repetition: Repetition::default(),
        }
    }

    pub fn store_scratch(&mut self, memory: &AddressSpace) -> Result {
        if !std::mem::replace(&mut self.is_scratch_in_memory, true) {
            let address = self.wave.pair(sgpr::FLAT_SCRATCH);
            memory.write_slice(address, self.wave.scratch.as_flattened())?;
        }
        Ok(())
    }

    fn load_scratch(&mut self, memory: &AddressSpace) -> Result {
        const ZEROS: Lanes = [0; gfx942::LANES];
        if std::mem::take(&mut self.is_scratch_in_memory) {
            let wave = &mut self.wave;
            let (address, stored) = (wave.pair(sgpr::FLAT_SCRATCH), wave.scratch.len());
            wave.scratch.resize(wave.scratch_size as usize / 4, ZEROS);
            memory.read_slice(address, wave.scratch.as_flattened_mut())?;
            while wave.scratch.len() > stored && wave.scratch.last() == Some(&ZEROS) {
                wave.scratch.pop();
            }
        }
        Ok(())
    }

    /// Runs the wave, or takes it past its barrier.
    fn take_turn(&mut self, lds: &mut [u8], shift: &mut Shift) -> Result<Activity> {
        self.load_scratch(shift.memory)?;
        let mut around = Surroundings {
            bus: &mut WaveBus {
                gpu: shift.gpu,
                memory: shift.memory,
                interrupts: &mut shift.interrupts,
            },
            lds,
            code: shift.code,
            settings: &shift.settings,
        };
        let mut budget = TURN;
        let pause = match self.is_at_barrier {
            true => self.wave.pass_barrier(&mut around)?,
            false => self.wave.run(&mut around, &mut budget)?,
        };
        *shift.instructions += u64::from(TURN - budget).max(1);
        self.is_at_barrier = pause == Pause::Barrier;
        self.has_ended = pause == Pause::Ended;
        Ok(match pause {
            Pause::Halted | Pause::Ended => Activity::Progress,
            _ if self.repetition.observe(&self.wave) => Activity::Spinning,
            _ => Activity::Computing,
        })
    }
}

pub struct Workgroup {
    pub waves: Vec<Resident>,
    pub lds: Vec<u8>,
}

impl Workgroup {
    /// Gives each wave a turn. The scratch slots of those that end go to `free_slots`.
    pub fn run(&mut self, shift: &mut Shift, free_slots: &mut Vec<u32>) -> Result<Activity> {
        let mut activity = Activity::Idle;
        let is_barrier_open = self.waves.iter().all(|one| one.is_at_barrier);
        for resident in &mut self.waves {
            if !resident.wave.is_halted() && (is_barrier_open || !resident.is_at_barrier) {
                activity = activity.max(resident.take_turn(&mut self.lds, shift)?);
            }
        }
        let ended = self.waves.extract_if(.., |one| one.has_ended);
        free_slots.extend(ended.filter_map(|one| one.scratch_slot));
        Ok(activity)
    }
}
