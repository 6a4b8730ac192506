//! The driver's calls, made by this process for itself. They need neither root nor ROCm.

use std::io::Read;
use std::os::fd::FromRawFd;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use bytemuck::Pod;

use super::*;
use crate::abi::allocation::{EXECUTABLE, VRAM, WRITABLE};
use crate::abi::{exception, operation};

const GPU: u32 = 1001;

// The layout of one allocation that holds a queue and all that it needs.
const BASE: u64 = 0x1000_0000;
const READ_INDEX: u64 = BASE + 128;
const WRITE_INDEX: u64 = BASE + 56;
const SIGNAL: u64 = BASE + 0x400;
const RING: u64 = BASE + 0x1000;
const DESCRIPTOR: u64 = BASE + 0x2000;
const CODE: u64 = BASE + 0x2100;
const OUTPUT: u64 = BASE + 0x3000;
const SAVE_AREA: u64 = BASE + 0x10000;
const SIZE: u64 = 0x100000;

// From LLVM's assembler.
const S_ENDPGM: u32 = 0xbf81_0000;
const S_BRANCH_TO_ITSELF: u32 = 0xbf82_ffff;
/// `v_lshlrev_b32 v1, 2, v0`, `s_lshl_b32 s2, s2, 9`, `v_add_u32 v1, s2, v1`, and
/// `global_store_dword v1, v0, s[0:1]`: each group stores its work-items' ids in 512 bytes.
const STORE_IDS: [u32; 6] = [
    0x2402_0082,
    0x8e02_8902,
    0x6802_0202,
    0xdc70_8000,
    1,
    S_ENDPGM,
];

/// A call that has been made. Its structure stays in place for the driver.
struct Pending<T> {
    argument: Box<T>,
    answers: UnixStream,
}

impl<T: Pod> Pending<T> {
    fn answer(&mut self) -> Option<(i32, T)> {
        let mut result = [0; 4];
        self.answers.read_exact(&mut result).ok()?;
        Some((i32::from_ne_bytes(result), own_memory(&*self.argument)))
    }
}

/// Reads what the driver has written behind the compiler's back.
fn own_memory<T: Pod>(place: &T) -> T {
    let own = Client::open(own_pid()).unwrap();
    own.read(address_of(place)).unwrap()
}

fn address_of<T>(place: &T) -> u64 {
    std::hint::black_box(std::ptr::from_ref(place)) as u64
}

fn own_pid() -> i32 {
    std::process::id() as i32
}

struct Machine {
    driver: Driver,
    device: File,
}

impl Machine {
    fn new() -> Self {
        // SAFETY: the name is a C string, and the descriptor is new.
        let device = unsafe { File::from_raw_fd(libc::memfd_create(c"device".as_ptr(), 1)) };
        device.set_len(crate::memory::DEVICE_FILE_SIZE).unwrap();
        let driver = Driver::new(device.try_clone().unwrap(), 2);
        Self { driver, device }
    }

    fn try_begin<T: Pod>(&mut self, number: u8, argument: T) -> Result<Pending<T>> {
        let (answers, to) = UnixStream::pair().unwrap();
        answers.set_nonblocking(true).unwrap();
        let argument = Box::new(argument);
        (self.driver).serve(own_pid(), number.into(), address_of(&*argument), to)?;
        Ok(Pending { argument, answers })
    }

    fn begin<T: Pod>(&mut self, number: u8, argument: T) -> Pending<T> {
        self.try_begin(number, argument).unwrap()
    }

    fn call<T: Pod>(&mut self, number: u8, argument: T) -> T {
        let (result, argument) = self.begin(number, argument).answer().unwrap();
        assert_eq!(result, 0);
        argument
    }

