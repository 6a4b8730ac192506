//! LLVM's disassembly, and how ours is compared with it.

use super::llvm::{output_of, tool};
use std::path::Path;

/// One instruction as LLVM sees it.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Listed {
    pub words: Vec<u32>,
    pub text: String,
}

/// Every instruction of an object file, with its address.
pub fn disassemble(object: &Path) -> Vec<(u64, Listed)> {
    let listing = output_of(
        tool("llvm-objdump")
            .args(["--disassemble", "--disassemble-zeroes"])
            .arg(object),
    );
    let parse = |line: &str| {
        let (text, comment) = line.rsplit_once("// ")?;
        let (address, words) = comment.trim().split_once(':')?;
        let words = words
            .split_whitespace()
            .map_while(|word| u32::from_str_radix(word, 16).ok())
            .collect();
        Some((
            u64::from_str_radix(address, 16).ok()?,
            Listed {
                words,
                text: text.trim().into(),
            },
        ))
    };
    listing.lines().filter_map(parse).collect()
}

impl Listed {
    /// Says how our decoder differs from LLVM, if it does.
    pub fn difference(&self) -> Option<String> {
        let ours = match gfx942::decode(self.words[0], self.words.get(1).copied()) {
            Ok(ours)
                if ours.size() == 4 * self.words.len() as u64
                    && self.reads_as(&ours.to_string()) =>
            {
                return None;
            }
            Ok(ours) => format!("`{ours}` of {} bytes", ours.size()),
            Err(error) => format!("{error:?}"),
        };
        Some(format!(
            "{:08X?} is `{}`, but we have {ours}",
            self.words, self.text
        ))
    }

    fn reads_as(&self, ours: &str) -> bool {
        let (theirs, ours) = (tokens(&self.with_plain_immediate()), tokens(ours));
        theirs == ours
    }

    /// LLVM spells out the fields or the target of a few immediates. We show their 16 bits.
    fn with_plain_immediate(&self) -> String {
        let bits = self.words[0] as u16;
        let (name, operands) = self.text.split_once(' ').unwrap_or_default();
        match name {
            "s_waitcnt" | "s_sendmsg" => format!("{name} {bits}"),
            _ if name.contains("branch") => format!("{name} {bits}"),
            "s_getreg_b32" | "s_call_b64" => {
                format!("{name} {}, {bits}", operands.split(", ").next().unwrap())
            }
            "s_setreg_b32" => format!("{name} {bits}, {}", operands.rsplit(", ").next().unwrap()),
            _ => self.text.clone(),
        }
    }
}

/// The words of an instruction, with numbers in one notation. A literal that could have been an
/// inline constant is shown differently by each version of LLVM.
fn tokens(text: &str) -> Vec<String> {
    let canonical = |token: &str| {
        let token = token.trim_end_matches(',');
        let token = token
            .strip_prefix("lit(")
            .and_then(|rest| rest.strip_suffix(')'))
            .unwrap_or(token);
        match (
            token
                .strip_prefix("0x")
                .map(|digits| u64::from_str_radix(digits, 16)),
            token.parse::<i32>(),
        ) {
            (Some(Ok(number)), _) => number.to_string(),
            (_, Ok(number)) => (number as u32).to_string(),
            _ => token.to_owned(),
        }
    };
    text.split_whitespace().map(canonical).collect()
}

pub fn assert_no_differences(differences: &[String]) {
    let shown: Vec<_> = differences
        .iter()
        .step_by(differences.len() / 40 + 1)
        .cloned()
        .collect();
    assert!(
        differences.is_empty(),
        "{} differences from LLVM:\n{}",
        differences.len(),
        shown.join("\n")
    );
}
