//! Vector arithmetic on integers, and moves between lanes and register files.

use super::scalar::{add_with_carry, signed_field, subtract_with_borrow, unsigned_field};
use super::{Core, Outcome, table};
use crate::LANES;
use crate::instruction::Type::U32;
use crate::instruction::{Family, Instruction, Opcode};
use crate::registers::Value;
use std::array::from_fn;

pub(super) const TABLES: &[&[Opcode]] = &[MOVES, ARITHMETIC, BITS, HALVES, CARRIES, ACROSS_LANES];

/// A table of functions that each lane computes for itself. A `bool` is the lane's bit of a mask.
/// A row may name a check, which runs first.
macro_rules! lanewise {
    ($($number:literal $name:ident($($source:ident: $type:ty),*) -> $result:ty = $body:expr $(, after $check:expr)?;)*) => {
        &[$(Opcode {
            family: Family::Valu,
            number: $number,
            name: stringify!($name),
            results: &[<$result>::TYPE],
            sources: &[$(<$type>::TYPE),*],
            execute: |core, instruction| {
                $($check(core)?;)?
                let [$($source,)* ..] = &instruction.sources;
                $(let $source = core.wave.lanes::<$type>($source);)*
                let results = std::array::from_fn(|lane| {
                    $(let $source = $source[lane];)*
                    $body
                });
                core.wave.set_lanes::<$result>(&instruction.results[0], &results);
                Ok(())
            },
        }),*]
    };
}
pub(super) use lanewise;

/// Like `lanewise`, for functions that also give a carry.
macro_rules! carrying {
    ($($number:literal $name:ident($($source:ident: $type:ty),*) -> $result:ty = $body:expr;)*) => {
        &[$(Opcode {
            family: Family::Valu,
            number: $number,
            name: stringify!($name),
            results: &[<$result>::TYPE, bool::TYPE],
            sources: &[$(<$type>::TYPE),*],
            execute: |core, instruction| {
                let [$($source,)* ..] = &instruction.sources;
                $(let $source = core.wave.lanes::<$type>($source);)*
                let (mut results, mut carries) = ([0; LANES], [false; LANES]);
                for lane in 0..LANES {
                    $(let $source = $source[lane];)*
                    (results[lane], carries[lane]) = $body;
                }
                core.wave.set_lanes::<$result>(&instruction.results[0], &results);
                core.wave.set_lanes(&instruction.results[1], &carries);
                Ok(())
            },
        }),*]
    };
}

const MOVES: &[Opcode] = lanewise! {
    0x100 v_cndmask_b32(a: u32, b: u32, take_b: bool) -> u32 = if take_b { b } else { a };
    0x141 v_mov_b32(a: u32) -> u32 = a;
    0x178 v_mov_b64(a: u64) -> u64 = a;
    0x192 v_accvgpr_mov_b32(a: u32) -> u32 = a;
    0x3d8 v_accvgpr_read_b32(a: u32) -> u32 = a;
    0x3d9 v_accvgpr_write_b32(a: u32) -> u32 = a;
};

