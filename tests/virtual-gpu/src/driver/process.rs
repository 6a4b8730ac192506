//! What the driver keeps for one program, and where its exceptions go.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::{Duration, Instant};

use gfx942::{CodeCache, QueueSettings};

use super::Reply;
use super::debugging::Debugger;
use super::events::Events;
use crate::abi::{self, MemoryException, RuntimeInfo, exception};
use crate::client::{Call, Client};
use crate::failure::{Failure, INVALID, Result, not_modelled};
use crate::gpu::{Activity, Interrupt, Queue, Shift};
use crate::memory;
use crate::memory::{AddressSpace, DeviceFile, SharedPart};

/// How many instructions the waves of a process execute before the driver takes calls again.
const SLICE: u64 = 20_000;
/// The same, after a wave has trapped. Real waves get far before a debugger reacts, so those that
/// are on their way to the same breakpoint mostly reach it.
const SLICE_AFTER_TRAP: u64 = 500_000;
/// How long running waves may miss a breakpoint that a debugger writes without suspending them.
const CODE_LIFETIME: Duration = Duration::from_millis(10);
/// A trap handler names its queue in 10 bits.
const MOST_QUEUES: u32 = 1024;

/// A process's state on one GPU.
#[derive(Default)]
pub struct ProcessDevice {
    pub trap_handler: abi::SetTrapHandler,
    pub exceptions: u64,
    pub fault: MemoryException,
    /// Once the runtime has been told of a memory fault, nothing more runs here.
    is_evicted: bool,
    doorbells: Option<SharedPart>,
}

/// What an exception belongs to.
#[derive(Clone, Copy)]
pub enum Source {
    Process,
    Device(usize),
    Queue(u32),
}

pub struct Process {
    pub client: Client,
    pub memory: AddressSpace,
    pub events: Events,
    pub queues: BTreeMap<u32, Queue>,
    pub devices: Vec<ProcessDevice>,
    pub runtime: RuntimeInfo,
    pub debugger: Option<Debugger>,
    pub exceptions: u64,
    pub code: CodeCache,
    code_read_at: Instant,
    /// RUNTIME_ENABLE calls that wait until the debugger has taken note.
    announcements: Vec<Call>,
    /// DESTROY_QUEUE calls that wait until the debugger resumes their queue.
    pub destructions: BTreeMap<u32, Call>,
}

impl Process {
    pub fn new(client: Client, device: Rc<DeviceFile>, gpus: usize) -> Self {
        Self {
            memory: AddressSpace::new(client.clone(), device),
            client,
            events: Events::default(),
            queues: BTreeMap::new(),
            devices: (0..gpus).map(|_| ProcessDevice::default()).collect(),
            runtime: RuntimeInfo::default(),
            debugger: None,
            exceptions: 0,
            code: CodeCache::default(),
            code_read_at: Instant::now(),
            announcements: Vec::new(),
            destructions: BTreeMap::new(),
        }
    }

    pub fn find_gpu(&self, gpu_id: u32) -> Result<usize> {
        super::find_gpu(gpu_id, self.devices.len())
    }

    pub fn create_queue(&mut self, request: &mut abi::CreateQueue) -> Result {
        if request.kind != abi::AQL_QUEUE {
            return Err(not_modelled(format!("a queue of type {}", request.kind)));
        }
        let gpu = self.find_gpu(request.gpu_id)?;
        let id = (0..MOST_QUEUES).find(|id| !self.queues.contains_key(id));
        request.queue_id = id.ok_or(Failure::Refused(libc::ENOMEM))?;
        let doorbells = match &mut self.devices[gpu].doorbells {
            Some(doorbells) => doorbells,
            none => none.insert(self.memory.device.take_part(memory::PART_ALIGNMENT)?),
        };
        request.doorbell_offset = doorbells.offset + 8 * u64::from(request.queue_id);
        let queue = Queue::new(gpu, *request)?;
        self.queues.insert(request.queue_id, queue);
        self.tell_debugger(Source::Queue(request.queue_id), exception::QUEUE_NEW);
        Ok(())
    }

    pub(super) fn destroy_queue(&mut self, call: &Call) -> Result<Reply> {
        let id = call.read()?;
        self.queues.get(&id).ok_or(INVALID)?;
        self.destructions.insert(id, call.clone());
        Ok(Reply::Later)
    }

    /// Answers the blocked calls that can go on.
    pub fn wake_callers(&mut self) {
        self.events.wake_waiters();
        for (id, call) in std::mem::take(&mut self.destructions) {
            if self.queues[&id].is_suspended() {
                self.destructions.insert(id, call);
            } else if let Some(queue) = self.queues.remove(&id) {
                self.tell_debugger(Source::Device(queue.gpu), exception::DEVICE_QUEUE_DELETE);
                call.answer(0);
            }
        }
    }

