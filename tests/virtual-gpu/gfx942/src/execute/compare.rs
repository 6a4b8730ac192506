//! Vector comparisons of integers.

use super::vector::lanewise;
use crate::instruction::{Family, Opcode};
use crate::registers::Value;

pub(super) const TABLES: &[&[Opcode]] = &[COMPARISONS];

const COMPARISONS: &[Opcode] = lanewise! {
    0xa1 v_cmp_lt_i16(a: i16, b: i16) -> bool = a < b;
    0xa2 v_cmp_eq_i16(a: i16, b: i16) -> bool = a == b;
    0xa3 v_cmp_le_i16(a: i16, b: i16) -> bool = a <= b;
    0xa4 v_cmp_gt_i16(a: i16, b: i16) -> bool = a > b;
    0xa5 v_cmp_ne_i16(a: i16, b: i16) -> bool = a != b;
    0xa6 v_cmp_ge_i16(a: i16, b: i16) -> bool = a >= b;

    0xa9 v_cmp_lt_u16(a: u16, b: u16) -> bool = a < b;
    0xaa v_cmp_eq_u16(a: u16, b: u16) -> bool = a == b;
    0xab v_cmp_le_u16(a: u16, b: u16) -> bool = a <= b;
    0xac v_cmp_gt_u16(a: u16, b: u16) -> bool = a > b;
    0xad v_cmp_ne_u16(a: u16, b: u16) -> bool = a != b;
    0xae v_cmp_ge_u16(a: u16, b: u16) -> bool = a >= b;

    0xc1 v_cmp_lt_i32(a: i32, b: i32) -> bool = a < b;
    0xc2 v_cmp_eq_i32(a: i32, b: i32) -> bool = a == b;
    0xc3 v_cmp_le_i32(a: i32, b: i32) -> bool = a <= b;
    0xc4 v_cmp_gt_i32(a: i32, b: i32) -> bool = a > b;
    0xc5 v_cmp_ne_i32(a: i32, b: i32) -> bool = a != b;
    0xc6 v_cmp_ge_i32(a: i32, b: i32) -> bool = a >= b;

    0xc9 v_cmp_lt_u32(a: u32, b: u32) -> bool = a < b;
    0xca v_cmp_eq_u32(a: u32, b: u32) -> bool = a == b;
    0xcb v_cmp_le_u32(a: u32, b: u32) -> bool = a <= b;
    0xcc v_cmp_gt_u32(a: u32, b: u32) -> bool = a > b;
    0xcd v_cmp_ne_u32(a: u32, b: u32) -> bool = a != b;
    0xce v_cmp_ge_u32(a: u32, b: u32) -> bool = a >= b;

    0xe1 v_cmp_lt_i64(a: i64, b: i64) -> bool = a < b;
    0xe2 v_cmp_eq_i64(a: i64, b: i64) -> bool = a == b;
    0xe3 v_cmp_le_i64(a: i64, b: i64) -> bool = a <= b;
    0xe4 v_cmp_gt_i64(a: i64, b: i64) -> bool = a > b;
    0xe5 v_cmp_ne_i64(a: i64, b: i64) -> bool = a != b;
    0xe6 v_cmp_ge_i64(a: i64, b: i64) -> bool = a >= b;

    0xe9 v_cmp_lt_u64(a: u64, b: u64) -> bool = a < b;
    0xea v_cmp_eq_u64(a: u64, b: u64) -> bool = a == b;
    0xeb v_cmp_le_u64(a: u64, b: u64) -> bool = a <= b;
    0xec v_cmp_gt_u64(a: u64, b: u64) -> bool = a > b;
    0xed v_cmp_ne_u64(a: u64, b: u64) -> bool = a != b;
    0xee v_cmp_ge_u64(a: u64, b: u64) -> bool = a >= b;
};
