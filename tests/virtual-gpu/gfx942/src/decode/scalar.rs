//! The encodings of scalar arithmetic and program control.

use super::Decoded;
use super::fields::{Fields, opcode, scalar_register};
use crate::instruction::{Family, Instruction};

pub(super) fn sop2(fields: &mut Fields) -> Decoded {
    let number = fields.take(23, 7);
    with_operands(fields, Family::Sop2, number)
}

pub(super) fn sopc(fields: &mut Fields) -> Decoded {
    let number = fields.take(16, 7);
    with_operands(fields, Family::Sopc, number)
}

pub(super) fn sop1(fields: &mut Fields) -> Decoded {
    let number = fields.take(8, 8);
    with_operands(fields, Family::Sop1, number)
}

fn with_operands(fields: &mut Fields, family: Family, number: u32) -> Decoded {
    let opcode = opcode(family, number)?;
    let mut instruction = Instruction::new(opcode);
    if let [result] = *opcode.results {
        instruction.results[0] = scalar_register(fields.take(16, 7), result)?;
    }
    for (index, &of) in opcode.sources.iter().enumerate() {
        instruction.sources[index] = if family == Family::Sop1 && index == 1 {
            instruction.results[0].implicit()
        } else {
            let code = fields.take(8 * index as u32, 8);
            match opcode.name {
                "s_setpc_b64" | "s_rfe_b64" => scalar_register(code, of)?,
                _ => fields.source(code, of)?,
            }
        };
    }
    Ok(instruction)
}

/// SOPK has one register, which is the result, the source or both.
pub(super) fn sopk(fields: &mut Fields) -> Decoded {
    let opcode = opcode(Family::Sopk, fields.take(23, 5))?;
    let mut instruction = Instruction::new(opcode);
    let register = fields.take(16, 7);
    if let [result] = *opcode.results {
        instruction.results[0] = scalar_register(register, result)?;
    }
    if let [source] = *opcode.sources {
        instruction.sources[0] = scalar_register(register, source)?;
        instruction.sources[0].implicit = !opcode.results.is_empty();
    }
    instruction.immediate = fields.take_signed(0, 16);
    Ok(instruction)
}

pub(super) fn sopp(fields: &mut Fields) -> Decoded {
    let mut instruction = Instruction::new(opcode(Family::Sopp, fields.take(16, 7))?);
    if !instruction.opcode.sources.is_empty() {
        instruction.immediate = fields.take_signed(0, 16);
    }
    Ok(instruction)
}
