//! The context save area, in which a debugger reads and changes the waves of a suspended queue.
//!
//! The authority is amd-dbgapi: `aql_queue_t::update_waves`, `control_stack_iterate` and
//! `cwsr_record_t::register_address`. After the header comes a control stack, which ends where the
//! waves begin. The first wave in the stack is the last in memory.

use gfx942::{Wave, sgpr};

use super::dispatch::{Dispatch, LDS_GRANULE};
use crate::abi::CreateQueue;
use crate::failure::{Result, not_modelled};
use crate::memory::AddressSpace;
use crate::topology::SHADER_ENGINES;

const HEADER_SIZE: u32 = 40;
const SPARE_BYTES: u64 = 64;
const VECTOR_SIZE: u64 = 256;
const HARDWARE_WORDS: usize = 16;
const TTMPS: usize = 16;

/// Where one wave's parts are.
struct Record {
    vgprs: u64,
    agprs: u64,
    /// The SGPRs, then the hardware registers, then the ttmps.
    scalars: u64,
    /// Only the first wave of a workgroup has it.
    lds: Option<u64>,
}

/// The record of each wave, in order, and the address at which the first one ends.
fn lay_out(dispatch: &Dispatch, start: u64) -> (Vec<Record>, u64) {
    let scalar_size = 4 * (u64::from(dispatch.kernel.sgprs()) + (HARDWARE_WORDS + TTMPS) as u64);
    let (mut records, mut end) = (Vec::new(), start);
    for group in dispatch.groups.iter().rev() {
        for (position, resident) in group.waves.iter().enumerate().rev() {
            let agprs = end + VECTOR_SIZE * resident.wave.vgprs.len() as u64;
            let scalars = agprs + VECTOR_SIZE * resident.wave.agprs.len() as u64;
            let lds = (position == 0).then_some(scalars + scalar_size);
            records.push(Record {
                vgprs: end,
                agprs,
                scalars,
                lds,
            });
            end = scalars + scalar_size + lds.map_or(0, |_| group.lds.len() as u64) + SPARE_BYTES;
        }
    }
    records.reverse();
    (records, end)
}

fn control_stack(dispatch: &Dispatch) -> Vec<u32> {
    let kernel = &dispatch.kernel;
    let slots_per_engine = dispatch.scratch.slots / SHADER_ENGINES;
    // The first two words are commands for the firmware.
    let mut stack = vec![0, 0];
    for group in &dispatch.groups {
        stack.push(
            1 << 31
                | (kernel.vgprs() / 4 - 1) << 24
                | (group.lds.len() as u32 / LDS_GRANULE) << 9
                | (kernel.sgprs() / 16) << 6
                | (kernel.vector_registers() / 8 - 1),
        );
        for (position, resident) in group.waves.iter().enumerate() {
            let (is_first, is_last) = (position == 0, position + 1 == group.waves.len());
            let scratch = resident.scratch_slot.map_or(0, |slot| {
                1 << 15 | (slot / slots_per_engine) << 9 | (slot % slots_per_engine)
            });
            stack.push(u32::from(is_first) << 17 | u32::from(is_last) << 16 | scratch);
        }
    }
    stack
}

/// Pairs the place of each saved word with its place in [`Wave::sgprs`].
fn scalar_places(sgprs: usize) -> impl Iterator<Item = (usize, usize)> {
    // The last six SGPRs stand for the scratch base, the XNACK mask and VCC.
    let ordinary = (sgprs - 6).min(sgpr::COUNT);
    let runs = [
        (0, 0, ordinary),
        (ordinary, sgpr::FLAT_SCRATCH, 2),
        (ordinary + 4, sgpr::VCC, 2),
        (sgprs, sgpr::M0, 1),
        (sgprs + 3, sgpr::EXEC, 2),
        (sgprs + HARDWARE_WORDS, sgpr::TTMP, TTMPS),
    ];
    (runs.into_iter()).flat_map(|(saved, live, count)| (saved..saved + count).zip(live..))
}

