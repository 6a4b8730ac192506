//! What a flat address reaches: global memory, LDS or scratch. Faults and watches arise here.

use super::{Core, Event, Outcome};
use crate::registers::lanes_of;
use crate::{LANES, LDS_APERTURE, Lanes, PRIVATE_APERTURE, PageFault, mode, sgpr, trapsts};
use std::ops::Range;

/// Every lane's flat address.
pub(super) struct Addresses {
    pub of_lane: [u64; LANES],
    /// The `global_` instructions know no apertures.
    pub only_global: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Location {
    Global(u64),
    Lds(usize),
    Scratch(u64),
}

impl Addresses {
    fn locate(&self, lane: usize) -> Location {
        let address = self.of_lane[lane];
        match address & !0xffff_ffff {
            LDS_APERTURE if !self.only_global => Location::Lds(address as u32 as usize),
            PRIVATE_APERTURE if !self.only_global => Location::Scratch(address - PRIVATE_APERTURE),
            _ => Location::Global(address),
        }
    }

    /// The lanes of `mask`, in runs that lie one after the other in memory.
    fn runs(&self, mut mask: u64, size: usize) -> impl Iterator<Item = Range<usize>> {
        std::iter::from_fn(move || {
            let first = lanes_of(mask).next()?;
            let follows = |lane: usize| {
                mask >> lane & 1 != 0
                    && self.of_lane[lane] == self.of_lane[lane - 1].wrapping_add(size as u64)
            };
            let end = (first + 1..LANES)
                .find(|&lane| !follows(lane))
                .unwrap_or(LANES);
            mask &= u64::MAX.unbounded_shl(end as u32);
            Some(first..end)
        })
    }
}

/// Up to 16 bytes for each lane, packed as consecutive lanes are in memory.
pub(super) struct LaneBytes {
    bytes: [u8; 16 * LANES],
    size: usize,
}

impl LaneBytes {
    fn zeros(size: usize) -> Self {
        Self {
            bytes: [0; 16 * LANES],
            size,
        }
    }

    /// The first `size` bytes that the lanes of `mask` have in some registers.
    pub fn from_rows(rows: &[Lanes], size: usize, mask: u64) -> Self {
        let mut packed = Self::zeros(size);
        for lane in lanes_of(mask) {
            // A narrow lane spills into the next, which is either written after it or not active.
            for (index, row) in rows.iter().enumerate() {
                packed.bytes[lane * size + 4 * index..][..4]
                    .copy_from_slice(&row[lane].to_le_bytes());
            }
        }
        packed
    }

    pub fn lane(&self, lane: usize) -> &[u8] {
        self.run(&(lane..lane + 1))
    }

    /// The number in `size` of a lane's bytes, from its byte `start` on.
    pub fn number(&self, lane: usize, start: usize, size: usize) -> u64 {
        little_endian(self.lane(lane).iter().skip(start).take(size))
    }

    fn run(&self, lanes: &Range<usize>) -> &[u8] {
        &self.bytes[lanes.start * self.size..lanes.end * self.size]
    }

    fn run_mut(&mut self, lanes: &Range<usize>) -> &mut [u8] {
        &mut self.bytes[lanes.start * self.size..lanes.end * self.size]
    }
}

fn little_endian<'a>(bytes: impl DoubleEndedIterator<Item = &'a u8>) -> u64 {
    bytes.rfold(0, |number, &byte| number << 8 | u64::from(byte))
}

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    Read,
    Write,
    Atomic,
}

