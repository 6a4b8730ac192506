//! A wave's way to global memory and to the driver.

use gfx942::{Bus, PageFault};

use super::Interrupt;
use crate::abi::MemoryException;
use crate::abi::allocation::{EXECUTABLE, WRITABLE};
use crate::failure::{Failure, Result};
use crate::memory::{AddressSpace, Rights};
use crate::topology;

const DOORBELL_BITS: u32 = 10;

pub struct WaveBus<'a> {
    pub gpu: usize,
    pub memory: &'a AddressSpace,
    pub interrupts: &'a mut Vec<Interrupt>,
}

/// Describes a failed access that needed an allocation with these flags.
pub fn fault(memory: &AddressSpace, gpu: usize, address: u64, flags: u32) -> Interrupt {
    let is_present = memory.allows(Rights::of_wave(gpu, 0), address);
    Interrupt::Fault(MemoryException {
        not_present: (!is_present).into(),
        read_only: (is_present && flags == WRITABLE).into(),
        no_execute: (is_present && flags == EXECUTABLE).into(),
        address: address & !0xfff,
        gpu_id: topology::gpu_id(gpu),
        ..MemoryException::default()
    })
}

impl WaveBus<'_> {
    fn access(
        &mut self,
        flags: u32,
        access: impl FnOnce(&AddressSpace, Rights) -> Result,
    ) -> std::result::Result<(), PageFault> {
        access(self.memory, Rights::of_wave(self.gpu, flags)).map_err(|failure| {
            let is_first = !(self.interrupts.iter()).any(|one| matches!(one, Interrupt::Fault(_)));
            if is_first && let Failure::Fault(address) = failure {
                let fault = fault(self.memory, self.gpu, address, flags);
                self.interrupts.push(fault);
            }
            PageFault
        })
    }
}

impl Bus for WaveBus<'_> {
    fn fetch(&mut self, address: u64) -> std::result::Result<u32, PageFault> {
        let mut word = [0; 4];
        self.access(EXECUTABLE, |memory, rights| {
            memory.read_as(rights, address, &mut word)
        })?;
        Ok(u32::from_le_bytes(word))
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) -> std::result::Result<(), PageFault> {
        self.access(0, |memory, rights| memory.read_as(rights, address, bytes))
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> std::result::Result<(), PageFault> {
        self.access(WRITABLE, |memory, rights| {
            memory.write_as(rights, address, bytes)
        })
    }

    fn update(
        &mut self,
        address: u64,
        size: usize,
        change: &mut dyn FnMut(u64) -> u64,
    ) -> std::result::Result<(), PageFault> {
        self.access(WRITABLE, |memory, rights| {
            memory.update_as(rights, address, size, change)
        })
    }

    fn interrupt(&mut self, payload: u32, from_trap_handler: bool) {
        self.interrupts.push(match from_trap_handler {
            true => Interrupt::Exceptions((payload >> DOORBELL_BITS).into()),
            false => Interrupt::MarkedEvents,
        });
    }
}
