//! Floating point, rounded to nearest and with denormals kept, as HIP asks.
//!
//! Only the opcodes in `RAISING` note their exceptions in TRAPSTS. The others refuse to run if MODE
//! enables an exception that they could raise.

use super::vector::lanewise;
use super::{Core, Event, Outcome, table};
use crate::instruction::Type::F32;
use crate::instruction::{Family, Instruction, Opcode};
use crate::registers::{Value, lanes_of};
use crate::trapsts::{FLOAT_DIV0, INEXACT, INPUT_DENORM, INT_DIV0, INVALID, OVERFLOW, UNDERFLOW};
use crate::{LANES, mode};

pub(super) const TABLES: &[&[Opcode]] = &[QUIET, RAISING, ONLY_DECODED];

const QUIET: &[Opcode] = lanewise! {
    0x101 v_add_f32(a: f32, b: f32) -> f32 = a + b, after check_mode;
    0x102 v_sub_f32(a: f32, b: f32) -> f32 = a - b, after check_mode;
    0x117 v_fmamk_f32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c), after check_mode;
    0x118 v_fmaak_f32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c), after check_mode;
    0x13b v_fmac_f32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c), after check_mode;
    0x1cb v_fma_f32(a: f32, b: f32, c: f32) -> f32 = a.mul_add(b, c), after check_mode;
    0x15c v_trunc_f32(a: f32) -> f32 = a.trunc(), after check_mode;

    0x104 v_fmac_f64(a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, c), after check_mode;
    0x1cc v_fma_f64(a: f64, b: f64, c: f64) -> f64 = a.mul_add(b, c), after check_mode;
    0x280 v_add_f64(a: f64, b: f64) -> f64 = a + b, after check_mode;
    0x281 v_mul_f64(a: f64, b: f64) -> f64 = a * b, after check_mode;

    // Like Rust's casts, these saturate, and make zero of a NaN.
    0x143 v_cvt_i32_f64(a: f64) -> i32 = a as i32, after check_mode;
    0x147 v_cvt_u32_f32(a: f32) -> u32 = a as u32, after check_mode;
    0x148 v_cvt_i32_f32(a: f32) -> i32 = a as i32, after check_mode;
    0x144 v_cvt_f64_i32(a: i32) -> f64 = a.into();
    0x156 v_cvt_f64_u32(a: u32) -> f64 = a.into();
    0x145 v_cvt_f32_i32(a: i32) -> f32 = a as f32, after check_mode;
    0x146 v_cvt_f32_u32(a: u32) -> f32 = a as f32, after check_mode;
    0x14f v_cvt_f32_f64(a: f64) -> f32 = a as f32, after check_mode;
    0x150 v_cvt_f64_f32(a: f32) -> f64 = a.into(), after check_mode;
};

// The hardware's reciprocal and root may be off in their last bit. These are rounded correctly.
const RAISING: &[Opcode] = table! {
    Valu 0x105 v_mul_f32(F32, F32) -> F32 => |core, i| raising(core, i, product);
    Valu 0x162 v_rcp_f32(F32) -> F32 => |core, i| raising(core, i, |a, _| approximation(a, f64::recip));
    Valu 0x163 v_rcp_iflag_f32(F32) -> F32 => |core, i| raising(core, i, |a, _| reciprocal_of_integer(a));
    Valu 0x167 v_sqrt_f32(F32) -> F32 => |core, i| raising(core, i, |a, _| approximation(a, f64::sqrt));
};

// A wave that runs off the end of its code reads ELF's tag DT_GNU_HASH as this, with its result in v255.
const ONLY_DECODED: &[Opcode] = table! {
    Valu 0x137 v_dot2c_f32_f16(F32, F32) -> F32 => |_, _| Err(Event::Unmodelled("half precision"));
};

fn enabled_exceptions(core: &Core) -> u32 {
    core.wave.mode >> mode::EXCP_EN_SHIFT
}

fn check_rounding(core: &Core) -> Outcome {
    const NEAREST_WITH_DENORMALS: u32 = 0xf0;
    if core.wave.mode & 0xff != NEAREST_WITH_DENORMALS {
        return Err(Event::Unmodelled("another rounding or denormal mode"));
    }
    Ok(())
}

fn check_mode(core: &Core) -> Outcome {
    if enabled_exceptions(core) & (INVALID | INPUT_DENORM | OVERFLOW | UNDERFLOW | INEXACT) != 0 {
        return Err(Event::Unmodelled("trapping on this opcode's exceptions"));
    }
    check_rounding(core)
}

/// Executes a function that gives a result and its exceptions, as bits of TRAPSTS.
fn raising(
    core: &mut Core,
    instruction: &Instruction,
    function: fn(f32, f32) -> (f32, u32),
) -> Outcome {
    check_rounding(core)?;
    let [a, b] = [0, 1].map(|index| core.wave.lanes::<f32>(&instruction.sources[index]));
    let (mut results, mut raised) = ([0.0; LANES], 0);
    for lane in lanes_of(core.wave.exec()) {
        let (result, exceptions) = function(a[lane], b[lane]);
        results[lane] = result;
        raised |= exceptions;
    }
    core.wave.set_lanes(&instruction.results[0], &results);
    core.wave.trapsts |= raised;
    if raised & enabled_exceptions(core) != 0 {
        Err(Event::Exception)
    } else {
        Ok(())
    }
}

fn product(a: f32, b: f32) -> (f32, u32) {
    rounded(f64::from(a) * f64::from(b), &[a, b])
}

/// The approximating opcodes flush denormals, whatever MODE says.
fn approximation(a: f32, function: fn(f64) -> f64) -> (f32, u32) {
    let flushed = |value: f32| {
        if value.is_subnormal() {
            0f32.copysign(value)
        } else {
            value
        }
    };
    let (result, exceptions) = rounded(function(flushed(a).into()), &[a]);
    (flushed(result), exceptions)
}

/// Compilers divide integers with this opcode, which raises no exception of floating point.
fn reciprocal_of_integer(a: f32) -> (f32, u32) {
    (
        approximation(a, f64::recip).0,
        if a == 0.0 { INT_DIV0 } else { 0 },
    )
}

/// Rounds a result, and finds its exceptions as IEEE 754 defines them.
fn rounded(exact: f64, inputs: &[f32]) -> (f32, u32) {
    const QUIET_BIT: u32 = 1 << 22;
    let result = exact as f32;
    let any = |test: fn(f32) -> bool| inputs.iter().copied().any(test);
    let is_inexact = exact.is_finite() && f64::from(result) != exact;
    let exceptions = [
        (INVALID, exact.is_nan() && !any(f32::is_nan)),
        (
            INVALID,
            any(|input| input.is_nan() && input.to_bits() & QUIET_BIT == 0),
        ),
        (INPUT_DENORM, any(f32::is_subnormal)),
        (FLOAT_DIV0, exact.is_infinite() && !any(f32::is_infinite)),
        (OVERFLOW, exact.is_finite() && result.is_infinite()),
        (UNDERFLOW, is_inexact && result.abs() < f32::MIN_POSITIVE),
        (INEXACT, is_inexact),
    ];
    (
        result,
        exceptions
            .iter()
            .filter(|(_, raised)| *raised)
            .fold(0, |bits, (bit, _)| bits | bit),
    )
}
