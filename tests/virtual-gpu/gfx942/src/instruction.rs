//! Opcodes, and instructions as the decoder leaves them.

use crate::execute::{Core, Outcome};

/// A space of opcode numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    Sop1,
    Sop2,
    Sopc,
    Sopk,
    Sopp,
    Smem,
    /// All vector arithmetic, by its numbers in VOP3. The short encodings reach parts of it.
    Valu,
    Flat,
    Ds,
    Mubuf,
}

/// What an opcode takes an operand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Type {
    B16,
    U32,
    I32,
    U64,
    I64,
    F32,
    F64,
    /// One bit for each lane, in a pair of SGPRs.
    Mask,
    /// Data that is moved to or from memory.
    Words(u8),
}

impl Type {
    pub fn words(self) -> u8 {
        match self {
            Self::B16 | Self::U32 | Self::I32 | Self::F32 => 1,
            Self::U64 | Self::I64 | Self::F64 | Self::Mask => 2,
            Self::Words(words) => words,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

/// One row of the tables in `execute`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Opcode {
    pub family: Family,
    pub number: u32,
    pub name: &'static str,
    pub results: &'static [Type],
    pub sources: &'static [Type],
    pub execute: fn(&mut Core, &Instruction) -> Outcome,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Place {
    #[default]
    Absent,
    /// An index of `Wave::sgprs`.
    Sgpr(u8),
    Vgpr(u8),
    Agpr(u8),
    /// A constant, widened as its type asks, and the number that selects it.
    Constant {
        value: u64,
        code: u8,
    },
}

/// The part of a register that SDWA selects, by its number in the encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part(pub u8);

impl Part {
    pub const NAMES: [&str; 7] = [
        "BYTE_0", "BYTE_1", "BYTE_2", "BYTE_3", "WORD_0", "WORD_1", "DWORD",
    ];

    /// The lowest bit, and the number of bits.
    pub fn bits(self) -> (u32, u32) {
        [(0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32)][usize::from(self.0)]
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Operand {
    pub place: Place,
    pub words: u8,
    /// Assembly leaves it out, because it repeats the result.
    pub implicit: bool,
    pub negate: bool,
    pub absolute: bool,
    pub part: Option<Part>,
    pub sign_extend: bool,
}

impl Operand {
    pub fn new(place: Place, of: Type) -> Self {
        Self {
            place,
            words: of.words(),
            ..Self::default()
        }
    }

    pub fn implicit(self) -> Self {
        Self {
            implicit: true,
            ..self
        }
    }

    pub fn is_present(&self) -> bool {
        self.place != Place::Absent
    }
}

/// The variant of an opcode that its mnemonic's prefix or suffix names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Variant {
    Only,
    E32,
    E64,
    Sdwa,
    Flat,
    Global,
    Scratch,
}

/// Hints for caches, of which there are none here.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CacheBits {
    /// On an atomic, it also asks for the old value. Scalar loads call it `glc`.
    pub sc0: bool,
    pub sc1: bool,
    pub nt: bool,
}

/// A decoded instruction. It displays as LLVM disassembles it.
#[derive(Clone, Debug)]
pub struct Instruction {
    pub(crate) opcode: &'static Opcode,
    pub(crate) variant: Variant,
    pub(crate) results: [Operand; 2],
    pub(crate) sources: [Operand; 3],
    /// The offset of a memory access, or the 16 bits of SOPP and SOPK.
    pub(crate) immediate: i32,
    pub(crate) cache: CacheBits,
    pub(crate) size: u8,
}

impl Instruction {
    pub(crate) fn new(opcode: &'static Opcode) -> Self {
        Self {
            opcode,
            variant: Variant::Only,
            results: Default::default(),
            sources: Default::default(),
            immediate: 0,
            cache: CacheBits::default(),
            size: 0,
        }
    }

    /// Its length in bytes.
    pub fn size(&self) -> u64 {
        self.size.into()
    }

    pub(crate) fn operands(&self) -> impl Iterator<Item = &Operand> {
        self.results.iter().chain(&self.sources)
    }
}
