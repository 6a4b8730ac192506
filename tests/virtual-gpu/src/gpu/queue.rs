//! The command processor, which works through a queue's AQL packets one at a time.

use super::dispatch::{self, Dispatch, ScratchPool};
use super::kernel::{Kernel, PacketPlace};
use super::{Activity, Interrupt, Shift, bits, bus, save_area};
use crate::abi::{CreateQueue, DispatchPacket, QueueEntry, UpdateQueue, exception};
use crate::failure::{Failure, INVALID, Result, not_modelled};
use crate::memory::AddressSpace;
use crate::{client, protocol};

/// Offsets in the runtime's `amd_queue_t`, from `hsa/amd_hsa_queue.h`.
mod queue_field {
    pub const READ_INDEX: u64 = 128;
    pub const SCRATCH_SIZES: u64 = 140;
    pub const SCRATCH_ADDRESS: u64 = 160;
    pub const PROPERTIES: u64 = 180;
    pub const INACTIVE_SIGNAL: u64 = 192;
}

/// Offsets in `amd_signal_t`, from `hsa/amd_hsa_signal.h`.
mod signal_field {
    pub const VALUE: u64 = 8;
    pub const MAILBOX: u64 = 16;
    pub const EVENT: u64 = 24;
    pub const START_AND_END: u64 = 32;
}

mod packet_type {
    pub const VENDOR: u8 = 0;
    pub const INVALID: u8 = 1;
    pub const DISPATCH: u8 = 2;
    pub const BARRIER_AND: u8 = 3;
    pub const BARRIER_OR: u8 = 5;
}

const PACKET_SIZE: u32 = 64;
const PROFILING_PROPERTY: u32 = 1 << 3;
/// The value of the inactive signal that asks the runtime for more scratch.
const NEEDS_SCRATCH: u64 = 1;

/// What the queue does about the packet at its read index.
enum Work {
    None,
    AwaitingScratch,
    Running(Box<Dispatch>),
    /// The packet was wrong, so the queue goes no further.
    Failed,
}

pub struct Queue {
    pub gpu: usize,
    /// Those that the debugger has not yet cleared.
    pub exceptions: u64,
    layout: CreateQueue,
    is_suspended: bool,
    work: Work,
    packet_taken_at: u64,
}

impl Queue {
    pub fn new(gpu: usize, layout: CreateQueue) -> Result<Self> {
        if layout.ring_size < PACKET_SIZE || layout.read_index < queue_field::READ_INDEX {
            return Err(INVALID);
        }
        Ok(Self {
            gpu,
            exceptions: 0,
            layout,
            is_suspended: false,
            work: Work::None,
            packet_taken_at: 0,
        })
    }

    pub fn update(&mut self, request: &UpdateQueue) {
        self.layout.percentage = request.percentage;
        if request.ring != 0 && request.ring_size >= PACKET_SIZE {
            (self.layout.ring, self.layout.ring_size) = (request.ring, request.ring_size);
        }
    }

    pub fn entry(&self) -> QueueEntry {
        let layout = &self.layout;
        QueueEntry {
            exceptions: self.exceptions,
            ring: layout.ring,
            write_index: layout.write_index,
            read_index: layout.read_index,
            save_area: layout.save_area,
            queue_id: layout.queue_id,
            gpu_id: layout.gpu_id,
            ring_size: layout.ring_size,
            kind: layout.kind,
            save_area_size: layout.save_area_size,
            pad: 0,
        }
    }

    pub fn is_suspended(&self) -> bool {
        self.is_suspended
    }

    pub fn suspend(&mut self, memory: &AddressSpace) -> Result {
        if std::mem::replace(&mut self.is_suspended, true) {
            return Ok(());
        }
        let dispatch = match &mut self.work {
            Work::Running(dispatch) => Some(&mut **dispatch),
            _ => None,
        };
        save_area::save(dispatch, &self.layout, memory)
    }

    pub fn resume(&mut self, memory: &AddressSpace) -> Result {
        match (std::mem::take(&mut self.is_suspended), &mut self.work) {
            (true, Work::Running(dispatch)) => save_area::restore(dispatch, &self.layout, memory),
            _ => Ok(()),
        }
    }

