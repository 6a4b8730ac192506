//! The encodings of vector arithmetic.

use super::fields::{Fields, LITERAL, opcode, scalar_register, source, vector_register};
use super::{Decoded, unknown};
use crate::instruction::{Family, Instruction, Opcode, Operand, Part, Place, Type, Variant};
use crate::sgpr;

/// Where the opcodes of the short encodings lie among those of VOP3.
const VOP2: u32 = 0x100;
const VOP1: u32 = 0x140;
const ONLY_VOP3: u32 = 0x1c0;

/// Values of the first source that announce a second word.
const SDWA: u32 = 249;
const DPP: u32 = 250;

pub(super) fn vopc(fields: &mut Fields) -> Decoded {
    let number = fields.take(17, 8);
    short(fields, opcode(Family::Valu, number)?)
}

pub(super) fn vop2(fields: &mut Fields) -> Decoded {
    let number = fields.take(25, 6);
    short(fields, opcode(Family::Valu, VOP2 + number)?)
}

pub(super) fn vop1(fields: &mut Fields) -> Decoded {
    match VOP1 + fields.take(9, 8) {
        number @ ..ONLY_VOP3 => short(fields, opcode(Family::Valu, number)?),
        number => unknown(format!("the VOP1 opcode {:#x}", number - VOP1)),
    }
}

/// Whether an opcode of the short encodings lacks the forms VOP3 and SDWA.
fn has_one_form(opcode: &Opcode) -> bool {
    matches!(
        opcode.name,
        "v_readfirstlane_b32" | "v_fmamk_f32" | "v_fmaak_f32" | "v_accvgpr_mov_b32"
    )
}

fn adds_to_its_result(opcode: &Opcode) -> bool {
    matches!(opcode.name, "v_fmac_f32" | "v_fmac_f64")
}

fn result(opcode: &Opcode, number: u32) -> Decoded<Operand> {
    match (opcode.name, opcode.results[0]) {
        ("v_readlane_b32" | "v_readfirstlane_b32", of) | (_, of @ Type::Mask) => {
            scalar_register(number, of)
        }
        (name, of) => vector_register(
            number,
            of,
            matches!(name, "v_accvgpr_write_b32" | "v_accvgpr_mov_b32"),
        ),
    }
}

/// VOP1, VOP2 and VOPC, where every lane mask is VCC.
fn short(fields: &mut Fields, opcode: &'static Opcode) -> Decoded {
    let vcc = Operand::new(Place::Sgpr(sgpr::VCC as u8), Type::Mask);
    let mut instruction = Instruction::new(opcode);
    instruction.variant = if has_one_form(opcode) {
        Variant::Only
    } else {
        Variant::E32
    };
    for (index, &of) in opcode.results.iter().enumerate() {
        instruction.results[index] = if of == Type::Mask {
            vcc
        } else {
            result(opcode, fields.take(17, 8))?
        };
    }
    if let Some(&of) = opcode.sources.get(1) {
        instruction.sources[1] = vector_register(fields.take(9, 8), of, false)?;
    }
    match opcode.sources.get(2) {
        None => {}
        Some(Type::Mask) => instruction.sources[2] = vcc,
        Some(_) if adds_to_its_result(opcode) => {
            instruction.sources[2] = instruction.results[0].implicit()
        }
        Some(&of) => instruction.sources[2] = fields.source(LITERAL.into(), of)?,
    }
    if opcode.name == "v_fmamk_f32" {
        instruction.sources.swap(1, 2);
    }
    match fields.take(0, 9) {
        DPP => return unknown(format!("{} with DPP", opcode.name)),
        SDWA => return sdwa(fields, instruction),
        code => instruction.sources[0] = fields.source(code, opcode.sources[0])?,
    }
    across_files(instruction)
}

