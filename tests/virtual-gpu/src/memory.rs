//! GPU memory.
//!
//! The device nodes are one sparse file, of which each allocation gets a part. The client and the
//! server both map that part, so an access costs no system call and atomics are atomic for both.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::ptr::{self, null_mut};
use std::rc::Rc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use bytemuck::Pod;

use crate::abi::{AllocateMemory, allocation};
use crate::client::Client;
use crate::failure::{Failure, INVALID, Result};

pub const DEVICE_FILE_SIZE: u64 = 1 << 60;
/// The runtime takes the low bits of a doorbell's offset for its place in a page of this size.
pub const PART_ALIGNMENT: u64 = 8192;
const NO_MEMORY: Failure = Failure::Refused(libc::ENOMEM);

pub struct DeviceFile {
    file: File,
    /// No part is handed out twice, so each starts as zeros.
    unused_from: Cell<u64>,
}

impl DeviceFile {
    pub fn new(file: File) -> Rc<Self> {
        let unused_from = Cell::new(PART_ALIGNMENT);
        Rc::new(Self { file, unused_from })
    }

    pub fn take_part(self: &Rc<Self>, size: u64) -> Result<SharedPart> {
        let (offset, fd) = (self.unused_from.get(), self.file.as_raw_fd());
        let (access, size) = (libc::PROT_READ | libc::PROT_WRITE, size as usize);
        // SAFETY: the kernel chooses the address, so no other mapping is touched.
        let start =
            unsafe { libc::mmap(null_mut(), size, access, libc::MAP_SHARED, fd, offset as _) };
        if start == libc::MAP_FAILED {
            return Err(NO_MEMORY);
        }
        let end = offset + size as u64;
        self.unused_from.set(end.next_multiple_of(PART_ALIGNMENT));
        Ok(SharedPart {
            device: self.clone(),
            offset,
            start: start.cast(),
            size,
        })
    }
}

/// A part of the device file, mapped into the server.
pub struct SharedPart {
    device: Rc<DeviceFile>,
    pub offset: u64,
    start: *mut u8,
    size: usize,
}

impl SharedPart {
    fn place(&self, offset: u64, size: usize) -> *mut u8 {
        assert!(offset as usize + size <= self.size);
        self.start.wrapping_add(offset as usize)
    }
}

impl Drop for SharedPart {
    fn drop(&mut self) {
        let punch = libc::FALLOC_FL_PUNCH_HOLE | libc::FALLOC_FL_KEEP_SIZE;
        let fd = self.device.file.as_raw_fd();
        // SAFETY: the mapping is this value's own, and no reference into it exists.
        unsafe {
            libc::munmap(self.start.cast(), self.size);
            libc::fallocate(fd, punch, self.offset as _, self.size as _);
        }
    }
}

/// Copies a word in one access, as a GPU does, so that the host never sees half of a flag.
///
/// # Safety
/// Both ranges must be valid, and must not overlap.
unsafe fn copy(from: *const u8, to: *mut u8, size: usize) {
    unsafe {
        match size {
            2 => to
                .cast::<u16>()
                .write_unaligned(from.cast::<u16>().read_unaligned()),
            4 => to
                .cast::<u32>()
                .write_unaligned(from.cast::<u32>().read_unaligned()),
            8 => to
                .cast::<u64>()
                .write_unaligned(from.cast::<u64>().read_unaligned()),
            _ => ptr::copy_nonoverlapping(from, to, size),
        }
    }
}

enum Backing {
    Shared(SharedPart),
    /// Memory that the client had before, at this address of its own.
    Registered(u64),
}

struct Allocation {
    size: u64,
    flags: u32,
    owner: usize,
    /// One bit for each GPU that it is mapped to.
    gpus: u32,
    backing: Backing,
}

/// What an access demands of an allocation.
#[derive(Clone, Copy)]
pub struct Rights {
    gpus: u32,
    flags: u32,
}

impl Rights {
    /// The driver and the command processor reach whatever is allocated.
    const DRIVER: Self = Self { gpus: 0, flags: 0 };

    pub fn of_wave(gpu: usize, flags: u32) -> Self {
        let gpus = 1 << gpu;
        Self { gpus, flags }
    }
}

/// A process's allocations, by their GPU address, which is also their handle.
pub struct AddressSpace {
    client: Client,
    pub device: Rc<DeviceFile>,
    allocations: BTreeMap<u64, Allocation>,
}

impl AddressSpace {
    pub fn new(client: Client, device: Rc<DeviceFile>) -> Self {
        Self {
            client,
            device,
            allocations: BTreeMap::new(),
        }
    }

    pub fn allocate(&mut self, owner: usize, request: &mut AllocateMemory) -> Result {
        let (address, size) = (request.address, request.size.next_multiple_of(4096));
        if address == 0 {
            return Err(crate::failure::not_modelled("memory without an address"));
        }
        let end = address.checked_add(size).ok_or(INVALID)?;
        let before_end = self.allocations.range(..end).next_back();
        if size == 0 || before_end.is_some_and(|(start, other)| start + other.size > address) {
            return Err(INVALID);
        }
        let backing = if request.flags & allocation::USERPTR != 0 {
            Backing::Registered(request.mmap_offset)
        } else {
            let part = self.device.take_part(size)?;
            request.mmap_offset = part.offset;
            Backing::Shared(part)
        };
        request.handle = address;
        let allocation = Allocation {
            size,
            flags: request.flags,
            owner,
            gpus: 0,
            backing,
        };
        self.allocations.insert(address, allocation);
        Ok(())
    }

