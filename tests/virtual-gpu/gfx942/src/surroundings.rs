//! What a wave reaches outside itself.

use crate::CodeCache;

/// The flat address of the workgroup's LDS. The aperture is 4 GiB long.
pub const LDS_APERTURE: u64 = 1 << 48;
/// The flat address of each lane's scratch. The aperture is 4 GiB long.
pub const PRIVATE_APERTURE: u64 = 2 << 48;

/// The GPU may not access an address in that way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PageFault;

/// Global memory and the interrupt line.
///
/// Lanes at equal or consecutive addresses arrive as one call, so a whole wave mostly costs one.
/// If such a call fails, it is repeated lane by lane. Scratch and LDS never come here.
pub trait Bus {
    /// Reads one word of code. It is asked once, until the [`CodeCache`] is cleared.
    fn fetch(&mut self, address: u64) -> Result<u32, PageFault>;

    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), PageFault>;

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), PageFault>;

    /// Atomically replaces the aligned value of `size` bytes, 4 or 8, with what `change` makes of it.
    /// `change` may be called again after a lost race. Its last call must be the one that took effect.
    fn update(
        &mut self,
        address: u64,
        size: usize,
        change: &mut dyn FnMut(u64) -> u64,
    ) -> Result<(), PageFault>;

    /// Takes `s_sendmsg sendmsg(MSG_INTERRUPT)`, whose payload is M0. From the trap handler, that is
    /// the doorbell in bits 0-9 and the exceptions above. From a program, it is the id of an event.
    fn interrupt(&mut self, payload: u32, from_trap_handler: bool);
}

/// One of the GPU's four watch registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressWatch {
    pub address: u64,
    /// The bits of the address that are compared, all 64 of them.
    pub mask: u64,
    pub reads: bool,
    pub writes: bool,
    pub atomics: bool,
}

/// What the driver has set for a queue's waves.
#[derive(Clone, Debug, Default)]
pub struct QueueSettings {
    /// The runtime's trap handler (TBA), or 0 if there is none.
    pub trap_handler: u64,
    /// The handler's own data (TMA).
    pub trap_memory: u64,
    pub debugger_attached: bool,
    /// The answer to `MSG_GET_DOORBELL`.
    pub doorbell: u32,
    /// Whether a fault or a watch traps right after its instruction. Otherwise the wave runs on to
    /// the next instruction that waits or branches.
    pub precise_memory: bool,
    pub watches: [Option<AddressWatch>; 4],
}

/// Everything that a wave needs for a turn.
pub struct Surroundings<'a> {
    pub bus: &'a mut dyn Bus,
    /// The LDS of the wave's workgroup.
    pub lds: &'a mut [u8],
    /// The decoded code of the wave's process.
    pub code: &'a mut CodeCache,
    pub settings: &'a QueueSettings,
}
