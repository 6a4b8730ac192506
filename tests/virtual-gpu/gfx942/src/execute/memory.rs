//! Loads, stores and atomics: where each lane's data is, and where it goes.

use super::access::{Addresses, LaneBytes, Purpose};
use super::{Core, Event, Outcome, table};
use crate::instruction::Type::{U32, U64, Words};
use crate::instruction::{Family, Instruction, Opcode, Operand, Place, Variant};
use crate::registers::{blend, lanes_of, spread};
use crate::{LANES, LDS_APERTURE, PRIVATE_APERTURE};
use std::array::from_fn;

pub(super) const TABLES: &[&[Opcode]] = &[SCALAR, FLAT, ATOMIC, LDS];

const SCALAR: &[Opcode] = table! {
    Smem 0 s_load_dword() -> Words(1) => load_scalars;
    Smem 1 s_load_dwordx2() -> Words(2) => load_scalars;
    Smem 2 s_load_dwordx4() -> Words(4) => load_scalars;
    Smem 3 s_load_dwordx8() -> Words(8) => load_scalars;
    Smem 4 s_load_dwordx16() -> Words(16) => load_scalars;
};

const FLAT: &[Opcode] = table! {
    Flat 16 load_ubyte() -> U32 => |core, i| load_narrow(core, i, 1, |raw| raw);
    Flat 17 load_sbyte() -> U32 => |core, i| load_narrow(core, i, 1, |raw| raw as i8 as u32);
    Flat 18 load_ushort() -> U32 => |core, i| load_narrow(core, i, 2, |raw| raw);
    Flat 19 load_sshort() -> U32 => |core, i| load_narrow(core, i, 2, |raw| raw as i16 as u32);
    Flat 20 load_dword() -> Words(1) => load_words;
    Flat 21 load_dwordx2() -> Words(2) => load_words;
    Flat 22 load_dwordx3() -> Words(3) => load_words;
    Flat 23 load_dwordx4() -> Words(4) => load_words;
    Flat 24 store_byte(U32) => |core, i| store_narrow(core, i, 1);
    Flat 26 store_short(U32) => |core, i| store_narrow(core, i, 2);
    Flat 28 store_dword(Words(1)) => store_words;
    Flat 29 store_dwordx2(Words(2)) => store_words;
    Flat 30 store_dwordx3(Words(3)) => store_words;
    Flat 31 store_dwordx4(Words(4)) => store_words;
};

const ATOMIC: &[Opcode] = table! {
    Flat 64 atomic_swap(U32) -> U32 => |core, i| atomic(core, i, |_, data, _| data);
    Flat 65 atomic_cmpswap(Words(2)) -> U32 => |core, i| atomic(core, i, swap_if_equal);
    Flat 66 atomic_add(U32) -> U32 => |core, i| atomic(core, i, |old, data, _| old.wrapping_add(data));
    Flat 67 atomic_sub(U32) -> U32 => |core, i| atomic(core, i, |old, data, _| old.wrapping_sub(data));
    Flat 72 atomic_and(U32) -> U32 => |core, i| atomic(core, i, |old, data, _| old & data);
    Flat 73 atomic_or(U32) -> U32 => |core, i| atomic(core, i, |old, data, _| old | data);
    Flat 96 atomic_swap_x2(U64) -> U64 => |core, i| atomic(core, i, |_, data, _| data);
    Flat 97 atomic_cmpswap_x2(Words(4)) -> U64 => |core, i| atomic(core, i, swap_if_equal);
    Flat 98 atomic_add_x2(U64) -> U64 => |core, i| atomic(core, i, |old, data, _| old.wrapping_add(data));
};

const LDS: &[Opcode] = table! {
    Ds 57 ds_read_i8() -> U32 => |core, i| load_narrow(core, i, 1, |raw| raw as i8 as u32);
    Ds 58 ds_read_u8() -> U32 => |core, i| load_narrow(core, i, 1, |raw| raw);
    Ds 59 ds_read_i16() -> U32 => |core, i| load_narrow(core, i, 2, |raw| raw as i16 as u32);
    Ds 60 ds_read_u16() -> U32 => |core, i| load_narrow(core, i, 2, |raw| raw);
    Ds 54 ds_read_b32() -> Words(1) => load_words;
    Ds 118 ds_read_b64() -> Words(2) => load_words;
    Ds 254 ds_read_b96() -> Words(3) => load_words;
    Ds 255 ds_read_b128() -> Words(4) => load_words;
    Ds 55 ds_read2_b32() -> Words(2) => load_two;
    Ds 119 ds_read2_b64() -> Words(4) => load_two;
    Ds 30 ds_write_b8(U32) => |core, i| store_narrow(core, i, 1);
    Ds 31 ds_write_b16(U32) => |core, i| store_narrow(core, i, 2);
    Ds 13 ds_write_b32(Words(1)) => store_words;
    Ds 77 ds_write_b64(Words(2)) => store_words;
    Ds 222 ds_write_b96(Words(3)) => store_words;
    Ds 223 ds_write_b128(Words(4)) => store_words;
    Ds 14 ds_write2_b32(Words(1), Words(1)) => store_two;
    Ds 78 ds_write2_b64(Words(2), Words(2)) => store_two;
    // Unoptimised device libraries keep it, on a path that gfx942 does not take.
    Ds 157 ds_gws_barrier() => |_, _| Err(Event::Unmodelled("global wave sync"));
};