    fn debug_other<T: Pod>(&mut self, pid: i32, operation: u32, argument: T) -> (i32, T) {
        let mut words = [pid as u32, operation, 0, 0, 0, 0, 0, 0];
        bytemuck::cast_slice_mut(&mut words[2..])[..size_of::<T>()]
            .copy_from_slice(bytemuck::bytes_of(&argument));
        let (result, words) = self.begin(call::DBG_TRAP, words).answer().unwrap();
        let bytes = &bytemuck::cast_slice(&words[2..])[..size_of::<T>()];
        (result, bytemuck::pod_read_unaligned(bytes))
    }

    fn debug<T: Pod>(&mut self, operation: u32, argument: T) -> (i32, T) {
        self.debug_other(own_pid(), operation, argument)
    }

    fn attach(&mut self, pid: i32) {
        let request = abi::EnableDebugging {
            subscribed: u64::MAX,
            pipe: u32::MAX,
            ..Default::default()
        };
        assert_eq!(self.debug_other(pid, operation::ENABLE, request).0, 0);
    }

    fn enable_runtime(&mut self) -> Pending<abi::RuntimeEnable> {
        let request = abi::RuntimeEnable {
            mode: 1,
            ..Default::default()
        };
        self.begin(call::RUNTIME_ENABLE, request)
    }

    fn memory(&mut self) -> &crate::memory::AddressSpace {
        &self.driver.process(own_pid()).unwrap().memory
    }

    fn try_allocate(&mut self, address: u64, size: u64, flags: u32) -> (i32, abi::AllocateMemory) {
        let request = abi::AllocateMemory {
            address,
            size,
            gpu_id: GPU,
            flags,
            ..Default::default()
        };
        (self.begin(call::ALLOC_MEMORY_OF_GPU, request).answer()).unwrap()
    }

    fn allocate(&mut self, address: u64, size: u64, flags: u32) -> abi::AllocateMemory {
        let (result, allocation) = self.try_allocate(address, size, flags);
        assert_eq!(result, 0);
        let request = abi::MapMemory {
            handle: allocation.handle,
            gpu_ids: address_of(&GPU),
            count: 1,
            successes: 0,
        };
        assert_eq!(self.call(call::MAP_MEMORY_TO_GPU, request).successes, 1);
        allocation
    }

    fn create_queue(&mut self) {
        self.allocate(BASE, SIZE, VRAM | WRITABLE | EXECUTABLE);
        let request = abi::CreateQueue {
            ring: RING,
            ring_size: 1024,
            write_index: WRITE_INDEX,
            read_index: READ_INDEX,
            gpu_id: GPU,
            kind: abi::AQL_QUEUE,
            percentage: 100,
            save_area: SAVE_AREA,
            save_area_size: 0x80000,
            control_stack_size: 0x1000,
            ..Default::default()
        };
        assert_eq!(self.call(call::CREATE_QUEUE, request).queue_id, 0);
    }

    /// The kernel has 8 VGPRs and 16 SGPRs, with `OUTPUT` in s[0:1] and its group's id in s2.
    fn launch(&mut self, code: &[u32], group_size: u16, grid_size: u32) {
        let descriptor = abi::KernelDescriptor {
            entry_offset: (CODE - DESCRIPTOR) as i64,
            rsrc3: 1,
            rsrc1: 1 << 6,
            rsrc2: 2 << 1 | 1 << 7,
            properties: 1 << 3,
            ..Default::default()
        };
        let packet = abi::DispatchPacket {
            header: 2,
            group_size: [group_size, 1, 1],
            grid_size: [grid_size, 1, 1],
            descriptor: DESCRIPTOR,
            arguments: OUTPUT,
            completion: SIGNAL,
            ..Default::default()
        };
        let memory = self.memory();
        memory.write(DESCRIPTOR, descriptor).unwrap();
        memory.write_slice(CODE, code).unwrap();
        memory.write(SIGNAL + 8, 1u64).unwrap();
        memory.write(RING, packet).unwrap();
        memory.write(WRITE_INDEX, 1u64).unwrap();
    }

