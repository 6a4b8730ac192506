//! Scalar arithmetic.

use super::{Core, Outcome, table};
use crate::instruction::Type::{I32, U32, U64};
use crate::instruction::{Family, Instruction, Opcode};
use crate::registers::Value;
use crate::sgpr;

pub(super) const TABLES: &[&[Opcode]] = &[
    KEEP_SCC,
    TEST_RESULT,
    SET_SCC,
    COMPARE,
    WITH_IMMEDIATE,
    SAVE_EXEC,
];

/// A table of pure functions. Its head names SCC for the rows, and turns a row's value into the
/// result and the new SCC.
macro_rules! functions {
    (|$scc:ident, $value:ident| $finish:expr;
     $($family:ident $number:literal $name:ident($($source:ident: $type:ty),*) $(-> $result:ty)? = $body:expr;)*) => {
        &[$(Opcode {
            family: Family::$family,
            number: $number,
            name: stringify!($name),
            results: &[$(<$result>::TYPE)?],
            sources: &[$(<$type>::TYPE),*],
            execute: |core, instruction| {
                let [$($source,)* ..] = &instruction.sources;
                $(let $source: $type = core.wave.scalar($source);)*
                #[allow(unused_variables, reason = "only some rows read SCC")]
                let $scc = core.wave.scc;
                let $value = $body;
                let (_result, scc) = $finish;
                $(core.wave.set_scalar::<$result>(&instruction.results[0], _result);)?
                core.wave.scc = scc;
                Ok(())
            },
        }),*]
    };
}

const KEEP_SCC: &[Opcode] = functions! {
    |scc, value| (value, scc);
    Sop1 0 s_mov_b32(a: u32) -> u32 = a;
    Sop1 1 s_mov_b64(a: u64) -> u64 = a;
    Sop1 8 s_brev_b32(a: u32) -> u32 = a.reverse_bits();
    Sop1 16 s_ff1_i32_b32(a: u32) -> u32 = if a == 0 { u32::MAX } else { a.trailing_zeros() };
    Sop1 17 s_ff1_i32_b64(a: u64) -> u32 = if a == 0 { u32::MAX } else { a.trailing_zeros() };
    Sop1 18 s_flbit_i32_b32(a: u32) -> u32 = if a == 0 { u32::MAX } else { a.leading_zeros() };
    Sop1 19 s_flbit_i32_b64(a: u64) -> u32 = if a == 0 { u32::MAX } else { a.leading_zeros() };
    Sop1 22 s_sext_i32_i8(a: i32) -> i32 = i32::from(a as i8);
    Sop1 23 s_sext_i32_i16(a: i32) -> i32 = i32::from(a as i16);
    Sop1 24 s_bitset0_b32(bit: u32, old: u32) -> u32 = old & !1u32.wrapping_shl(bit);
    Sop1 26 s_bitset1_b32(bit: u32, old: u32) -> u32 = old | 1u32.wrapping_shl(bit);
    Sop2 10 s_cselect_b32(a: u32, b: u32) -> u32 = if scc { a } else { b };
    Sop2 11 s_cselect_b64(a: u64, b: u64) -> u64 = if scc { a } else { b };
    Sop2 36 s_mul_i32(a: i32, b: i32) -> i32 = a.wrapping_mul(b);
    Sop2 44 s_mul_hi_u32(a: u32, b: u32) -> u32 = ((u64::from(a) * u64::from(b)) >> 32) as u32;
    Sop2 45 s_mul_hi_i32(a: i32, b: i32) -> i32 = ((i64::from(a) * i64::from(b)) >> 32) as i32;
};

const TEST_RESULT: &[Opcode] = functions! {
    |scc, value| (value, value != 0);
    Sop1 4 s_not_b32(a: u32) -> u32 = !a;
    Sop1 5 s_not_b64(a: u64) -> u64 = !a;
    Sop1 12 s_bcnt1_i32_b32(a: u32) -> u32 = a.count_ones();
    Sop1 13 s_bcnt1_i32_b64(a: u64) -> u32 = a.count_ones();
    Sop1 48 s_abs_i32(a: i32) -> i32 = a.wrapping_abs();
    Sop2 12 s_and_b32(a: u32, b: u32) -> u32 = a & b;
    Sop2 13 s_and_b64(a: u64, b: u64) -> u64 = a & b;
    Sop2 14 s_or_b32(a: u32, b: u32) -> u32 = a | b;
    Sop2 15 s_or_b64(a: u64, b: u64) -> u64 = a | b;
    Sop2 16 s_xor_b32(a: u32, b: u32) -> u32 = a ^ b;
    Sop2 17 s_xor_b64(a: u64, b: u64) -> u64 = a ^ b;
    Sop2 18 s_andn2_b32(a: u32, b: u32) -> u32 = a & !b;
    Sop2 19 s_andn2_b64(a: u64, b: u64) -> u64 = a & !b;
    Sop2 20 s_orn2_b32(a: u32, b: u32) -> u32 = a | !b;
    Sop2 21 s_orn2_b64(a: u64, b: u64) -> u64 = a | !b;
    Sop2 28 s_lshl_b32(a: u32, by: u32) -> u32 = a.wrapping_shl(by);
    Sop2 29 s_lshl_b64(a: u64, by: u32) -> u64 = a.wrapping_shl(by);
    Sop2 30 s_lshr_b32(a: u32, by: u32) -> u32 = a.wrapping_shr(by);
    Sop2 31 s_lshr_b64(a: u64, by: u32) -> u64 = a.wrapping_shr(by);
    Sop2 32 s_ashr_i32(a: i32, by: u32) -> i32 = a.wrapping_shr(by);
    Sop2 33 s_ashr_i64(a: i64, by: u32) -> i64 = a.wrapping_shr(by);
    Sop2 37 s_bfe_u32(a: u32, field: u32) -> u32 = unsigned_field(a, field, field >> 16 & 0x7f);
    Sop2 40 s_bfe_i64(a: i64, field: u32) -> i64 = wide_signed_field(a, field, field >> 16 & 0x7f);
    Sop2 38 s_bfe_i32(a: i32, field: u32) -> i32 = signed_field(a, field, field >> 16 & 0x7f);
    Sop2 40 s_bfe_i64(a: i64, field: u32) -> i64 = wide_signed_field(a, field, field >> 16 & 0x7f);
};