    pub fn free(&mut self, handle: u64) -> Result {
        self.allocations.remove(&handle).map(drop).ok_or(INVALID)
    }

    pub fn set_mapped(&mut self, handle: u64, gpu: usize, is_mapped: bool) -> Result {
        let allocation = self.allocations.get_mut(&handle).ok_or(INVALID)?;
        allocation.gpus = allocation.gpus & !(1 << gpu) | u32::from(is_mapped) << gpu;
        Ok(())
    }

    pub fn vram_in_use(&self, gpu: usize) -> u64 {
        let all = self.allocations.values();
        let vram = all.filter(|one| one.owner == gpu && one.flags & allocation::VRAM != 0);
        vram.map(|one| one.size).sum()
    }

    pub fn allows(&self, rights: Rights, address: u64) -> bool {
        self.locate(rights, address, 1).is_ok()
    }

    /// The backing of `address`, the offset in it, and how many of `size` bytes it holds.
    fn locate(&self, rights: Rights, address: u64, size: usize) -> Result<(&Backing, u64, usize)> {
        match self.allocations.range(..=address).next_back() {
            Some((start, found))
                if address - start < found.size
                    && found.gpus & rights.gpus == rights.gpus
                    && found.flags & rights.flags == rights.flags =>
            {
                let offset = address - start;
                let held = size.min((found.size - offset) as usize);
                Ok((&found.backing, offset, held))
            }
            _ => Err(Failure::Fault(address)),
        }
    }

    pub fn read_as(&self, rights: Rights, mut address: u64, mut bytes: &mut [u8]) -> Result {
        while !bytes.is_empty() {
            let (backing, offset, size) = self.locate(rights, address, bytes.len())?;
            let (piece, rest) = bytes.split_at_mut(size);
            match backing {
                // SAFETY: `place` checks the range, and `piece` is not in a shared part.
                Backing::Shared(part) => unsafe {
                    copy(part.place(offset, size), piece.as_mut_ptr(), size);
                },
                Backing::Registered(start) => (self.client.read_bytes(start + offset, piece))
                    .or(Err(Failure::Fault(address)))?,
            }
            (address, bytes) = (address + size as u64, rest);
        }
        Ok(())
    }

    pub fn write_as(&self, rights: Rights, mut address: u64, mut bytes: &[u8]) -> Result {
        while !bytes.is_empty() {
            let (backing, offset, size) = self.locate(rights, address, bytes.len())?;
            let (piece, rest) = bytes.split_at(size);
            match backing {
                // SAFETY: `place` checks the range, and `piece` is not in a shared part.
                Backing::Shared(part) => unsafe {
                    copy(piece.as_ptr(), part.place(offset, size), size);
                },
                Backing::Registered(start) => (self.client.write_bytes(start + offset, piece))
                    .or(Err(Failure::Fault(address)))?,
            }
            (address, bytes) = (address + size as u64, rest);
        }
        Ok(())
    }

    /// Replaces an aligned value of 4 or 8 bytes with what `change` makes of it.
    pub fn update_as(
        &self,
        rights: Rights,
        address: u64,
        size: usize,
        change: &mut dyn FnMut(u64) -> u64,
    ) -> Result {
        if !address.is_multiple_of(size as u64) {
            return Err(Failure::Fault(address));
        }
        let (Backing::Shared(part), offset, _) = self.locate(rights, address, size)? else {
            // This is atomic among waves, but not against the host.
            let mut bytes = [0; 8];
            self.read_as(rights, address, &mut bytes[..size])?;
            let new = change(u64::from_le_bytes(bytes)).to_le_bytes();
            return self.write_as(rights, address, &new[..size]);
        };
        let place = part.place(offset, size);
        // SAFETY: the place is aligned, and stays mapped while `self` is borrowed.
        if size == 4 {
            let word = unsafe { AtomicU32::from_ptr(place.cast()) };
            let _ = word.fetch_update(SeqCst, SeqCst, |old| Some(change(old.into()) as u32));
        } else {
            let word = unsafe { AtomicU64::from_ptr(place.cast()) };
            let _ = word.fetch_update(SeqCst, SeqCst, |old| Some(change(old)));
        }
        Ok(())
    }

    pub fn read<T: Pod>(&self, address: u64) -> Result<T> {
        let mut value = [T::zeroed()];
        self.read_slice(address, &mut value)?;
        Ok(value[0])
    }

    pub fn write<T: Pod>(&self, address: u64, value: T) -> Result {
        self.write_slice(address, &[value])
    }

    pub fn read_slice<T: Pod>(&self, address: u64, values: &mut [T]) -> Result {
        self.read_as(Rights::DRIVER, address, bytemuck::cast_slice_mut(values))
    }

    pub fn write_slice<T: Pod>(&self, address: u64, values: &[T]) -> Result {
        self.write_as(Rights::DRIVER, address, bytemuck::cast_slice(values))
    }

    pub fn update(&self, address: u64, mut change: impl FnMut(u64) -> u64) -> Result {
        self.update_as(Rights::DRIVER, address, 8, &mut change)
    }
}