    pub(super) fn announce_runtime(&mut self, call: &Call) -> Result<Reply> {
        let request: abi::RuntimeEnable = call.read()?;
        if request.mode & 1 == 0 {
            self.runtime = RuntimeInfo::default();
            self.undo_debug_settings();
        } else if self.runtime.is_enabled != 0 {
            return Err(Failure::Refused(libc::EBUSY));
        } else {
            self.runtime = RuntimeInfo {
                r_debug: request.r_debug,
                is_enabled: 1,
                sets_up_ttmps: request.mode >> 1 & 1,
            };
        }
        call.write(abi::RuntimeEnable {
            capabilities: 0,
            ..request
        })?;
        if self.debugger.is_none() {
            return Ok(Reply::Now(0));
        }
        self.tell_debugger(Source::Process, exception::PROCESS_RUNTIME);
        self.announcements.push(call.clone());
        Ok(Reply::Later)
    }

    pub fn release_announcements(&mut self) {
        self.announcements.drain(..).for_each(|call| call.answer(0));
    }

    /// Every source of exceptions, in the order in which a debugger is told of them.
    pub fn sources(&self) -> Vec<Source> {
        let queues = self.queues.keys().map(|&id| Source::Queue(id));
        let devices = (0..self.devices.len()).map(Source::Device);
        queues.chain(devices).chain([Source::Process]).collect()
    }

    /// The exceptions that the debugger has not yet cleared. The source must exist.
    pub fn pending(&mut self, source: Source) -> &mut u64 {
        match source {
            Source::Process => &mut self.exceptions,
            Source::Device(gpu) => &mut self.devices[gpu].exceptions,
            Source::Queue(id) => &mut self.queues.get_mut(&id).expect("a queue").exceptions,
        }
    }

    /// Returns whether a debugger has subscribed to one of the exceptions.
    fn tell_debugger(&mut self, source: Source, exceptions: u64) -> bool {
        if self.debugger.is_some() {
            *self.pending(source) |= exceptions;
        }
        (self.debugger.as_ref()).is_some_and(|debugger| debugger.notify(exceptions))
    }

    pub fn tell_runtime_of_fault(&mut self, gpu: usize) -> Result {
        self.devices[gpu].is_evicted = true;
        self.events.report_fault(self.devices[gpu].fault)
    }

    pub fn tell_runtime_of_error(&mut self, queue_id: u32, exceptions: u64) -> Result {
        let queue = self.queues.get(&queue_id).ok_or(INVALID)?;
        let event = queue.store_error(exceptions, &self.memory)?;
        self.events.set(event)
    }

    /// Runs one slice, and adds its instructions to `total`.
    pub fn run_queues(&mut self, total: &mut u64) -> Result<Activity> {
        if self.debugger.is_some() && self.code_read_at.elapsed() > CODE_LIFETIME {
            self.code.clear();
            self.code_read_at = Instant::now();
        }
        let (started_at, mut slice) = (*total, SLICE);
        let mut activity = Activity::Idle;
        loop {
            let mut round = Activity::Idle;
            for id in Vec::from_iter(self.queues.keys().copied()) {
                let (done, interrupts) = self.run_queue(id, total)?;
                round = round.max(done);
                for interrupt in interrupts {
                    if matches!(interrupt, Interrupt::Exceptions(_)) {
                        slice = SLICE_AFTER_TRAP;
                    }
                    // The runtime may have freed what an interrupt names, which harms no one.
                    if let Err(fatal @ Failure::Fatal(_)) = self.take_interrupt(id, interrupt) {
                        return Err(fatal);
                    }
                }
            }
            activity = activity.max(round);
            if round <= Activity::Spinning || *total - started_at >= slice {
                return Ok(activity);
            }
        }
    }

    fn run_queue(&mut self, id: u32, total: &mut u64) -> Result<(Activity, Vec<Interrupt>)> {
        let queue = self.queues.get_mut(&id).expect("a queue");
        let device = &self.devices[queue.gpu];
        if device.is_evicted {
            return Ok((Activity::Idle, Vec::new()));
        }
        let debugging = (self.debugger.as_ref()).map_or_else(Default::default, |one| one.settings);
        let mut shift = Shift {
            gpu: queue.gpu,
            memory: &self.memory,
            code: &mut self.code,
            settings: QueueSettings {
                trap_handler: device.trap_handler.code,
                trap_memory: device.trap_handler.data,
                debugger_attached: self.debugger.is_some(),
                doorbell: id,
                precise_memory: debugging.has_precise_memory,
                watches: debugging.watches[queue.gpu],
            },
            launch: debugging.launch,
            instructions: total,
            interrupts: Vec::new(),
        };
        Ok((queue.run(&mut shift)?, shift.interrupts))
    }

    fn take_interrupt(&mut self, queue_id: u32, interrupt: Interrupt) -> Result {
        match interrupt {
            Interrupt::Event(id) => self.events.set(id),
            Interrupt::MarkedEvents => self.events.set_marked(&self.memory),
            Interrupt::Exceptions(exceptions) => {
                match self.tell_debugger(Source::Queue(queue_id), exceptions) {
                    true => Ok(()),
                    false => self.tell_runtime_of_error(queue_id, exceptions),
                }
            }
            Interrupt::Fault(fault) => {
                let gpu = self.queues[&queue_id].gpu;
                self.devices[gpu].fault = fault;
                match self.tell_debugger(Source::Device(gpu), exception::DEVICE_MEMORY_VIOLATION) {
                    true => Ok(()),
                    false => self.tell_runtime_of_fault(gpu),
                }
            }
        }
    }
}