fn load_scalars(core: &mut Core, instruction: &Instruction) -> Outcome {
    let [base, offset, _] = instruction
        .sources
        .each_ref()
        .map(|source| core.wave.scalar::<u64>(source));
    let address = base
        .wrapping_add(offset)
        .wrapping_add_signed(instruction.immediate.into())
        & !3;
    let Operand {
        place: Place::Sgpr(first),
        words,
        ..
    } = instruction.results[0]
    else {
        unreachable!("a scalar load has a scalar result")
    };
    let bytes = &mut [0; 64][..4 * usize::from(words)];
    core.read_global(address, bytes);
    for (register, word) in core.wave.sgprs[first.into()..]
        .iter_mut()
        .zip(bytes.as_chunks().0)
    {
        *register = u32::from_le_bytes(*word);
    }
    Ok(())
}

/// The flat address of a lane whose vector address is `vector`.
fn flat_address(core: &Core, instruction: &Instruction) -> impl Fn(u64) -> u64 + use<> {
    let (aperture, scalar) = match instruction.variant {
        _ if instruction.opcode.family == Family::Ds => (Some(LDS_APERTURE), 0),
        Variant::Scratch => (
            Some(PRIVATE_APERTURE),
            core.wave.scalar(&instruction.sources[2]),
        ),
        _ => (None, core.wave.scalar::<u64>(&instruction.sources[2])),
    };
    let offset = scalar.wrapping_add_signed(instruction.immediate.into());
    let (base, mask) = aperture.map_or((0, u64::MAX), |base| (base, u32::MAX.into()));
    move |vector| base | vector.wrapping_add(offset) & mask
}

fn addresses(core: &Core, instruction: &Instruction) -> Addresses {
    Addresses {
        of_lane: core
            .wave
            .lanes(&instruction.sources[0])
            .map(flat_address(core, instruction)),
        only_global: instruction.variant == Variant::Global,
    }
}

/// If all active lanes access the same whole words of their scratch, the place of those in
/// `Wave::scratch`. Unoptimised code does little else, and it is a plain copy of registers.
fn scratch_row(core: &mut Core, instruction: &Instruction, words: u8) -> Option<usize> {
    let exec = core.wave.exec();
    if exec == 0 || instruction.variant == Variant::Global || core.is_watching() {
        return None;
    }
    let mut vector = 0;
    for (index, row) in core.wave.rows(&instruction.sources[0]).iter().enumerate() {
        let first = row[exec.trailing_zeros() as usize];
        let differences = row
            .iter()
            .zip(spread(exec))
            .fold(0, |bits, (word, active)| bits | (word ^ first) & active);
        if differences != 0 {
            return None;
        }
        vector |= u64::from(first) << (32 * index);
    }
    let offset = flat_address(core, instruction)(vector).checked_sub(PRIVATE_APERTURE)?;
    let is_whole = offset % 4 == 0 && core.reach_scratch(offset, 4 * usize::from(words)).is_ok();
    is_whole.then_some(offset as usize / 4)
}

fn load_words(core: &mut Core, instruction: &Instruction) -> Outcome {
    let result = &instruction.results[0];
    let Some(first) = scratch_row(core, instruction, result.words) else {
        let loaded = core.load(&addresses(core, instruction), 4 * usize::from(result.words))?;
        set_words(core, result, 0, &loaded);
        return Ok(());
    };
    let exec = core.wave.exec();
    let scratch = std::mem::take(&mut core.wave.scratch);
    for (register, row) in core.wave.rows_mut(result).iter_mut().zip(&scratch[first..]) {
        blend(register, row, exec);
    }
    core.wave.scratch = scratch;
    Ok(())
}

