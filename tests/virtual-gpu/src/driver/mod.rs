//! The kernel driver, KFD. The authority is `linux/kfd_ioctl.h`.

mod debugging;
mod events;
mod process;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::net::UnixStream;
use std::rc::Rc;
use std::time::{Duration, Instant};

use crate::abi::{self, call};
use crate::client::{self, Call, Client};
use crate::failure::{Failure, INVALID, Result, not_modelled};
use crate::gpu::Activity;
use crate::memory::DeviceFile;
use crate::topology;
use process::Process;

const VERSION: [u32; 2] = [1, 17];
/// How often the driver looks for clients that have ended.
const SWEEP_INTERVAL: Duration = Duration::from_millis(50);

/// How a call goes on once the driver has accepted it.
enum Reply {
    Now(i32),
    /// A clone of the call is kept, and gets its answer later.
    Later,
}

pub struct Driver {
    device: Rc<DeviceFile>,
    gpus: usize,
    processes: BTreeMap<i32, Process>,
    last_sweep: Instant,
    /// How many instructions all waves have executed.
    pub instructions: u64,
}

impl Driver {
    pub fn new(device: File, gpus: usize) -> Self {
        Self {
            device: DeviceFile::new(device),
            gpus,
            processes: BTreeMap::new(),
            last_sweep: Instant::now(),
            instructions: 0,
        }
    }

    /// Takes one `ioctl`. Only what stops the virtual GPU is an error.
    pub fn serve(&mut self, pid: i32, request: u64, argument: u64, to: UnixStream) -> Result {
        let client = match self.admit(pid) {
            Ok(process) => process.client.clone(),
            Err(fatal @ Failure::Fatal(_)) => return Err(fatal),
            Err(_) => return Ok(()),
        };
        let call = Call {
            client,
            argument,
            connection: to.into(),
        };
        match self.carry_out(request as u8, &call) {
            Ok(Reply::Now(result)) => call.answer(result),
            Ok(Reply::Later) => {}
            Err(Failure::Refused(errno)) => call.answer(-errno),
            Err(Failure::Fault(_)) => call.answer(-libc::EFAULT),
            Err(fatal) => {
                // The caller must not wake, and be blamed for what it then does.
                std::mem::forget(call);
                return Err(fatal);
            }
        }
        self.processes.values_mut().for_each(Process::wake_callers);
        Ok(())
    }

    /// Lets every queue work for a moment, and ends the calls that have waited enough.
    pub fn run_gpus(&mut self) -> Result<Activity> {
        if self.last_sweep.elapsed() > SWEEP_INTERVAL {
            self.last_sweep = Instant::now();
            for pid in Vec::from_iter(self.processes.keys().copied()) {
                self.forget_if_ended(pid);
            }
        }
        let mut activity = Activity::Idle;
        for process in self.processes.values_mut() {
            activity = activity.max(process.run_queues(&mut self.instructions)?);
            process.wake_callers();
        }
        Ok(activity)
    }

    pub fn has_clients(&self) -> bool {
        !self.processes.is_empty()
    }

    pub fn next_timeout(&self) -> Option<Instant> {
        let all = self.processes.values();
        all.filter_map(|one| one.events.next_timeout()).min()
    }

    /// Ends the programs that still use the GPUs, which are about to vanish.
    pub fn kill_clients(&self) {
        let clients = self.processes.values().map(|process| &process.client);
        for client in clients.filter(|client| client.is_alive()) {
            // SAFETY: the call takes no pointer. A live client's id is positive and its own.
            unsafe { libc::kill(client.pid, libc::SIGKILL) };
        }
    }

    fn forget_if_ended(&mut self, pid: i32) {
        if (self.processes.get(&pid)).is_some_and(|process| !process.client.is_alive()) {
            self.processes.remove(&pid);
            for process in self.processes.values_mut() {
                if process.debugger.as_ref().is_some_and(|one| one.pid == pid) {
                    process.detach();
                }
            }
        }
    }

    /// The state of the program that runs in a process now, which is new after `exec`.
    fn admit(&mut self, pid: i32) -> Result<&mut Process> {
        self.forget_if_ended(pid);
        if !self.processes.contains_key(&pid) {
            let process = Process::new(Client::open(pid)?, self.device.clone(), self.gpus);
            self.processes.insert(pid, process);
        }
        self.process(pid)
    }

    fn process(&mut self, pid: i32) -> Result<&mut Process> {
        let process = self.processes.get_mut(&pid);
        process.ok_or(Failure::Refused(libc::ESRCH))
    }

    fn free_vram(&self, gpu: usize) -> u64 {
        let all = self.processes.values();
        topology::VRAM_SIZE - all.map(|one| one.memory.vram_in_use(gpu)).sum::<u64>()
    }

