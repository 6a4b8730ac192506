//! From words of code to an [`Instruction`].

mod fields;
mod memory;
mod scalar;
mod vector;

use crate::Instruction;
use fields::Fields;
pub(crate) use fields::{FIRST_FLOAT, FLOATS, LITERAL, PRIVATE_BASE, SHARED_BASE};

/// Why some words gave no instruction.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The architecture has no such instruction, so a wave traps on it.
    Illegal,
    /// The instruction may exist, but this part of it is not modelled.
    Unknown(String),
    /// The instruction has a second word, and there is none.
    Truncated,
}

type Decoded<T = Instruction> = Result<T, DecodeError>;

type Decoder = fn(&mut Fields) -> Decoded;

/// The number of leading bits that name an encoding, those bits, and its decoder. The first match holds.
const ENCODINGS: &[(u32, u32, Decoder)] = &[
    (9, 0b1_0111_1101, scalar::sop1),
    (9, 0b1_0111_1110, scalar::sopc),
    (9, 0b1_0111_1111, scalar::sopp),
    (4, 0b1011, scalar::sopk),
    (2, 0b10, scalar::sop2),
    (7, 0b011_1110, vector::vopc),
    (7, 0b011_1111, vector::vop1),
    (1, 0b0, vector::vop2),
    (6, 0b11_0100, vector::vop3),
    (6, 0b11_0000, memory::smem),
    (6, 0b11_0110, memory::ds),
    (6, 0b11_0111, memory::flat),
    (6, 0b11_1000, memory::mubuf),
];

/// Decodes the instruction that starts with `first`. `second` is the word after it, if there is one.
pub fn decode(first: u32, second: Option<u32>) -> Result<Instruction, DecodeError> {
    let encoding = ENCODINGS
        .iter()
        .find(|(width, bits, _)| first >> (32 - width) == *bits);
    let Some(&(width, _, decoder)) = encoding else {
        return unknown(format!("the encoding {:#08b}", first >> 26));
    };
    let mut fields = Fields::new(first, second);
    fields.take(32 - width, width);
    let decoded = decoder(&mut fields);
    fields.finish(decoded)
}

fn unknown<T>(what: impl Into<String>) -> Decoded<T> {
    Err(DecodeError::Unknown(what.into()))
}