impl Core<'_> {
    /// Reads `size` bytes for each active lane. A lane that faults gets zeros.
    pub(super) fn load(&mut self, addresses: &Addresses, size: usize) -> Result<LaneBytes, Event> {
        let mut loaded = LaneBytes::zeros(size);
        self.watch(addresses, self.wave.exec(), size, Purpose::Read);
        let mut previous = None;
        for run in addresses.runs(self.wave.exec(), size) {
            match (addresses.locate(run.start), previous) {
                (Location::Global(address), Some((known, lane)))
                    if run.len() == 1 && address == known =>
                {
                    loaded
                        .bytes
                        .copy_within(lane * size..(lane + 1) * size, run.start * size);
                }
                (Location::Global(address), _)
                    if is_global(address)
                        && self.bus.read(address, loaded.run_mut(&run)).is_ok() =>
                {
                    previous = Some((address, run.start));
                }
                _ => {
                    for lane in run {
                        self.read(
                            addresses.locate(lane),
                            lane,
                            loaded.run_mut(&(lane..lane + 1)),
                        )?;
                    }
                }
            }
        }
        Ok(loaded)
    }

    /// Writes each active lane's bytes. Of the lanes that share an address, the highest wins.
    pub(super) fn store(&mut self, addresses: &Addresses, data: &LaneBytes) -> Outcome {
        let exec = self.wave.exec();
        self.watch(addresses, exec, data.size, Purpose::Write);
        for run in addresses.runs(exec, data.size) {
            let next = lanes_of(exec.unbounded_shr(run.end as u32))
                .next()
                .map(|later| run.end + later);
            match addresses.locate(run.start) {
                Location::Global(address)
                    if run.len() == 1
                        && next.is_some_and(|lane| addresses.of_lane[lane] == address) => {}
                Location::Global(address)
                    if is_global(address) && self.bus.write(address, data.run(&run)).is_ok() => {}
                _ => {
                    for lane in run {
                        self.write(addresses.locate(lane), lane, data.lane(lane))?;
                    }
                }
            }
        }
        Ok(())
    }

    /// Atomically changes the value at a lane's address.
    pub(super) fn update(
        &mut self,
        addresses: &Addresses,
        lane: usize,
        size: usize,
        change: &mut dyn FnMut(u64) -> u64,
    ) -> Outcome {
        if !addresses.of_lane[lane].is_multiple_of(size as u64) {
            return Err(Event::Unmodelled("a misaligned atomic"));
        }
        match addresses.locate(lane) {
            Location::Global(address) => {
                self.try_global(address, |core| core.bus.update(address, size, change))
            }
            Location::Scratch(_) => return Err(Event::Unmodelled("an atomic on scratch")),
            location @ Location::Lds(_) => {
                let old = &mut [0; 8][..size];
                self.read(location, lane, old)?;
                self.write(
                    location,
                    lane,
                    &change(little_endian(old.iter())).to_le_bytes()[..size],
                )?;
            }
        }
        Ok(())
    }

    /// Reads for the whole wave, as scalar loads do.
    pub(super) fn read_global(&mut self, address: u64, bytes: &mut [u8]) {
        if self.is_watching() {
            self.watch_bytes(address, bytes.len(), Purpose::Read);
        }
        self.try_global(address, |core| core.bus.read(address, bytes));
    }

    /// Beyond the workgroup's LDS, a read gives zeros.
    fn read(&mut self, location: Location, lane: usize, bytes: &mut [u8]) -> Outcome {
        match location {
            Location::Global(address) => {
                self.try_global(address, |core| core.bus.read(address, bytes))
            }
            Location::Lds(offset) => {
                if let Some(lds) = self.lds.get(offset..offset + bytes.len()) {
                    bytes.copy_from_slice(lds);
                }
            }
            Location::Scratch(offset) => {
                self.reach_scratch(offset, bytes.len())?;
                for (offset, byte) in (offset as usize..).zip(bytes) {
                    *byte = self.wave.scratch[offset / 4][lane].to_le_bytes()[offset % 4];
                }
            }
        }
        Ok(())
    }

    /// Beyond the workgroup's LDS, a write is dropped.
    fn write(&mut self, location: Location, lane: usize, bytes: &[u8]) -> Outcome {
        match location {
            Location::Global(address) => {
                self.try_global(address, |core| core.bus.write(address, bytes))
            }
            Location::Lds(offset) => {
                if let Some(lds) = self.lds.get_mut(offset..offset + bytes.len()) {
                    lds.copy_from_slice(bytes);
                }
            }
            Location::Scratch(offset) => {
                self.reach_scratch(offset, bytes.len())?;
                for (offset, &byte) in (offset as usize..).zip(bytes) {
                    let (word, shift) =
                        (&mut self.wave.scratch[offset / 4][lane], 8 * (offset % 4));
                    *word = *word & !(0xff << shift) | u32::from(byte) << shift;
                }
            }
        }
        Ok(())
    }

    /// Makes `Wave::scratch` cover an access.
    pub(super) fn reach_scratch(&mut self, offset: u64, size: usize) -> Outcome {
        let end = offset.saturating_add(size as u64);
        if end > self.wave.scratch_size.into() {
            return Err(Event::Unmodelled("an access beyond the wave's scratch"));
        }
        let rows = end.div_ceil(4) as usize;
        if self.wave.scratch.len() < rows {
            self.wave.scratch.resize(rows, [0; LANES]);
        }
        Ok(())
    }

    /// Makes an access to global memory, and notes its fault. The trap handler tells a page fault
    /// from an address outside every aperture by XNACK_ERROR.
    fn try_global(
        &mut self,
        address: u64,
        access: impl FnOnce(&mut Self) -> Result<(), PageFault>,
    ) {
        if !is_global(address) {
            self.raise(trapsts::MEM_VIOL);
        } else if access(self).is_err() {
            self.raise(trapsts::MEM_VIOL | trapsts::XNACK_ERROR);
        }
    }

    fn raise(&mut self, exceptions: u32) {
        self.wave.trapsts |= exceptions;
        self.trap_pending = true;
    }

    pub(super) fn is_watching(&self) -> bool {
        self.wave.mode & mode::EXCP_EN_ADDR_WATCH != 0
            && self.settings.watches.iter().any(Option::is_some)
    }

    /// Compares the accesses of the lanes of `mask` with the watch registers, which do not see LDS.
    pub(super) fn watch(
        &mut self,
        addresses: &Addresses,
        mask: u64,
        size: usize,
        purpose: Purpose,
    ) {
        if !self.is_watching() {
            return;
        }
        for lane in lanes_of(mask) {
            match addresses.locate(lane) {
                Location::Global(address) => self.watch_bytes(address, size, purpose),
                Location::Lds(_) => {}
                Location::Scratch(offset) => {
                    for word in offset / 4..(offset + size as u64).div_ceil(4) {
                        let within = 4 * (word * LANES as u64 + lane as u64);
                        self.watch_bytes(
                            self.wave.pair(sgpr::FLAT_SCRATCH).wrapping_add(within),
                            4,
                            purpose,
                        );
                    }
                }
            }
        }
    }

    /// A watch covers more bytes than any access, so it is enough to compare the first and the last.
    fn watch_bytes(&mut self, address: u64, size: usize, purpose: Purpose) {
        for (watch, exception) in self.settings.watches.iter().zip(trapsts::ADDR_WATCH) {
            let Some(watch) = watch else { continue };
            let applies = match purpose {
                Purpose::Read => watch.reads,
                Purpose::Write => watch.writes,
                Purpose::Atomic => watch.atomics,
            };
            let covers = |byte: u64| (byte ^ watch.address) & watch.mask == 0;
            if applies && (covers(address) || covers(address.wrapping_add(size as u64 - 1))) {
                self.raise(exception);
            }
        }
    }
}

/// Whether an address is canonical. The apertures lie in the hole between the two halves.
fn is_global(address: u64) -> bool {
    matches!(address as i64 >> 47, 0 | -1)
}