    /// Leaves exceptions where the save area's header says, and returns the event to set.
    pub fn store_error(&self, exceptions: u64, memory: &AddressSpace) -> Result<u32> {
        memory.write(memory.read(self.layout.save_area + 24)?, exceptions)?;
        memory.read(self.layout.save_area + 32)
    }

    /// Takes a packet, or gives each wave a turn.
    pub fn run(&mut self, shift: &mut Shift) -> Result<Activity> {
        if self.is_suspended || self.layout.percentage & 0xff == 0 {
            return Ok(Activity::Idle);
        }
        match self.advance(shift) {
            Err(Failure::Fault(address)) => {
                Ok(self.fail(bus::fault(shift.memory, self.gpu, address, 0), shift))
            }
            result => result,
        }
    }

    fn fail(&mut self, why: Interrupt, shift: &mut Shift) -> Activity {
        self.work = Work::Failed;
        shift.interrupts.push(why);
        Activity::Progress
    }

    fn field(&self, offset: u64) -> u64 {
        self.layout.read_index - queue_field::READ_INDEX + offset
    }

    fn advance(&mut self, shift: &mut Shift) -> Result<Activity> {
        match &mut self.work {
            Work::None => self.take_packet(shift),
            Work::AwaitingScratch => {
                let signal = shift
                    .memory
                    .read(self.field(queue_field::INACTIVE_SIGNAL))?;
                if value_of(signal, shift.memory)? != 0 {
                    return Ok(Activity::Idle);
                }
                self.work = Work::None;
                Ok(Activity::Progress)
            }
            Work::Running(dispatch) => {
                let activity = dispatch.run(shift)?;
                match dispatch.is_complete() {
                    true => self.complete_packet(shift),
                    false => Ok(activity),
                }
            }
            Work::Failed => Ok(Activity::Idle),
        }
    }

    fn current_packet(&self, memory: &AddressSpace) -> Result<PacketPlace> {
        let index: u64 = memory.read(self.layout.read_index)?;
        let ring_slot = (index % u64::from(self.layout.ring_size / PACKET_SIZE)) as u32;
        Ok(PacketPlace {
            address: self.layout.ring + u64::from(ring_slot * PACKET_SIZE),
            queue: self.field(0),
            index,
            ring_slot,
        })
    }

    fn take_packet(&mut self, shift: &mut Shift) -> Result<Activity> {
        let memory = shift.memory;
        let place = self.current_packet(memory)?;
        if place.index >= memory.read(self.layout.write_index)? {
            return Ok(Activity::Idle);
        }
        // The runtime writes the header last, so the rest is read after it.
        let [kind, _, format, _] = memory.read::<[u8; 4]>(place.address)?;
        std::sync::atomic::fence(std::sync::atomic::Ordering::Acquire);
        let words: [u64; 8] = memory.read(place.address)?;
        self.packet_taken_at = client::gpu_time();
        let is_done = match kind {
            packet_type::INVALID => false,
            packet_type::DISPATCH => return self.dispatch(bytemuck::cast(words), &place, shift),
            packet_type::BARRIER_AND | packet_type::BARRIER_OR => {
                let signals = words[1..6].iter().filter(|&&signal| signal != 0);
                let values = signals.map(|&signal| value_of(signal, memory));
                let values: Vec<i64> = values.collect::<Result<_>>()?;
                match kind {
                    packet_type::BARRIER_AND => values.iter().all(|&value| value == 0),
                    _ => values.contains(&0),
                }
            }
            packet_type::VENDOR => carry_out_vendor_packet(format, words, memory)?,
            _ => return Err(not_modelled(format!("a packet of type {kind}"))),
        };
        match is_done {
            true => self.complete_packet(shift),
            false => Ok(Activity::Idle),
        }
    }

    fn dispatch(
        &mut self,
        packet: DispatchPacket,
        place: &PacketPlace,
        shift: &mut Shift,
    ) -> Result<Activity> {
        let memory = shift.memory;
        if packet.descriptor == 0 {
            return Ok(self.fail(Interrupt::Exceptions(exception::PACKET_CODE_INVALID), shift));
        }
        let kernel = Kernel::new(&packet, place, memory.read(packet.descriptor)?)?;
        let groups_per_unit = match dispatch::groups_per_unit(&packet, &kernel) {
            Ok(count) => count,
            Err(exception) => return Ok(self.fail(Interrupt::Exceptions(exception), shift)),
        };
        let scratch = match packet.scratch_size {
            0 => ScratchPool::default(),
            _ => self.scratch_pool(memory)?,
        };
        if scratch.bytes_per_wave / (gfx942::LANES as u32) < packet.scratch_size {
            let signal = memory.read(self.field(queue_field::INACTIVE_SIGNAL))?;
            change_signal(signal, |_| NEEDS_SCRATCH, shift)?;
            self.work = Work::AwaitingScratch;
        } else {
            shift.code.clear();
            let dispatch = Dispatch::new(packet, kernel, groups_per_unit, scratch)?;
            self.work = Work::Running(dispatch.into());
        }
        Ok(Activity::Progress)
    }