/// Reads the second word of SDWA, which selects a part of each operand.
fn sdwa(fields: &mut Fields, mut instruction: Instruction) -> Decoded {
    let opcode = instruction.opcode;
    let is_narrow = |of: &Type| *of == Type::Mask || of.words() == 1;
    if has_one_form(opcode)
        || opcode.sources.iter().any(|of| of.is_float())
        || !opcode.sources.iter().chain(opcode.results).all(is_narrow)
    {
        return unknown(format!("{} with SDWA", opcode.name));
    }
    instruction.variant = Variant::Sdwa;
    for (index, &of) in opcode.sources.iter().enumerate().take(2) {
        let (number, modifiers) = [(32, 48), (9, 56)][index];
        let first_code = if fields.flag(modifiers + 7) { 0 } else { 256 };
        let mut operand = source(first_code + fields.take(number, 8), of)?;
        operand.part = Some(part(fields.take(modifiers, 3))?);
        operand.sign_extend = opcode.name != "v_cndmask_b32" && fields.flag(modifiers + 3);
        fields.refuse(modifiers + 4, 2, "neg or abs with SDWA")?;
        instruction.sources[index] = operand;
    }
    if opcode.results[0] != Type::Mask {
        instruction.results[0].part = Some(part(fields.take(40, 3))?);
        fields.refuse(43, 2, "dst_unused")?;
        fields.refuse(45, 3, "clamp or omod")?;
    } else if fields.flag(47) {
        instruction.results[0] = scalar_register(fields.take(40, 7), Type::Mask)?;
    }
    Ok(instruction)
}

fn part(number: u32) -> Decoded<Part> {
    match number {
        ..7 => Ok(Part(number as u8)),
        _ => unknown("the SDWA selector 7"),
    }
}

pub(super) fn vop3(fields: &mut Fields) -> Decoded {
    let opcode = opcode(Family::Valu, fields.take(16, 10))?;
    if has_one_form(opcode) {
        return unknown(format!("{} as VOP3", opcode.name));
    }
    let mut instruction = Instruction::new(opcode);
    instruction.variant = if opcode.number < ONLY_VOP3 {
        Variant::E64
    } else {
        Variant::Only
    };
    instruction.results[0] = result(opcode, fields.take(0, 8))?;
    if let Some(&of) = opcode.results.get(1) {
        instruction.results[1] = scalar_register(fields.take(8, 7), of)?;
    } else if opcode.name.starts_with("v_accvgpr") {
        // These two belong to the packed encoding, whose op_sel_hi is all ones when it is not used.
        if !fields.flag(14) || fields.take(59, 2) != 3 {
            return unknown("the modifier op_sel_hi");
        }
    } else {
        fields.refuse(11, 4, "op_sel")?;
    }
    fields.refuse(15, 1, "clamp")?;
    if !opcode.name.starts_with("v_accvgpr") {
        fields.refuse(59, 2, "omod")?;
    }
    for (index, &of) in (0..).zip(opcode.sources) {
        instruction.sources[index as usize] = if index == 2 && adds_to_its_result(opcode) {
            instruction.results[0].implicit()
        } else {
            let mut operand = source(fields.take(32 + 9 * index, 9), of)?;
            if of.is_float() || (opcode.name == "v_cndmask_b32" && index < 2) {
                operand.absolute = fields.flag(8 + index);
                operand.negate = fields.flag(61 + index);
            }
            operand
        };
    }
    across_files(instruction)
}

/// Checks the sources of the opcodes that move data between the register files, and finds their AGPRs.
fn across_files(mut instruction: Instruction) -> Decoded {
    let name = instruction.opcode.name;
    match (
        name,
        instruction.sources[0].place,
        instruction.sources[1].place,
    ) {
        ("v_accvgpr_read_b32" | "v_accvgpr_mov_b32", Place::Vgpr(number), _) => {
            instruction.sources[0].place = Place::Agpr(number);
        }
        ("v_accvgpr_read_b32" | "v_accvgpr_mov_b32", ..)
        | ("v_readlane_b32" | "v_readfirstlane_b32", Place::Sgpr(_) | Place::Constant { .. }, _)
        | ("v_readlane_b32" | "v_writelane_b32", _, Place::Vgpr(_))
        | ("v_writelane_b32", Place::Vgpr(_), _) => {
            return unknown(format!("{name} with an operand of the wrong kind"));
        }
        _ => {}
    }
    Ok(instruction)
}
