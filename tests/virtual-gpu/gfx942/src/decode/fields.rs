//! The fields of an instruction, and the operands that they name.

use super::{DecodeError, Decoded, unknown};
use crate::instruction::{Family, Instruction, Opcode, Operand, Place, Type};
use crate::{LDS_APERTURE, PRIVATE_APERTURE, execute, sgpr};

pub(crate) const SHARED_BASE: u8 = 235;
pub(crate) const PRIVATE_BASE: u8 = 237;
pub(crate) const FIRST_FLOAT: u8 = 240;
pub(crate) const FLOATS: [f64; 8] = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0];
pub(crate) const LITERAL: u8 = 255;

/// An instruction's bits. It notes which of them were read, so that none is ever ignored.
pub(super) struct Fields {
    bits: u64,
    taken: u64,
    has_second_word: bool,
}

impl Fields {
    pub fn new(first: u32, second: Option<u32>) -> Self {
        let bits = u64::from(first) | u64::from(second.unwrap_or(0)) << 32;
        Self {
            bits,
            taken: 0,
            has_second_word: second.is_some(),
        }
    }

    /// The field of `width` bits from bit `low` on. The second word starts at bit 32.
    pub fn take(&mut self, low: u32, width: u32) -> u32 {
        let mask = ((1 << width) - 1) << low;
        self.taken |= mask;
        ((self.bits & mask) >> low) as u32
    }

    pub fn take_signed(&mut self, low: u32, width: u32) -> i32 {
        (self.take(low, width) << (32 - width)) as i32 >> (32 - width)
    }

    pub fn flag(&mut self, bit: u32) -> bool {
        self.take(bit, 1) != 0
    }

    /// Takes a field that is only modelled when it is zero.
    pub fn refuse(&mut self, low: u32, width: u32, name: &str) -> Decoded<()> {
        match self.take(low, width) {
            0 => Ok(()),
            _ => unknown(format!("the modifier {name}")),
        }
    }

    /// Decodes a source of 8 or 9 bits, which may be the second word.
    pub fn source(&mut self, code: u32, of: Type) -> Decoded<Operand> {
        if code != u32::from(LITERAL) {
            return source(code, of);
        }
        let word = self.take(32, 32);
        let value = match of {
            Type::B16 => (word as u16).into(),
            Type::I64 if (word as i32) < 0 => return unknown("a negative literal as I64"),
            Type::F64 => u64::from(word) << 32,
            _ => word.into(),
        };
        Ok(Operand::new(
            Place::Constant {
                value,
                code: LITERAL,
            },
            of,
        ))
    }

    /// Gives a decoder's result its size, if the decoder has had every bit and read all that are set.
    pub fn finish(self, decoded: Decoded) -> Decoded {
        let is_long = self.taken >> 32 != 0;
        if is_long && !self.has_second_word {
            return Err(DecodeError::Truncated);
        }
        let instruction = decoded?;
        let own_bits = if is_long { u64::MAX } else { u32::MAX.into() };
        match self.bits & own_bits & !self.taken {
            0 => Ok(Instruction {
                size: if is_long { 8 } else { 4 },
                ..instruction
            }),
            rest => unknown(format!(
                "{} with the bits {rest:#x}",
                instruction.opcode.name
            )),
        }
    }
}

pub(super) fn opcode(family: Family, number: u32) -> Decoded<&'static Opcode> {
    match execute::opcodes().find(|opcode| opcode.family == family && opcode.number == number) {
        Some(opcode) => Ok(opcode),
        None => unknown(format!("the {family:?} opcode {number:#x}")),
    }
}

/// Decodes a source where no literal is allowed.
pub(super) fn source(code: u32, of: Type) -> Decoded<Operand> {
    let value = match (code, of) {
        (..128, Type::Mask) => return plain_scalar_register(code, of),
        (..128, _) => return scalar_register(code, of),
        (_, Type::Mask) => return unknown("a lane mask outside the SGPRs"),
        (256.., _) => return vector_register(code - 256, of, false),
        (128..=192, _) => u64::from(code - 128),
        (193..=208, _) => (192 - i64::from(code)) as u64,
        (240..=247, Type::U32 | Type::I32 | Type::F32) => (float(code) as f32).to_bits().into(),
        (240..=247, Type::U64 | Type::I64 | Type::F64) => float(code).to_bits(),
        (_, Type::U64) if code == SHARED_BASE.into() => LDS_APERTURE,
        (_, Type::U64) if code == PRIVATE_BASE.into() => PRIVATE_APERTURE,
        _ => return unknown(format!("the operand {code} as {of:?}")),
    };
    Ok(Operand::new(
        Place::Constant {
            value,
            code: code as u8,
        },
        of,
    ))
}

fn float(code: u32) -> f64 {
    FLOATS[code as usize - usize::from(FIRST_FLOAT)]
}

pub(super) fn scalar_register(code: u32, of: Type) -> Decoded<Operand> {
    let files = [
        (0, sgpr::COUNT),
        (sgpr::FLAT_SCRATCH, 2),
        (sgpr::VCC, 2),
        (sgpr::TTMP, 16),
        (sgpr::M0, 1),
        (sgpr::EXEC, 2),
    ];
    let (first, words) = (code as usize, usize::from(of.words()));
    let fits = files
        .iter()
        .any(|&(start, count)| start <= first && first + words <= start + count);
    if !fits || first % words.min(4) != 0 {
        return unknown(format!("the scalar operand {code} as {of:?}"));
    }
    Ok(Operand::new(Place::Sgpr(code as u8), of))
}

/// A scalar register where EXEC and M0 are not allowed.
pub(super) fn plain_scalar_register(code: u32, of: Type) -> Decoded<Operand> {
    match code as usize {
        sgpr::M0.. => unknown("EXEC or M0 in that place"),
        _ => scalar_register(code, of),
    }
}

pub(super) fn vector_register(number: u32, of: Type, is_agpr: bool) -> Decoded<Operand> {
    if number + u32::from(of.words()) > 256 || (of.words() > 1 && !number.is_multiple_of(2)) {
        return unknown(format!("the vector register {number} as {of:?}"));
    }
    let place = if is_agpr { Place::Agpr } else { Place::Vgpr };
    Ok(Operand::new(place(number as u8), of))
}