const ARITHMETIC: &[Opcode] = lanewise! {
    0x106 v_mul_i32_i24(a: i32, b: i32) -> i32 = signed_24(a).wrapping_mul(signed_24(b));
    0x108 v_mul_u32_u24(a: u32, b: u32) -> u32 = unsigned_24(a).wrapping_mul(unsigned_24(b));
    0x10c v_min_i32(a: i32, b: i32) -> i32 = a.min(b);
    0x10d v_max_i32(a: i32, b: i32) -> i32 = a.max(b);
    0x10e v_min_u32(a: u32, b: u32) -> u32 = a.min(b);
    0x10f v_max_u32(a: u32, b: u32) -> u32 = a.max(b);
    0x134 v_add_u32(a: u32, b: u32) -> u32 = a.wrapping_add(b);
    0x135 v_sub_u32(a: u32, b: u32) -> u32 = a.wrapping_sub(b);
    0x136 v_subrev_u32(a: u32, b: u32) -> u32 = b.wrapping_sub(a);
    0x1c2 v_mad_i32_i24(a: i32, b: i32, c: i32) -> i32 = signed_24(a).wrapping_mul(signed_24(b)).wrapping_add(c);
    0x1c3 v_mad_u32_u24(a: u32, b: u32, c: u32) -> u32 = unsigned_24(a).wrapping_mul(unsigned_24(b)).wrapping_add(c);
    0x1f3 v_xad_u32(a: u32, b: u32, c: u32) -> u32 = (a ^ b).wrapping_add(c);
    0x1fd v_lshl_add_u32(a: u32, by: u32, c: u32) -> u32 = a.wrapping_shl(by).wrapping_add(c);
    0x1fe v_add_lshl_u32(a: u32, b: u32, by: u32) -> u32 = a.wrapping_add(b).wrapping_shl(by);
    0x1ff v_add3_u32(a: u32, b: u32, c: u32) -> u32 = a.wrapping_add(b).wrapping_add(c);
    0x208 v_lshl_add_u64(a: u64, by: u32, c: u64) -> u64 = (a << (by & 7)).wrapping_add(c);
    0x285 v_mul_lo_u32(a: u32, b: u32) -> u32 = a.wrapping_mul(b);
    0x286 v_mul_hi_u32(a: u32, b: u32) -> u32 = ((u64::from(a) * u64::from(b)) >> 32) as u32;
    0x287 v_mul_hi_i32(a: i32, b: i32) -> i32 = ((i64::from(a) * i64::from(b)) >> 32) as i32;
};

const BITS: &[Opcode] = lanewise! {
    0x110 v_lshrrev_b32(by: u32, a: u32) -> u32 = a.wrapping_shr(by);
    0x111 v_ashrrev_i32(by: u32, a: i32) -> i32 = a.wrapping_shr(by);
    0x112 v_lshlrev_b32(by: u32, a: u32) -> u32 = a.wrapping_shl(by);
    0x113 v_and_b32(a: u32, b: u32) -> u32 = a & b;
    0x114 v_or_b32(a: u32, b: u32) -> u32 = a | b;
    0x115 v_xor_b32(a: u32, b: u32) -> u32 = a ^ b;
    0x16b v_not_b32(a: u32) -> u32 = !a;
    0x16c v_bfrev_b32(a: u32) -> u32 = a.reverse_bits();
    0x16d v_ffbh_u32(a: u32) -> u32 = if a == 0 { u32::MAX } else { a.leading_zeros() };
    0x16e v_ffbl_b32(a: u32) -> u32 = if a == 0 { u32::MAX } else { a.trailing_zeros() };
    0x1c8 v_bfe_u32(a: u32, low: u32, width: u32) -> u32 = unsigned_field(a, low, width & 31);
    0x1c9 v_bfe_i32(a: i32, low: u32, width: u32) -> i32 = signed_field(a, low, width & 31);
    0x1ca v_bfi_b32(mask: u32, a: u32, b: u32) -> u32 = a & mask | b & !mask;
    0x1ce v_alignbit_b32(high: u32, low: u32, by: u32) -> u32 = ((u64::from(high) << 32 | u64::from(low)) >> (by & 31)) as u32;
    0x200 v_lshl_or_b32(a: u32, by: u32, c: u32) -> u32 = a.wrapping_shl(by) | c;
    0x201 v_and_or_b32(a: u32, b: u32, c: u32) -> u32 = a & b | c;
    0x202 v_or3_b32(a: u32, b: u32, c: u32) -> u32 = a | b | c;
    0x28b v_bcnt_u32_b32(a: u32, b: u32) -> u32 = a.count_ones().wrapping_add(b);
    0x28f v_lshlrev_b64(by: u32, a: u64) -> u64 = a.wrapping_shl(by);
    0x290 v_lshrrev_b64(by: u32, a: u64) -> u64 = a.wrapping_shr(by);
    0x291 v_ashrrev_i64(by: u32, a: i64) -> i64 = a.wrapping_shr(by);
};