// The other hardware registers, by their place among the saved ones.
const PC: usize = 1;
const STATUS: usize = 5;
const TRAPSTS: usize = 6;
const MODE: usize = 9;

fn pack_scalars(wave: &Wave, sgprs: usize) -> Vec<u32> {
    let mut words = vec![0; sgprs + HARDWARE_WORDS + TTMPS];
    for (saved, live) in scalar_places(sgprs) {
        words[saved] = wave.sgprs[live];
    }
    let hardware = &mut words[sgprs..];
    hardware[PC] = wave.pc as u32;
    hardware[PC + 1] = (wave.pc >> 32) as u32;
    hardware[STATUS] = wave.status();
    hardware[TRAPSTS] = wave.trapsts;
    hardware[MODE] = wave.mode;
    words
}

fn unpack_scalars(wave: &mut Wave, sgprs: usize, words: &[u32]) {
    for (saved, live) in scalar_places(sgprs) {
        wave.sgprs[live] = words[saved];
    }
    let hardware = &words[sgprs..];
    wave.pc = u64::from(hardware[PC]) | u64::from(hardware[PC + 1] & 0xffff) << 32;
    wave.set_status(hardware[STATUS]);
    wave.trapsts = hardware[TRAPSTS];
    wave.mode = hardware[MODE];
}

fn start_of_waves(queue: &CreateQueue) -> u64 {
    queue.save_area + u64::from(queue.control_stack_size)
}

pub fn save(dispatch: Option<&mut Dispatch>, queue: &CreateQueue, memory: &AddressSpace) -> Result {
    let boundary = queue.control_stack_size;
    let Some(dispatch) = dispatch else {
        return memory.write(queue.save_area, [boundary, 0, boundary, 0]);
    };
    let stack = control_stack(dispatch);
    let (records, end) = lay_out(dispatch, start_of_waves(queue));
    let (stack_size, end) = (4 * stack.len() as u32, (end - queue.save_area) as u32);
    if HEADER_SIZE + stack_size > boundary || end > queue.save_area_size {
        return Err(not_modelled("a save area that is too small for its waves"));
    }
    let stack_start = boundary - stack_size;
    memory.write(
        queue.save_area,
        [stack_start, stack_size, end, end - boundary],
    )?;
    memory.write_slice(queue.save_area + u64::from(stack_start), &stack)?;

    let (sgprs, mut records) = (dispatch.kernel.sgprs() as usize, records.iter());
    for group in &mut dispatch.groups {
        for (resident, record) in group.waves.iter_mut().zip(&mut records) {
            resident.store_scratch(memory)?;
            memory.write_slice(record.vgprs, resident.wave.vgprs.as_flattened())?;
            memory.write_slice(record.agprs, resident.wave.agprs.as_flattened())?;
            memory.write_slice(record.scalars, &pack_scalars(&resident.wave, sgprs))?;
            if let Some(address) = record.lds {
                memory.write_slice(address, &group.lds)?;
            }
        }
    }
    Ok(())
}

pub fn restore(dispatch: &mut Dispatch, queue: &CreateQueue, memory: &AddressSpace) -> Result {
    let (records, _) = lay_out(dispatch, start_of_waves(queue));
    let (sgprs, mut records) = (dispatch.kernel.sgprs() as usize, records.iter());
    let mut scalars = vec![0; sgprs + HARDWARE_WORDS + TTMPS];
    for group in &mut dispatch.groups {
        for (resident, record) in group.waves.iter_mut().zip(&mut records) {
            // A wave that was waiting has its pc on the barrier, and arrives there again.
            resident.is_at_barrier = false;
            memory.read_slice(record.vgprs, resident.wave.vgprs.as_flattened_mut())?;
            memory.read_slice(record.agprs, resident.wave.agprs.as_flattened_mut())?;
            memory.read_slice(record.scalars, &mut scalars)?;
            unpack_scalars(&mut resident.wave, sgprs, &scalars);
            if let Some(address) = record.lds {
                memory.read_slice(address, &mut group.lds)?;
            }
        }
    }
    Ok(())
}
