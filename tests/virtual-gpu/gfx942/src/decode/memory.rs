//! The encodings of memory accesses.

use super::fields::{Fields, opcode, plain_scalar_register, vector_register};
use super::{DecodeError, Decoded, unknown};
use crate::instruction::{CacheBits, Family, Instruction, Type, Variant};

/// The sources are the base and a register with an offset.
pub(super) fn smem(fields: &mut Fields) -> Decoded {
    let opcode = opcode(Family::Smem, fields.take(18, 8))?;
    let mut instruction = Instruction::new(opcode);
    instruction.results[0] = plain_scalar_register(fields.take(6, 7), opcode.results[0])?;
    instruction.sources[0] = plain_scalar_register(2 * fields.take(0, 6), Type::U64)?;
    instruction.cache.sc0 = fields.flag(16);
    fields.refuse(14, 1, "soffset_en")?;
    if fields.flag(17) {
        instruction.immediate = fields.take_signed(32, 21);
    } else {
        instruction.sources[1] = plain_scalar_register(fields.take(32, 7), Type::U32)?;
    }
    Ok(instruction)
}

/// The sources are the vector address, the data and the scalar address.
pub(super) fn flat(fields: &mut Fields) -> Decoded {
    const NO_SCALAR_ADDRESS: u32 = 0x7f;
    let opcode = match fields.take(18, 7) {
        ..16 | 43..64 => return Err(DecodeError::Illegal),
        number => opcode(Family::Flat, number)?,
    };
    let mut instruction = Instruction::new(opcode);
    instruction.cache = CacheBits {
        sc0: fields.flag(16),
        nt: fields.flag(17),
        sc1: fields.flag(25),
    };
    let is_atomic = !opcode.results.is_empty() && !opcode.sources.is_empty();
    instruction.variant = match fields.take(14, 2) {
        0 => Variant::Flat,
        1 if !is_atomic => Variant::Scratch,
        2 => Variant::Global,
        segment => return unknown(format!("{} in segment {segment}", opcode.name)),
    };

    let mut vector_address = Some(Type::U64);
    if instruction.variant == Variant::Flat {
        instruction.immediate = fields.take(0, 12) as i32;
    } else {
        instruction.immediate = fields.take_signed(0, 13);
        let is_scratch = instruction.variant == Variant::Scratch;
        let base = fields.take(48, 7);
        if base != NO_SCALAR_ADDRESS {
            instruction.sources[2] =
                plain_scalar_register(base, if is_scratch { Type::U32 } else { Type::U64 })?;
            vector_address = Some(Type::U32);
        }
        if is_scratch {
            vector_address = fields.flag(13).then_some(Type::U32);
        }
    }
    if let Some(of) = vector_address {
        instruction.sources[0] = vector_register(fields.take(32, 8), of, false)?;
    }

    let in_agprs = fields.flag(55);
    if let [data] = *opcode.sources {
        instruction.sources[1] = vector_register(fields.take(40, 8), data, in_agprs)?;
    }
    if let [result] = *opcode.results
        && (!is_atomic || instruction.cache.sc0)
    {
        instruction.results[0] = vector_register(fields.take(56, 8), result, in_agprs)?;
    }
    Ok(instruction)
}

/// The sources are the address and up to two pieces of data.
pub(super) fn ds(fields: &mut Fields) -> Decoded {
    let opcode = opcode(Family::Ds, fields.take(17, 8))?;
    let mut instruction = Instruction::new(opcode);
    instruction.immediate = fields.take(0, 16) as i32;
    if fields.flag(16) != opcode.name.starts_with("ds_gws") {
        return unknown(format!("{} with that value of gds", opcode.name));
    }
    instruction.sources[0] = vector_register(fields.take(32, 8), Type::U32, false)?;
    let has_data = !opcode.sources.is_empty() || !opcode.results.is_empty();
    let in_agprs = has_data && fields.flag(25);
    for (index, &of) in (1..).zip(opcode.sources) {
        instruction.sources[index as usize] =
            vector_register(fields.take(32 + 8 * index, 8), of, in_agprs)?;
    }
    if let [result] = *opcode.results {
        instruction.results[0] = vector_register(fields.take(56, 8), result, in_agprs)?;
    }
    Ok(instruction)
}

/// Of the buffer instructions, only those that control caches occur.
pub(super) fn mubuf(fields: &mut Fields) -> Decoded {
    let mut instruction = Instruction::new(opcode(Family::Mubuf, fields.take(18, 7))?);
    instruction.cache = CacheBits {
        sc0: fields.flag(14),
        sc1: fields.flag(15),
        nt: false,
    };
    fields.refuse(32, 32, "of a buffer")?;
    Ok(instruction)
}