const HALVES: &[Opcode] = lanewise! {
    0x126 v_add_u16(a: u16, b: u16) -> u16 = a.wrapping_add(b);
    0x127 v_sub_u16(a: u16, b: u16) -> u16 = a.wrapping_sub(b);
    0x129 v_mul_lo_u16(a: u16, b: u16) -> u16 = a.wrapping_mul(b);
    0x12a v_lshlrev_b16(by: u16, a: u16) -> u16 = a.wrapping_shl(by.into());
    0x12b v_lshrrev_b16(by: u16, a: u16) -> u16 = a.wrapping_shr(by.into());
    0x12c v_ashrrev_i16(by: u16, a: i16) -> i16 = a.wrapping_shr(by.into());
};

const CARRIES: &[Opcode] = carrying! {
    0x119 v_add_co_u32(a: u32, b: u32) -> u32 = a.overflowing_add(b);
    0x11a v_sub_co_u32(a: u32, b: u32) -> u32 = a.overflowing_sub(b);
    0x11b v_subrev_co_u32(a: u32, b: u32) -> u32 = b.overflowing_sub(a);
    0x11c v_addc_co_u32(a: u32, b: u32, carry: bool) -> u32 = add_with_carry(a, b, carry);
    0x11d v_subb_co_u32(a: u32, b: u32, borrow: bool) -> u32 = subtract_with_borrow(a, b, borrow);
    0x11e v_subbrev_co_u32(a: u32, b: u32, borrow: bool) -> u32 = subtract_with_borrow(b, a, borrow);
    0x1e8 v_mad_u64_u32(a: u32, b: u32, c: u64) -> u64 = (u64::from(a) * u64::from(b)).overflowing_add(c);
    0x1e9 v_mad_i64_i32(a: i32, b: i32, c: i64) -> i64 = with_bit_64(i128::from(a) * i128::from(b) + i128::from(c));
};

const ACROSS_LANES: &[Opcode] = table! {
    Valu 0x142 v_readfirstlane_b32(U32) -> U32 => |core, i| read_lane(core, i, core.wave.exec().trailing_zeros());
    Valu 0x289 v_readlane_b32(U32, U32) -> U32 => |core, i| read_lane(core, i, core.wave.scalar(&i.sources[1]));
    Valu 0x28a v_writelane_b32(U32, U32) -> U32 => write_lane;
    Valu 0x28c v_mbcnt_lo_u32_b32(U32, U32) -> U32 => |core, i| count_lower_lanes(core, i, 0);
    Valu 0x28d v_mbcnt_hi_u32_b32(U32, U32) -> U32 => |core, i| count_lower_lanes(core, i, 32);
};

/// Reads a lane, active or not. Its number wraps, so the first lane of an empty EXEC is lane 0.
fn read_lane(core: &mut Core, instruction: &Instruction, lane: u32) -> Outcome {
    let value = core.wave.rows(&instruction.sources[0])[0][lane as usize % LANES];
    core.wave.set_scalar(&instruction.results[0], value);
    Ok(())
}

fn write_lane(core: &mut Core, instruction: &Instruction) -> Outcome {
    let lane: u32 = core.wave.scalar(&instruction.sources[1]);
    let value = core.wave.scalar(&instruction.sources[0]);
    core.wave.rows_mut(&instruction.results[0])[0][lane as usize % LANES] = value;
    Ok(())
}

/// Counts the bits below each lane's own, in the half of a mask that starts at `first_lane`.
fn count_lower_lanes(core: &mut Core, instruction: &Instruction, first_lane: u32) -> Outcome {
    let masks = core.wave.lanes::<u32>(&instruction.sources[0]);
    let starts = core.wave.lanes::<u32>(&instruction.sources[1]);
    let counts = from_fn(|lane| {
        let lower = (((1u64 << lane) - 1) >> first_lane) as u32;
        (masks[lane] & lower)
            .count_ones()
            .wrapping_add(starts[lane])
    });
    core.wave.set_lanes(&instruction.results[0], &counts);
    Ok(())
}

fn unsigned_24(value: u32) -> u32 {
    value & 0xff_ffff
}

fn signed_24(value: i32) -> i32 {
    value << 8 >> 8
}

fn with_bit_64(value: i128) -> (i64, bool) {
    (value as i64, value >> 64 & 1 != 0)
}
