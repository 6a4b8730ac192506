//! Instructions as text, in LLVM's syntax, so that its disassembler can check the decoder.

use crate::decode::{FIRST_FLOAT, FLOATS, LITERAL, PRIVATE_BASE, SHARED_BASE};
use crate::instruction::{Family, Instruction, Operand, Part, Place, Variant};
use crate::sgpr;
use std::fmt::{self, Display, Formatter};

impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let (prefix, suffix) = match self.variant {
            Variant::Only => ("", ""),
            Variant::E32 => ("", "_e32"),
            Variant::E64 => ("", "_e64"),
            Variant::Sdwa => ("", "_sdwa"),
            Variant::Flat => ("flat_", ""),
            Variant::Global => ("global_", ""),
            Variant::Scratch => ("scratch_", ""),
        };
        write!(f, "{prefix}{}{suffix}", self.opcode.name)?;
        for (index, operand) in self.operand_texts().iter().enumerate() {
            write!(f, "{} {operand}", if index == 0 { "" } else { "," })?;
        }
        self.modifier_texts()
            .iter()
            .try_for_each(|modifier| write!(f, " {modifier}"))
    }
}

impl Instruction {
    fn operand_texts(&self) -> Vec<String> {
        let shown = self
            .operands()
            .filter(|operand| operand.is_present() && !operand.implicit);
        let mut texts: Vec<_> = shown.map(Operand::to_string).collect();
        let immediate = self.immediate as u16;
        match self.opcode.family {
            Family::Sopp if !self.opcode.sources.is_empty() => texts.push(immediate.to_string()),
            Family::Sopk if self.opcode.name == "s_setreg_b32" => {
                texts.insert(0, format!("{immediate:#x}"))
            }
            Family::Sopk => texts.push(format!("{immediate:#x}")),
            Family::Smem if !self.sources[1].is_present() => {
                let sign = if self.immediate < 0 { "-" } else { "" };
                texts.push(format!("{sign}{:#x}", self.immediate.abs()));
            }
            Family::Flat if self.variant != Variant::Flat => {
                if !self.sources[0].is_present() {
                    texts.insert(self.results[0].is_present().into(), "off".into());
                }
                if !self.sources[2].is_present() {
                    texts.push("off".into());
                }
            }
            _ => {}
        }
        texts
    }

    fn modifier_texts(&self) -> Vec<String> {
        let Self {
            opcode,
            immediate,
            cache,
            ..
        } = *self;
        let offsets: &[_] = match opcode.family {
            Family::Ds if opcode.name.contains("2_") => {
                &[("offset0", immediate & 0xff), ("offset1", immediate >> 8)]
            }
            Family::Ds | Family::Flat => &[("offset", immediate)],
            _ => &[],
        };
        let offsets = offsets.iter().filter(|(_, offset)| *offset != 0);
        let mut texts: Vec<_> = offsets
            .map(|(name, offset)| format!("{name}:{offset}"))
            .collect();

        let flags = [
            (
                if opcode.family == Family::Smem {
                    "glc"
                } else {
                    "sc0"
                },
                cache.sc0,
            ),
            ("nt", cache.nt),
            ("sc1", cache.sc1),
            ("gds", opcode.name.starts_with("ds_gws")),
        ];
        texts.extend(
            flags
                .iter()
                .filter(|(_, set)| *set)
                .map(|(name, _)| name.to_string()),
        );

        let parts = [
            ("dst_sel", self.results[0].part, " dst_unused:UNUSED_PAD"),
            ("src0_sel", self.sources[0].part, ""),
            ("src1_sel", self.sources[1].part, ""),
        ];
        for (name, part, rest) in parts {
            texts.extend(
                part.map(|part| format!("{name}:{}{rest}", Part::NAMES[usize::from(part.0)])),
            );
        }
        texts
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut text = match self.place {
            Place::Absent => String::new(),
            Place::Sgpr(number) => scalar_register(number.into(), self.words),
            Place::Vgpr(number) => registers("v", number.into(), self.words),
            Place::Agpr(number) => registers("a", number.into(), self.words),
            Place::Constant { value, code } => constant(value, code),
        };
        if self.absolute {
            text = format!("|{text}|");
        }
        match self.place {
            _ if self.sign_extend => write!(f, "sext({text})"),
            Place::Constant { .. } if self.negate && !self.absolute => write!(f, "neg({text})"),
            _ if self.negate => write!(f, "-{text}"),
            _ => f.write_str(&text),
        }
    }
}

fn registers(file: &str, first: usize, count: u8) -> String {
    match count {
        1 => format!("{file}{first}"),
        _ => format!("{file}[{first}:{}]", first + usize::from(count) - 1),
    }
}

fn scalar_register(number: usize, words: u8) -> String {
    let pair = match number & !1 {
        ..sgpr::COUNT => return registers("s", number, words),
        sgpr::M0 => return "m0".into(),
        sgpr::FLAT_SCRATCH => "flat_scratch",
        sgpr::VCC => "vcc",
        sgpr::EXEC => "exec",
        _ => return registers("ttmp", number - sgpr::TTMP, words),
    };
    let half = if words == 2 {
        ""
    } else {
        ["_lo", "_hi"][number % 2]
    };
    format!("{pair}{half}")
}

fn constant(value: u64, code: u8) -> String {
    match code {
        // The literal of a double is its upper half.
        LITERAL => format!("{:#x}", value as u32 | (value >> 32) as u32),
        SHARED_BASE => "src_shared_base".into(),
        PRIVATE_BASE => "src_private_base".into(),
        FIRST_FLOAT.. => format!("{:.1}", FLOATS[usize::from(code - FIRST_FLOAT)]),
        _ => (value as i64).to_string(),
    }
}
