//! DBG_TRAP, the interface that amd-dbgapi uses.

use std::fs::File;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;

use bytemuck::Pod;
use gfx942::AddressWatch;

use super::Driver;
use super::process::{Process, Source};
use crate::abi::{self, exception, operation};
use crate::client::Call;
use crate::failure::{Failure, INVALID, Result, not_modelled};
use crate::gpu::{LaunchSettings, Queue};
use crate::topology::{self, MOST_GPUS, WATCH_REGISTERS};

/// Marks an id in the list of a call that suspends or resumes queues.
const INVALID_QUEUE: u32 = 1 << 31;
/// The arithmetic exceptions, watches and memory violations. Traps at a wave's start and end are
/// not offered.
const SUPPORTED_OVERRIDES: u32 = 0x1ff;
const PRECISE_MEMORY: u32 = 1;

/// What a debugger has asked of a process's waves.
#[derive(Clone, Copy, Default)]
pub struct DebugSettings {
    pub launch: LaunchSettings,
    pub has_precise_memory: bool,
    pub watches: [[Option<AddressWatch>; WATCH_REGISTERS]; MOST_GPUS],
}

pub struct Debugger {
    pub pid: i32,
    pub settings: DebugSettings,
    subscribed: u64,
    /// A runtime that writes its own core file has none.
    pipe: Option<File>,
}

impl Debugger {
    /// Wakes the debugger if it has subscribed to one of the exceptions, and says whether it has.
    pub fn notify(&self, exceptions: u64) -> bool {
        let has_subscribed = exceptions & self.subscribed != 0;
        if has_subscribed && let Some(mut pipe) = self.pipe.as_ref() {
            // A full pipe wakes it as well.
            let _ = pipe.write(b".");
        }
        has_subscribed
    }
}

impl Driver {
    pub(super) fn debug(&mut self, call: &Call) -> Result<i32> {
        let [pid, number] = call.read::<[u32; 2]>()?;
        let pid = pid as i32;
        let call = &Call {
            argument: call.argument + 8,
            ..call.clone()
        };
        if number == operation::ENABLE {
            return self.admit(pid)?.attach(call).map(|()| 0);
        }
        self.forget_if_ended(pid);
        let target = self.process(pid)?;
        if target.debugger()?.pid != call.client.pid {
            return Err(Failure::Refused(libc::EPERM));
        }
        let needs_runtime = operation::SET_WAVE_LAUNCH_OVERRIDE..=operation::SET_FLAGS;
        if needs_runtime.contains(&number) && target.runtime.is_enabled == 0 {
            return Err(Failure::Refused(libc::EPERM));
        }
        match number {
            operation::DISABLE => target.detach(),
            operation::SEND_RUNTIME_EVENT => target.pass_to_runtime(call.read()?)?,
            operation::SET_EXCEPTIONS_ENABLED => target.subscribe(call.read()?)?,
            operation::SET_WAVE_LAUNCH_OVERRIDE => {
                call.update(|asked| override_launch(&mut target.settings()?.launch, asked))?;
            }
            operation::SET_WAVE_LAUNCH_MODE => {
                target.settings()?.launch.is_halted = match call.read::<u32>()? {
                    0 => false,
                    1 => true,
                    mode => return Err(not_modelled(format!("the wave launch mode {mode}"))),
                }
            }
            operation::SUSPEND_QUEUES => return target.suspend_queues(call),
            operation::RESUME_QUEUES => return target.resume_queues(call),
            operation::SET_NODE_ADDRESS_WATCH => call.update(|asked| self.set_watch(pid, asked))?,
            operation::CLEAR_NODE_ADDRESS_WATCH => {
                let asked: abi::ClearWatch = call.read()?;
                let gpu = target.find_gpu(asked.gpu_id)?;
                let register = target.settings()?.watches[gpu].get_mut(asked.id as usize);
                register.and_then(Option::take).ok_or(INVALID)?;
            }
            operation::SET_FLAGS => call.update(|flags: &mut u32| {
                if *flags & !PRECISE_MEMORY != 0 {
                    return Err(Failure::Refused(libc::EACCES));
                }
                let is_precise = &mut target.settings()?.has_precise_memory;
                *flags = std::mem::replace(is_precise, *flags != 0).into();
                Ok(())
            })?,
            operation::QUERY_DEBUG_EVENT => call.update(|asked| target.next_event(asked))?,
            operation::QUERY_EXCEPTION_INFO => target.describe_exception(call)?,
            operation::GET_QUEUE_SNAPSHOT => {
                snapshot(call, target.queues.values_mut(), |queue, cleared| {
                    let entry = queue.entry();
                    queue.exceptions &= !cleared;
                    entry
                })?;
            }
            operation::GET_DEVICE_SNAPSHOT => {
                let devices = target.devices.iter_mut().enumerate();
                snapshot(call, devices, |(gpu, device), cleared| {
                    let mut entry = topology::device_entry(gpu);
                    entry.exceptions = device.exceptions;
                    device.exceptions &= !cleared;
                    entry
                })?;
            }
            _ => return Err(not_modelled(format!("the debug operation {number}"))),
        }
        Ok(0)
    }