    fn scratch_pool(&self, memory: &AddressSpace) -> Result<ScratchPool> {
        let sizes = memory.read(self.field(queue_field::SCRATCH_SIZES))?;
        Ok(ScratchPool {
            address: memory.read(self.field(queue_field::SCRATCH_ADDRESS))?,
            slots: bits(sizes, 0, 12),
            bytes_per_wave: bits(sizes, 12, 13) * 1024,
        })
    }

    /// The read index moves only now, since a debugger looks for a wave's packet from there on.
    fn complete_packet(&mut self, shift: &mut Shift) -> Result<Activity> {
        let memory = shift.memory;
        let place = self.current_packet(memory)?;
        // Every kind of packet ends with its signal.
        let signal = memory.read::<DispatchPacket>(place.address)?.completion;
        let properties: u32 = memory.read(self.field(queue_field::PROPERTIES))?;
        memory.write(place.address, u16::from(packet_type::INVALID))?;
        memory.update(self.layout.read_index, |index| index + 1)?;
        self.work = Work::None;
        if signal != 0 {
            if properties & PROFILING_PROPERTY != 0 {
                let times = [self.packet_taken_at, client::gpu_time()];
                memory.write(signal + signal_field::START_AND_END, times)?;
            }
            change_signal(signal, |value| value.wrapping_sub(1), shift)?;
        }
        Ok(Activity::Progress)
    }
}

fn value_of(signal: u64, memory: &AddressSpace) -> Result<i64> {
    memory.read(signal + signal_field::VALUE)
}

fn change_signal(signal: u64, change: impl FnMut(u64) -> u64, shift: &mut Shift) -> Result {
    // Once the value has changed, the runtime may use the signal for something else.
    let mailbox: u64 = shift.memory.read(signal + signal_field::MAILBOX)?;
    let event = shift.memory.read(signal + signal_field::EVENT)?;
    shift.memory.update(signal + signal_field::VALUE, change)?;
    if mailbox != 0 {
        shift.interrupts.push(Interrupt::Event(event));
    }
    Ok(())
}

/// Returns whether the packet is done.
fn carry_out_vendor_packet(format: u8, words: [u64; 8], memory: &AddressSpace) -> Result<bool> {
    const PM4_COMMANDS: u8 = 1;
    const BARRIER_ON_VALUE: u8 = 2;
    match format {
        PM4_COMMANDS => {
            let length = bits(words[2] as u32, 0, 20);
            check_pm4_commands(words[1] & 0xffff_ffff_fffc, length, memory).map(|()| true)
        }
        BARRIER_ON_VALUE => {
            let [_, signal, wanted, mask, condition, ..] = words;
            if signal == 0 {
                return Ok(true);
            }
            let (value, wanted) = (value_of(signal, memory)? & mask as i64, wanted as i64);
            protocol::meets(value, condition as u32, wanted)
                .ok_or_else(|| not_modelled(format!("the signal condition {condition}")))
        }
        _ => Err(not_modelled(format!("a vendor packet of format {format}"))),
    }
}

/// Accepts the commands that only flush caches, of which there are none.
fn check_pm4_commands(address: u64, length: u32, memory: &AddressSpace) -> Result {
    const NOP: u32 = 0x10;
    const ACQUIRE_MEM: u32 = 0x58;
    let mut position = 0;
    while position < length {
        let header = memory.read(address + 4 * u64::from(position))?;
        match bits(header, 8, 8) {
            NOP | ACQUIRE_MEM => position += bits(header, 16, 14) + 2,
            opcode => return Err(not_modelled(format!("the PM4 command {opcode:#04x}"))),
        }
    }
    Ok(())
}