    fn carry_out(&mut self, number: u8, call: &Call) -> Result<Reply> {
        let (gpus, pid) = (self.gpus, call.client.pid);
        match number {
            call::GET_VERSION => call.write(VERSION)?,
            // These set up caches, page tables and hardware that a virtual GPU has no need of.
            call::ACQUIRE_VM
            | call::SET_MEMORY_POLICY
            | call::SET_SCRATCH_BACKING_VA
            | call::ALLOC_QUEUE_GWS => {}
            call::GET_CLOCK_COUNTERS => {
                let now = client::gpu_time();
                call.write(abi::ClockCounters {
                    gpu: now,
                    cpu: now,
                    system: now,
                    system_frequency: 1_000_000_000,
                })?;
            }
            // The runtime asks after a fault. This is the answer of a driver that is built without SVM.
            call::SVM => return Err(Failure::Refused(libc::EPERM)),
            call::SET_XNACK_MODE => match call.read::<i32>()? {
                1.. => return Err(Failure::Refused(libc::EPERM)),
                _ => call.write(0i32)?,
            },
            call::GET_PROCESS_APERTURES_NEW => call.update(|asked: &mut abi::GetApertures| {
                let all = (0..gpus).map(topology::apertures);
                let entries: Vec<_> = all.take(asked.count as usize).collect();
                asked.count = if entries.is_empty() {
                    gpus
                } else {
                    entries.len()
                } as u32;
                (call.client).write_bytes(asked.entries, bytemuck::cast_slice(&entries))
            })?,
            call::AVAILABLE_MEMORY => call.update(|asked: &mut abi::AvailableMemory| {
                asked.bytes = self.free_vram(find_gpu(asked.gpu_id, gpus)?);
                Ok(())
            })?,
            call::ALLOC_MEMORY_OF_GPU => call.update(|asked: &mut abi::AllocateMemory| {
                let gpu = find_gpu(asked.gpu_id, gpus)?;
                if asked.flags & abi::allocation::VRAM != 0 && asked.size > self.free_vram(gpu) {
                    return Err(Failure::Refused(libc::ENOMEM));
                }
                self.process(pid)?.memory.allocate(gpu, asked)
            })?,
            call::DBG_TRAP => return self.debug(call).map(Reply::Now),
            _ => return carry_out_in(self.process(pid)?, number, call),
        }
        Ok(Reply::Now(0))
    }
}

/// The calls that concern only the caller.
fn carry_out_in(process: &mut Process, number: u8, call: &Call) -> Result<Reply> {
    match number {
        call::FREE_MEMORY_OF_GPU => process.memory.free(call.read()?)?,
        call::MAP_MEMORY_TO_GPU | call::UNMAP_MEMORY_FROM_GPU => {
            call.update(|asked: &mut abi::MapMemory| {
                for gpu_id in call.client.read_array(asked.gpu_ids, asked.count)? {
                    let gpu = process.find_gpu(gpu_id)?;
                    let is_mapped = number == call::MAP_MEMORY_TO_GPU;
                    process.memory.set_mapped(asked.handle, gpu, is_mapped)?;
                }
                asked.successes = asked.count;
                Ok(())
            })?;
        }
        call::SET_TRAP_HANDLER => {
            let handler: abi::SetTrapHandler = call.read()?;
            let gpu = process.find_gpu(handler.gpu_id)?;
            process.devices[gpu].trap_handler = handler;
        }
        call::CREATE_QUEUE => call.update(|asked| process.create_queue(asked))?,
        call::UPDATE_QUEUE => {
            let asked: abi::UpdateQueue = call.read()?;
            let queue = process.queues.get_mut(&asked.queue_id).ok_or(INVALID)?;
            queue.update(&asked);
        }
        call::DESTROY_QUEUE => return process.destroy_queue(call),
        call::CREATE_EVENT => call.update(|asked| process.events.create(asked, &process.memory))?,
        call::DESTROY_EVENT => process.events.destroy(call.read()?)?,
        call::SET_EVENT => process.events.set(call.read()?)?,
        call::RESET_EVENT => process.events.reset(call.read()?)?,
        call::WAIT_EVENTS => return process.events.wait(call).map(|()| Reply::Later),
        call::RUNTIME_ENABLE => return process.announce_runtime(call),
        _ => return Err(not_modelled(format!("the driver call {number:#04x}"))),
    }
    Ok(Reply::Now(0))
}

fn find_gpu(gpu_id: u32, gpus: usize) -> Result<usize> {
    let found = (0..gpus).find(|&gpu| topology::gpu_id(gpu) == gpu_id);
    found.ok_or(INVALID)
}