fn store_words(core: &mut Core, instruction: &Instruction) -> Outcome {
    let data = &instruction.sources[1];
    let Some(first) = scratch_row(core, instruction, data.words) else {
        let bytes = LaneBytes::from_rows(
            core.wave.rows(data),
            4 * usize::from(data.words),
            core.wave.exec(),
        );
        return core.store(&addresses(core, instruction), &bytes);
    };
    let mut scratch = std::mem::take(&mut core.wave.scratch);
    for (row, register) in scratch[first..].iter_mut().zip(core.wave.rows(data)) {
        blend(row, register, core.wave.exec());
    }
    core.wave.scratch = scratch;
    Ok(())
}

/// Puts loaded words into the registers of `result`, from its register `first` on.
fn set_words(core: &mut Core, result: &Operand, first: usize, loaded: &LaneBytes) {
    let exec = core.wave.exec();
    let registers = &mut core.wave.rows_mut(result)[first..];
    for lane in lanes_of(exec) {
        for (register, word) in registers.iter_mut().zip(loaded.lane(lane).as_chunks().0) {
            register[lane] = u32::from_le_bytes(*word);
        }
    }
}

fn load_narrow(
    core: &mut Core,
    instruction: &Instruction,
    size: usize,
    widen: fn(u32) -> u32,
) -> Outcome {
    let loaded = core.load(&addresses(core, instruction), size)?;
    let values = from_fn(|lane| widen(loaded.number(lane, 0, size) as u32));
    core.wave.set_lanes(&instruction.results[0], &values);
    Ok(())
}

fn store_narrow(core: &mut Core, instruction: &Instruction, size: usize) -> Outcome {
    let bytes = LaneBytes::from_rows(
        core.wave.rows(&instruction.sources[1]),
        size,
        core.wave.exec(),
    );
    core.store(&addresses(core, instruction), &bytes)
}

/// The addresses of an LDS access with two offsets, which count elements of `size` bytes.
fn two_addresses(core: &Core, instruction: &Instruction, size: usize) -> [Addresses; 2] {
    [instruction.immediate & 0xff, instruction.immediate >> 8].map(|index| {
        addresses(
            core,
            &Instruction {
                immediate: index * size as i32,
                ..instruction.clone()
            },
        )
    })
}

fn load_two(core: &mut Core, instruction: &Instruction) -> Outcome {
    let words = usize::from(instruction.results[0].words / 2);
    for (index, addresses) in two_addresses(core, instruction, 4 * words)
        .iter()
        .enumerate()
    {
        let loaded = core.load(addresses, 4 * words)?;
        set_words(core, &instruction.results[0], index * words, &loaded);
    }
    Ok(())
}

fn store_two(core: &mut Core, instruction: &Instruction) -> Outcome {
    let size = 4 * usize::from(instruction.sources[1].words);
    for (addresses, data) in two_addresses(core, instruction, size)
        .iter()
        .zip(&instruction.sources[1..])
    {
        core.store(
            addresses,
            &LaneBytes::from_rows(core.wave.rows(data), size, core.wave.exec()),
        )?;
    }
    Ok(())
}

fn swap_if_equal(old: u64, data: u64, expected: u64) -> u64 {
    if old == expected { data } else { old }
}

/// `change` takes the old value, the lane's data and, where it has any, its second piece of data.
fn atomic(core: &mut Core, instruction: &Instruction, change: fn(u64, u64, u64) -> u64) -> Outcome {
    let size = 4 * usize::from(instruction.opcode.results[0].words());
    let registers = core.wave.rows(&instruction.sources[1]);
    let data = LaneBytes::from_rows(registers, 4 * registers.len(), core.wave.exec());
    let addresses = addresses(core, instruction);
    let mut olds = [0; LANES];

    // The lanes that share an address take their turns within one update.
    let mut remaining = core.wave.exec();
    while let Some(first) = lanes_of(remaining).next() {
        let shares = |&lane: &usize| addresses.of_lane[lane] == addresses.of_lane[first];
        let group = lanes_of(remaining)
            .filter(shares)
            .fold(0, |mask, lane| mask | 1 << lane);
        remaining &= !group;
        core.watch(&addresses, group, size, Purpose::Atomic);
        core.update(&addresses, first, size, &mut |start| {
            lanes_of(group).fold(start, |old, lane| {
                olds[lane] = old;
                change(
                    old,
                    data.number(lane, 0, size),
                    data.number(lane, size, size),
                ) & u64::MAX >> (64 - 8 * size)
            })
        })?;
    }
    match instruction.results[0].words {
        0 => {}
        1 => core
            .wave
            .set_lanes(&instruction.results[0], &olds.map(|old| old as u32)),
        _ => core.wave.set_lanes(&instruction.results[0], &olds),
    }
    Ok(())
}