const SET_SCC: &[Opcode] = functions! {
    |scc, value| value;
    Sop2 0 s_add_u32(a: u32, b: u32) -> u32 = a.overflowing_add(b);
    Sop2 1 s_sub_u32(a: u32, b: u32) -> u32 = a.overflowing_sub(b);
    Sop2 2 s_add_i32(a: i32, b: i32) -> i32 = a.overflowing_add(b);
    Sop2 3 s_sub_i32(a: i32, b: i32) -> i32 = a.overflowing_sub(b);
    Sop2 4 s_addc_u32(a: u32, b: u32) -> u32 = add_with_carry(a, b, scc);
    Sop2 5 s_subb_u32(a: u32, b: u32) -> u32 = subtract_with_borrow(a, b, scc);
    Sop2 6 s_min_i32(a: i32, b: i32) -> i32 = (a.min(b), a < b);
    Sop2 7 s_min_u32(a: u32, b: u32) -> u32 = (a.min(b), a < b);
    Sop2 8 s_max_i32(a: i32, b: i32) -> i32 = (a.max(b), a > b);
    Sop2 9 s_max_u32(a: u32, b: u32) -> u32 = (a.max(b), a > b);
    Sop2 46 s_lshl1_add_u32(a: u32, b: u32) -> u32 = with_carry((u64::from(a) << 1) + u64::from(b));
    Sop2 47 s_lshl2_add_u32(a: u32, b: u32) -> u32 = with_carry((u64::from(a) << 2) + u64::from(b));
    Sop2 48 s_lshl3_add_u32(a: u32, b: u32) -> u32 = with_carry((u64::from(a) << 3) + u64::from(b));
    Sop2 49 s_lshl4_add_u32(a: u32, b: u32) -> u32 = with_carry((u64::from(a) << 4) + u64::from(b));
};

const COMPARE: &[Opcode] = functions! {
    |scc, value| ((), value);
    Sopc 0 s_cmp_eq_i32(a: i32, b: i32) = a == b;
    Sopc 1 s_cmp_lg_i32(a: i32, b: i32) = a != b;
    Sopc 2 s_cmp_gt_i32(a: i32, b: i32) = a > b;
    Sopc 3 s_cmp_ge_i32(a: i32, b: i32) = a >= b;
    Sopc 4 s_cmp_lt_i32(a: i32, b: i32) = a < b;
    Sopc 5 s_cmp_le_i32(a: i32, b: i32) = a <= b;
    Sopc 6 s_cmp_eq_u32(a: u32, b: u32) = a == b;
    Sopc 7 s_cmp_lg_u32(a: u32, b: u32) = a != b;
    Sopc 8 s_cmp_gt_u32(a: u32, b: u32) = a > b;
    Sopc 9 s_cmp_ge_u32(a: u32, b: u32) = a >= b;
    Sopc 10 s_cmp_lt_u32(a: u32, b: u32) = a < b;
    Sopc 11 s_cmp_le_u32(a: u32, b: u32) = a <= b;
    Sopc 12 s_bitcmp0_b32(a: u32, bit: u32) = a.wrapping_shr(bit) & 1 == 0;
    Sopc 13 s_bitcmp1_b32(a: u32, bit: u32) = a.wrapping_shr(bit) & 1 == 1;
    Sopc 18 s_cmp_eq_u64(a: u64, b: u64) = a == b;
    Sopc 19 s_cmp_lg_u64(a: u64, b: u64) = a != b;
};