    /// A GPU's watch registers are shared by all processes.
    fn set_watch(&mut self, pid: i32, request: &mut abi::SetWatch) -> Result {
        let gpu = super::find_gpu(request.gpu_id, self.gpus)?;
        let is_free = |&id: &usize| {
            let mut debuggers = self.processes.values().flat_map(|one| &one.debugger);
            debuggers.all(|debugger| debugger.settings.watches[gpu][id].is_none())
        };
        let id = (0..WATCH_REGISTERS).find(is_free);
        let id = id.ok_or(Failure::Refused(libc::ENOMEM))?;
        let (reads, writes, atomics) = match request.mode {
            0 => (true, false, false),
            1 => (false, true, true),
            2 => (false, false, true),
            3 => (true, true, true),
            _ => return Err(INVALID),
        };
        let always_compared = u64::MAX << 31;
        let comparable = u64::MAX << topology::WATCH_GRANULE_BITS;
        self.process(pid)?.settings()?.watches[gpu][id] = Some(AddressWatch {
            address: request.address,
            mask: (u64::from(request.mask) | always_compared) & comparable,
            reads,
            writes,
            atomics,
        });
        request.id = id as u32;
        Ok(())
    }
}

impl Process {
    fn debugger(&mut self) -> Result<&mut Debugger> {
        self.debugger.as_mut().ok_or(INVALID)
    }

    fn settings(&mut self) -> Result<&mut DebugSettings> {
        Ok(&mut self.debugger()?.settings)
    }

    fn attach(&mut self, call: &Call) -> Result {
        if self.debugger.is_some() {
            return Err(Failure::Refused(libc::EALREADY));
        }
        call.update(|request: &mut abi::EnableDebugging| {
            let path = format!("/proc/{}/fd/{}", call.client.pid, request.pipe);
            let mut options = File::options();
            options.write(true).custom_flags(libc::O_NONBLOCK);
            let pipe = (request.pipe != u32::MAX).then(|| options.open(path));
            let pipe = pipe.transpose().or(Err(Failure::Refused(libc::EBADF)))?;
            let room = &mut request.runtime_info_size;
            (call.client).write_within(request.runtime_info, *room, self.runtime)?;
            *room = size_of::<abi::RuntimeInfo>() as u32;
            self.debugger = Some(Debugger {
                pid: call.client.pid,
                settings: DebugSettings::default(),
                subscribed: request.subscribed,
                pipe,
            });
            Ok(())
        })
    }

    pub fn detach(&mut self) {
        self.undo_debug_settings();
        self.debugger = None;
        for source in self.sources() {
            *self.pending(source) = 0;
        }
        self.release_announcements();
    }

    pub fn undo_debug_settings(&mut self) {
        if let Some(debugger) = &mut self.debugger {
            debugger.settings = DebugSettings::default();
        }
        self.code.clear();
        for queue in self.queues.values_mut() {
            // If the save area has been freed, the waves go on as they were.
            let _ = queue.resume(&self.memory);
        }
    }

    fn subscribe(&mut self, exceptions: u64) -> Result {
        let sources = self.sources().into_iter();
        let pending = sources.fold(0, |all, source| all | *self.pending(source));
        let debugger = self.debugger()?;
        debugger.subscribed = exceptions;
        debugger.notify(pending);
        Ok(())
    }

    fn pass_to_runtime(&mut self, event: abi::DebugEvent) -> Result {
        use exception::{DEVICE_MEMORY_VIOLATION, PROCESS_RUNTIME};
        if event.exceptions & DEVICE_MEMORY_VIOLATION != 0 {
            self.tell_runtime_of_fault(self.find_gpu(event.gpu_id)?)?;
        }
        if event.exceptions & PROCESS_RUNTIME != 0 {
            self.release_announcements();
        }
        match event.exceptions & !(DEVICE_MEMORY_VIOLATION | PROCESS_RUNTIME) {
            0 => Ok(()),
            errors => self.tell_runtime_of_error(event.queue_id, errors),
        }
    }