    /// Runs until the waves have nothing new to do.
    fn settle(&mut self) -> Activity {
        let mut slices = (0..1000).map(|_| self.driver.run_gpus().unwrap());
        let settled = slices.find(|&activity| activity <= Activity::Spinning);
        settled.expect("the waves should settle")
    }

    fn is_complete(&mut self) -> bool {
        let signal: u64 = self.memory().read(SIGNAL + 8).unwrap();
        let read_index: u64 = self.memory().read(READ_INDEX).unwrap();
        assert_eq!(signal + read_index, 1);
        signal == 0
    }

    fn create_event(&mut self) -> u32 {
        let request = abi::CreateEvent {
            auto_reset: 1,
            ..Default::default()
        };
        self.call(call::CREATE_EVENT, request).event_id
    }

    fn wait(&mut self, data: &abi::EventData, milliseconds: u32) -> Pending<abi::WaitEvents> {
        let request = abi::WaitEvents {
            events: address_of(data),
            count: 1,
            milliseconds,
            ..Default::default()
        };
        self.begin(call::WAIT_EVENTS, request)
    }

    /// Returns the number of queues that were suspended.
    fn suspend(&mut self) -> i32 {
        let id = Box::new(0u32);
        let request = abi::SuspendQueues {
            queue_ids: address_of(&*id),
            count: 1,
            ..Default::default()
        };
        self.debug(operation::SUSPEND_QUEUES, request).0
    }

    fn resume(&mut self) {
        let id = Box::new(0u32);
        let request = [address_of(&*id), 1];
        assert_eq!(self.debug(operation::RESUME_QUEUES, request).0, 1);
    }

    fn next_exceptions(&mut self) -> u64 {
        let request = [u64::MAX, 0];
        match self.debug(operation::QUERY_DEBUG_EVENT, request) {
            (0, [exceptions, _]) => exceptions,
            (result, _) => {
                assert_eq!(result, -libc::EAGAIN);
                0
            }
        }
    }

    /// A machine whose debugger knows of its queue.
    fn debugged() -> Self {
        let mut machine = Self::new();
        machine.enable_runtime();
        machine.create_queue();
        machine.attach(own_pid());
        machine
    }
}

fn awaiting(event_id: u32, age: u64) -> Box<abi::EventData> {
    Box::new(abi::EventData {
        payload: [age, 0, 0, 0],
        event_id,
        ..Default::default()
    })
}

#[test]
fn an_unknown_call_stops_the_machine_and_is_named() {
    let failure = Machine::new().try_begin(0x22, 0u64).err();
    assert_eq!(failure, Some(not_modelled("the driver call 0x22")));
}

#[test]
fn an_unknown_instruction_stops_the_machine() {
    const V_MFMA_F32_32X32X1_2B_F32: [u32; 2] = [0xd3c0_0000, 0x0402_0100];
    let mut machine = Machine::new();
    machine.create_queue();
    machine.launch(&V_MFMA_F32_32X32X1_2B_F32, 1, 1);
    let Err(Failure::Fatal(message)) = machine.driver.run_gpus() else {
        panic!("the wave went on");
    };
    assert!(message.contains("0x10002100"), "{message}");
    assert!(message.ends_with("is not modelled"), "{message}");
}

#[test]
fn the_client_maps_what_the_gpu_writes_and_freeing_gives_it_back() {
    let mut machine = Machine::new();
    let first = machine.allocate(BASE, 4096, WRITABLE);
    let second = machine.allocate(BASE + 4096, 4096, WRITABLE);
    machine.memory().write(BASE + 4094, *b"abcd").unwrap();
    let in_file = |machine: &Machine, offset| {
        let mut bytes = [0; 2];
        machine.device.read_exact_at(&mut bytes, offset).unwrap();
        bytes
    };
    assert_eq!(&in_file(&machine, first.mmap_offset + 4094), b"ab");
    assert_eq!(&in_file(&machine, second.mmap_offset), b"cd");

    machine.call(call::FREE_MEMORY_OF_GPU, second.handle);
    assert_eq!(in_file(&machine, second.mmap_offset), [0, 0]);
    let across = machine.memory().read::<u32>(BASE + 4094);
    assert_eq!(across, Err(Failure::Fault(BASE + 4096)));
}