const WITH_IMMEDIATE: &[Opcode] = table! {
    Sopk 0 s_movk_i32() -> I32 => |core, i| combine(core, i, |_, k, scc| (k, scc));
    Sopk 2 s_cmpk_eq_i32(I32) => |core, i| compare_signed(core, i, i32::eq);
    Sopk 3 s_cmpk_lg_i32(I32) => |core, i| compare_signed(core, i, i32::ne);
    Sopk 4 s_cmpk_gt_i32(I32) => |core, i| compare_signed(core, i, i32::gt);
    Sopk 5 s_cmpk_ge_i32(I32) => |core, i| compare_signed(core, i, i32::ge);
    Sopk 6 s_cmpk_lt_i32(I32) => |core, i| compare_signed(core, i, i32::lt);
    Sopk 7 s_cmpk_le_i32(I32) => |core, i| compare_signed(core, i, i32::le);
    Sopk 8 s_cmpk_eq_u32(U32) => |core, i| compare_unsigned(core, i, u32::eq);
    Sopk 9 s_cmpk_lg_u32(U32) => |core, i| compare_unsigned(core, i, u32::ne);
    Sopk 10 s_cmpk_gt_u32(U32) => |core, i| compare_unsigned(core, i, u32::gt);
    Sopk 11 s_cmpk_ge_u32(U32) => |core, i| compare_unsigned(core, i, u32::ge);
    Sopk 12 s_cmpk_lt_u32(U32) => |core, i| compare_unsigned(core, i, u32::lt);
    Sopk 13 s_cmpk_le_u32(U32) => |core, i| compare_unsigned(core, i, u32::le);
    Sopk 14 s_addk_i32(I32) -> I32 => |core, i| combine(core, i, |a, k, _| a.overflowing_add(k));
    Sopk 15 s_mulk_i32(I32) -> I32 => |core, i| combine(core, i, |a, k, scc| (a.wrapping_mul(k), scc));
};

const SAVE_EXEC: &[Opcode] = table! {
    Sop1 32 s_and_saveexec_b64(U64) -> U64 => |core, i| save_exec(core, i, |a, exec| a & exec);
    Sop1 33 s_or_saveexec_b64(U64) -> U64 => |core, i| save_exec(core, i, |a, exec| a | exec);
    Sop1 34 s_xor_saveexec_b64(U64) -> U64 => |core, i| save_exec(core, i, |a, exec| a ^ exec);
    Sop1 35 s_andn2_saveexec_b64(U64) -> U64 => |core, i| save_exec(core, i, |a, exec| a & !exec);
};

fn combine(
    core: &mut Core,
    instruction: &Instruction,
    function: fn(i32, i32, bool) -> (i32, bool),
) -> Outcome {
    let wave = &mut *core.wave;
    let (result, scc) = function(
        wave.scalar(&instruction.sources[0]),
        instruction.immediate,
        wave.scc,
    );
    wave.set_scalar(&instruction.results[0], result);
    wave.scc = scc;
    Ok(())
}

fn compare_signed(
    core: &mut Core,
    instruction: &Instruction,
    holds: fn(&i32, &i32) -> bool,
) -> Outcome {
    core.wave.scc = holds(
        &core.wave.scalar(&instruction.sources[0]),
        &instruction.immediate,
    );
    Ok(())
}

fn compare_unsigned(
    core: &mut Core,
    instruction: &Instruction,
    holds: fn(&u32, &u32) -> bool,
) -> Outcome {
    core.wave.scc = holds(
        &core.wave.scalar(&instruction.sources[0]),
        &(instruction.immediate as u16).into(),
    );
    Ok(())
}

fn save_exec(core: &mut Core, instruction: &Instruction, function: fn(u64, u64) -> u64) -> Outcome {
    let wave = &mut *core.wave;
    let old = wave.exec();
    let new = function(wave.scalar(&instruction.sources[0]), old);
    wave.set_scalar(&instruction.results[0], old);
    wave.set_pair(sgpr::EXEC, new);
    wave.scc = new != 0;
    Ok(())
}

fn with_carry(sum: u64) -> (u32, bool) {
    (sum as u32, sum >> 32 != 0)
}

pub(super) fn add_with_carry(a: u32, b: u32, carry: bool) -> (u32, bool) {
    with_carry(u64::from(a) + u64::from(b) + u64::from(carry))
}

pub(super) fn subtract_with_borrow(a: u32, b: u32, borrow: bool) -> (u32, bool) {
    with_carry(u64::from(a).wrapping_sub(u64::from(b) + u64::from(borrow)))
}

/// The `width` bits from bit `low` on. Only five bits of `low` count.
pub(super) fn unsigned_field(value: u32, low: u32, width: u32) -> u32 {
    value.wrapping_shr(low) & !u32::MAX.unbounded_shl(width)
}

pub(super) fn signed_field(value: i32, low: u32, width: u32) -> i32 {
    wide_signed_field(value.into(), low & 31, width) as i32
}

fn wide_signed_field(value: i64, low: u32, width: u32) -> i64 {
    let above = 64u32.saturating_sub(width);
    value
        .wrapping_shr(low)
        .unbounded_shl(above)
        .unbounded_shr(above)
}
