//! Reads the instructions out of what `disassemble`, `x/i` or a stop has printed.

#[derive(Clone, Debug, PartialEq)]
pub struct Instruction {
    pub address: i128,
    pub is_at_pc: bool,
    pub text: String,
}

/// The rows such as `=> 0x7f00 <+8>:<TAB>BYTES<TAB>s_nop 0`, without their bytes.
pub fn instructions(listing: &str) -> Vec<Instruction> {
    let read = |row: &str| {
        let (address, _) = row.get(3..)?.strip_prefix("0x")?.split_once(' ')?;
        Some(Instruction {
            address: i128::from_str_radix(address, 16).ok()?,
            is_at_pc: row.starts_with("=>"),
            text: row.trim_end().rsplit_once('\t')?.1.into(),
        })
    };
    listing.lines().filter_map(read).collect()
}