#[test]
fn a_wave_reaches_only_what_is_mapped_to_its_gpu_with_that_right() {
    use crate::memory::Rights;
    let mut machine = Machine::new();
    machine.allocate(BASE, 4096, WRITABLE);
    let memory = machine.memory();
    assert!(memory.allows(Rights::of_wave(0, WRITABLE), BASE));
    assert!(!memory.allows(Rights::of_wave(0, EXECUTABLE), BASE));
    assert!(!memory.allows(Rights::of_wave(1, 0), BASE));
}

#[test]
fn allocations_neither_overlap_nor_exceed_the_vram() {
    let mut machine = Machine::new();
    let size = topology::VRAM_SIZE;
    machine.allocate(BASE, size, VRAM);
    assert_eq!(machine.try_allocate(BASE + 4096, 1, 0).0, -libc::EINVAL);
    assert_eq!(machine.try_allocate(BASE + size, 1, VRAM).0, -libc::ENOMEM);
}

#[test]
fn a_wait_blocks_until_its_event_is_set_or_destroyed() {
    let mut machine = Machine::new();
    let id = machine.create_event();
    let data = awaiting(id, 0);
    let mut wait = machine.wait(&data, u32::MAX);
    assert_eq!(wait.answer(), None);
    machine.call(call::SET_EVENT, id);
    assert_eq!(wait.answer().unwrap().1.result, 0);

    let mut wait = machine.wait(&data, u32::MAX);
    assert_eq!(wait.answer(), None);
    machine.call(call::DESTROY_EVENT, id);
    assert_eq!(wait.answer().unwrap().0, -libc::EIO);
}

#[test]
fn a_waiter_that_keeps_count_sees_an_event_that_another_took() {
    let mut machine = Machine::new();
    let id = machine.create_event();
    machine.call(call::SET_EVENT, id);
    let mut poll = |data: &abi::EventData| machine.wait(data, 0).answer().unwrap().1.result;
    let (careless, counting) = (awaiting(id, 0), awaiting(id, 1));
    assert_eq!(poll(&careless), 0);
    assert_eq!(poll(&careless), 1);
    assert_eq!(poll(&counting), 0);
    assert_eq!(own_memory(&counting.payload[0]), 2);
    assert_eq!(poll(&counting), 1);
}

#[test]
fn a_grid_with_partial_groups_and_waves_runs_each_work_item() {
    let mut machine = Machine::new();
    machine.create_queue();
    machine.memory().write(OUTPUT, [u32::MAX; 256]).unwrap();
    machine.launch(&STORE_IDS, 100, 130);
    assert_eq!(machine.settle(), Activity::Idle);
    assert!(machine.is_complete());
    let stored: [u32; 256] = machine.memory().read(OUTPUT).unwrap();
    let group = |items| (0..128).map(move |id| if id < items { id } else { u32::MAX });
    assert_eq!(stored[..], Vec::from_iter(group(100).chain(group(30))));
}

#[test]
fn a_group_that_is_too_large_is_an_exception() {
    let mut machine = Machine::debugged();
    machine.launch(&[S_ENDPGM], 1025, 1025);
    machine.settle();
    assert_eq!(
        machine.next_exceptions(),
        exception::PACKET_GROUP_SIZE_INVALID
    );
    assert!(!machine.is_complete());
}