    fn next_event(&mut self, event: &mut abi::DebugEvent) -> Result {
        let subscribed = self.debugger()?.subscribed;
        let mut sources = self.sources().into_iter();
        let source = sources.find(|&source| *self.pending(source) & subscribed != 0);
        let source = source.ok_or(Failure::Refused(libc::EAGAIN))?;
        let pending = self.pending(source);
        event.exceptions = std::mem::replace(pending, *pending & !event.exceptions);
        (event.gpu_id, event.queue_id) = match source {
            Source::Process => (0, 0),
            Source::Device(gpu) => (topology::gpu_id(gpu), 0),
            Source::Queue(id) => (topology::gpu_id(self.queues[&id].gpu), id),
        };
        Ok(())
    }

    fn describe_exception(&mut self, call: &Call) -> Result {
        call.update(|query: &mut abi::QueryException| {
            let mask = 1u64.checked_shl(query.code.wrapping_sub(1));
            let mask = mask.ok_or(INVALID)?;
            let (source, info) = match mask {
                exception::PROCESS_RUNTIME => {
                    (Source::Process, bytemuck::bytes_of(&self.runtime).to_vec())
                }
                exception::DEVICE_MEMORY_VIOLATION => {
                    let gpu = self.find_gpu(query.source)?;
                    let fault = bytemuck::bytes_of(&self.devices[gpu].fault);
                    (Source::Device(gpu), fault.to_vec())
                }
                _ => return Err(not_modelled(format!("a query of exception {}", query.code))),
            };
            let pending = self.pending(source);
            if *pending & mask == 0 {
                return Err(Failure::Refused(libc::ENODATA));
            }
            if query.clears != 0 {
                *pending &= !mask;
            }
            let room = std::mem::replace(&mut query.info_size, info.len() as u32);
            (call.client).write_bytes(query.info, &info[..info.len().min(room as usize)])
        })
    }

    fn suspend_queues(&mut self, call: &Call) -> Result<i32> {
        let request: abi::SuspendQueues = call.read()?;
        for_listed_queues(call, request.queue_ids, request.count, |id| {
            // The id of a new queue may be that of an old one, which the debugger has in mind.
            let is_known = |queue: &&mut Queue| queue.exceptions & exception::QUEUE_NEW == 0;
            let Some(queue) = self.queues.get_mut(&id).filter(is_known) else {
                return Ok(false);
            };
            queue.exceptions &= !request.cleared;
            queue.suspend(&self.memory).map(|()| true)
        })
    }

    fn resume_queues(&mut self, call: &Call) -> Result<i32> {
        let request: abi::ResumeQueues = call.read()?;
        self.code.clear();
        for_listed_queues(call, request.queue_ids, request.count, |id| {
            let queue = self.queues.get_mut(&id);
            queue.map_or(Ok(false), |queue| queue.resume(&self.memory).map(|()| true))
        })
    }
}

/// Marks the ids that `act` declines, and returns the number of the others.
fn for_listed_queues(
    call: &Call,
    list: u64,
    count: u32,
    mut act: impl FnMut(u32) -> Result<bool>,
) -> Result<i32> {
    let mut ids: Vec<u32> = call.client.read_array(list, count)?;
    let mut accepted = 0;
    for id in &mut ids {
        match act(*id)? {
            true => accepted += 1,
            false => *id |= INVALID_QUEUE,
        }
    }
    call.client.write_bytes(list, bytemuck::cast_slice(&ids))?;
    Ok(accepted)
}

fn override_launch(launch: &mut LaunchSettings, request: &mut abi::LaunchOverride) -> Result {
    if request.enabled & !SUPPORTED_OVERRIDES != 0 {
        return Err(Failure::Refused(libc::EACCES));
    }
    let (before, changed) = (launch.exceptions, request.supported);
    launch.exceptions = before & !changed | request.enabled & changed;
    launch.replaces_exceptions = request.replaces != 0;
    request.enabled = before;
    request.supported &= SUPPORTED_OVERRIDES;
    Ok(())
}

/// Describes as many items as the caller has room for. `describe` also clears the given exceptions.
fn snapshot<Item, Entry: Pod>(
    call: &Call,
    items: impl ExactSizeIterator<Item = Item>,
    mut describe: impl FnMut(Item, u64) -> Entry,
) -> Result {
    call.update(|request: &mut abi::Snapshot| {
        let room = std::mem::replace(&mut request.count, items.len() as u32);
        for (index, item) in (0..u64::from(room)).zip(items) {
            let place = request.entries + index * u64::from(request.entry_size);
            let entry = describe(item, request.cleared);
            call.client.write_within(place, request.entry_size, entry)?;
        }
        request.entry_size = request.entry_size.min(size_of::<Entry>() as u32);
        Ok(())
    })
}
