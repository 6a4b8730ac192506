//! The state of one wave.

pub const LANES: usize = 64;

/// One vector register, or one word of every lane's scratch.
pub type Lanes = [u32; LANES];

/// Places in [`Wave::sgprs`], which are the numbers by which instructions name them.
pub mod sgpr {
    /// The number of ordinary SGPRs, which come first.
    pub const COUNT: usize = 102;
    /// A pair: the global address of the wave's scratch.
    pub const FLAT_SCRATCH: usize = 102;
    /// A pair.
    pub const VCC: usize = 106;
    /// The first of 16.
    pub const TTMP: usize = 108;
    pub const M0: usize = 124;
    /// A pair.
    pub const EXEC: usize = 126;
}

/// Bits of the STATUS register.
pub mod status {
    pub const SCC: u32 = 1;
    pub const PRIV: u32 = 1 << 5;
    pub const TRAP_EN: u32 = 1 << 6;
    pub const EXECZ: u32 = 1 << 9;
    pub const VCCZ: u32 = 1 << 10;
    pub const HALT: u32 = 1 << 13;
    pub const VALID: u32 = 1 << 16;
}

/// Bits of the MODE register.
pub mod mode {
    /// Traps after each instruction.
    pub const DEBUG_EN: u32 = 1 << 11;
    /// From this bit on, MODE enables the exceptions in the low bits of TRAPSTS.
    pub const EXCP_EN_SHIFT: u32 = 12;
    pub const EXCP_EN_ADDR_WATCH: u32 = 1 << 19;
}

/// Bits of the TRAPSTS register.
pub mod trapsts {
    pub const INVALID: u32 = 1;
    pub const INPUT_DENORM: u32 = 1 << 1;
    pub const FLOAT_DIV0: u32 = 1 << 2;
    pub const OVERFLOW: u32 = 1 << 3;
    pub const UNDERFLOW: u32 = 1 << 4;
    pub const INEXACT: u32 = 1 << 5;
    pub const INT_DIV0: u32 = 1 << 6;
    pub const ADDR_WATCH: [u32; 4] = [1 << 7, 1 << 12, 1 << 13, 1 << 14];
    pub const MEM_VIOL: u32 = 1 << 8;
    pub const ILLEGAL_INST: u32 = 1 << 11;
    pub const TRAP_AFTER_INST: u32 = 1 << 25;
    pub const XNACK_ERROR: u32 = 1 << 28;
}

/// A wave's registers and scratch. Between turns, these fields and STATUS are its whole state.
#[derive(Clone, Debug)]
pub struct Wave {
    pub pc: u64,
    /// The SGPRs, and the registers that [`sgpr`] names.
    pub sgprs: [u32; 128],
    pub vgprs: Vec<Lanes>,
    pub agprs: Vec<Lanes>,
    pub mode: u32,
    pub trapsts: u32,
    /// The start of the wave's scratch, laid out as it is in memory. It grows, with zeros, as far
    /// as the wave accesses it. The caller copies it to and from the address in `FLAT_SCRATCH`.
    pub scratch: Vec<Lanes>,
    /// The bytes of scratch that each lane has. An access beyond them is not modelled.
    pub scratch_size: u32,
    pub(crate) scc: bool,
    /// STATUS without the bits that mirror other state.
    pub(crate) status: u32,
}

impl Wave {
    /// A wave whose registers are all zero, EXEC too.
    pub fn new(vgprs: usize, agprs: usize) -> Self {
        Self {
            pc: 0,
            sgprs: [0; 128],
            vgprs: vec![[0; LANES]; vgprs],
            agprs: vec![[0; LANES]; agprs],
            mode: 0,
            trapsts: 0,
            scratch: Vec::new(),
            scratch_size: 0,
            scc: false,
            status: status::VALID | status::TRAP_EN,
        }
    }

    /// The 64 bits in `sgprs` from `first` on.
    pub fn pair(&self, first: usize) -> u64 {
        u64::from(self.sgprs[first]) | u64::from(self.sgprs[first + 1]) << 32
    }

    pub fn set_pair(&mut self, first: usize, value: u64) {
        self.sgprs[first] = value as u32;
        self.sgprs[first + 1] = (value >> 32) as u32;
    }

    pub fn exec(&self) -> u64 {
        self.pair(sgpr::EXEC)
    }

    pub fn status(&self) -> u32 {
        let bit = |bit, set| if set { bit } else { 0 };
        self.status
            | bit(status::SCC, self.scc)
            | bit(status::EXECZ, self.exec() == 0)
            | bit(status::VCCZ, self.pair(sgpr::VCC) == 0)
    }

    pub fn set_status(&mut self, value: u32) {
        self.scc = value & status::SCC != 0;
        self.status = value & !(status::SCC | status::EXECZ | status::VCCZ);
    }

    pub fn is_halted(&self) -> bool {
        self.status & status::HALT != 0
    }
}