#[test]
fn a_debugger_moves_a_spinning_wave_through_the_save_area() {
    let mut machine = Machine::debugged();
    machine.launch(&[S_BRANCH_TO_ITSELF, S_ENDPGM], 1, 1);
    assert_eq!(machine.settle(), Activity::Spinning);
    assert_eq!(machine.suspend(), 1);
    assert_eq!(machine.settle(), Activity::Idle);

    let memory = machine.memory();
    let [stack, stack_size, end, size] = memory.read::<[u32; 4]>(SAVE_AREA).unwrap();
    assert_eq!(stack + stack_size, end - size);
    // Below the spare bytes are 16 ttmps and 16 hardware registers, of which the pc is the second.
    let pc = SAVE_AREA + u64::from(end) - 3 * 64 + 4;
    assert_eq!(memory.read(pc), Ok(CODE));
    memory.write(pc, CODE + 4).unwrap();
    assert!(!machine.is_complete());
    machine.resume();
    machine.settle();
    assert!(machine.is_complete());
}

#[test]
fn waves_that_are_halted_at_launch_cost_nothing() {
    let mut machine = Machine::debugged();
    assert_eq!(machine.debug(operation::SET_WAVE_LAUNCH_MODE, 1u32).0, 0);
    machine.launch(&[S_ENDPGM], 64, 64);
    assert_eq!(machine.settle(), Activity::Idle);
    assert_eq!(machine.driver.instructions, 0);
    assert!(!machine.is_complete());
}

#[test]
fn the_runtime_waits_for_its_debugger() {
    let mut machine = Machine::new();
    machine.attach(own_pid());
    let mut enabling = machine.enable_runtime();
    assert_eq!(machine.next_exceptions(), exception::PROCESS_RUNTIME);
    assert_eq!(machine.next_exceptions(), 0);
    assert_eq!(enabling.answer(), None);
    machine.debug(
        operation::SEND_RUNTIME_EVENT,
        [exception::PROCESS_RUNTIME, 0],
    );
    assert_eq!(enabling.answer().unwrap().0, 0);
}

#[test]
fn a_queue_is_suspended_only_once_known_and_destroyed_only_once_resumed() {
    let mut machine = Machine::new();
    machine.enable_runtime();
    machine.attach(own_pid());
    machine.create_queue();
    assert_eq!(machine.suspend(), 0);
    assert_eq!(machine.next_exceptions(), exception::QUEUE_NEW);
    assert_eq!(machine.suspend(), 1);

    let mut destruction = machine.begin(call::DESTROY_QUEUE, 0u64);
    assert_eq!(destruction.answer(), None);
    machine.resume();
    assert_eq!(destruction.answer().unwrap().0, 0);
    assert_eq!(machine.next_exceptions(), exception::DEVICE_QUEUE_DELETE);
}

#[test]
fn watch_registers_are_shared_by_all_processes_and_freed_when_one_ends() {
    let mut command = Command::new("cat");
    // With a hook, the child is forked, and `spawn` returns only once its `exec` is complete.
    // SAFETY: the hook does nothing.
    unsafe { command.pre_exec(|| Ok(())) };
    let mut other = command.stdin(Stdio::piped()).spawn().unwrap();
    let other_pid = other.id() as i32;
    let mut machine = Machine::debugged();
    machine.attach(other_pid);
    machine
        .driver
        .process(other_pid)
        .unwrap()
        .runtime
        .is_enabled = 1;
    let watch = |machine: &mut Machine, pid, gpu_id| {
        let request = abi::SetWatch {
            gpu_id,
            ..Default::default()
        };
        (machine.debug_other(pid, operation::SET_NODE_ADDRESS_WATCH, request)).0
    };
    for _ in 0..topology::WATCH_REGISTERS {
        assert_eq!(watch(&mut machine, other_pid, GPU), 0);
    }
    assert_eq!(watch(&mut machine, own_pid(), GPU), -libc::ENOMEM);
    assert_eq!(watch(&mut machine, own_pid(), GPU + 1), 0);

    other.wait().unwrap();
    assert_eq!(watch(&mut machine, other_pid, GPU), -libc::ESRCH);
    assert_eq!(watch(&mut machine, own_pid(), GPU), 0);
}
