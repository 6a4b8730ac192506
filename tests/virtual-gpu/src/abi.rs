//! The structures and numbers that the runtime and the debugger share with the driver and the GPU.

/// Defines C structures that may be copied to and from a client's memory as bytes.
macro_rules! plain_structures {
    ($(struct $name:ident { $($field:ident: $kind:ty,)* })*) => {$(
        #[repr(C)]
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $name { $(pub $field: $kind,)* }

        const _: () = assert!(size_of::<$name>() == 0 $(+ size_of::<$kind>())*);
        // SAFETY: the fields are integers, and the assertion shows that there is no padding.
        unsafe impl bytemuck::Zeroable for $name {}
        unsafe impl bytemuck::Pod for $name {}
    )*};
}

// Calls. The names in `linux/kfd_ioctl.h` are `kfd_ioctl_*_args`.
plain_structures! {
    struct CreateQueue {
        ring: u64,
        write_index: u64,
        read_index: u64,
        doorbell_offset: u64,
        ring_size: u32,
        gpu_id: u32,
        kind: u32,
        percentage: u32,
        priority: u32,
        queue_id: u32,
        end_of_pipe_buffer: [u64; 2],
        save_area: u64,
        save_area_size: u32,
        control_stack_size: u32,
    }
    struct UpdateQueue {
        ring: u64,
        queue_id: u32,
        ring_size: u32,
        percentage: u32,
        priority: u32,
    }
    struct ClockCounters {
        gpu: u64,
        cpu: u64,
        system: u64,
        system_frequency: u64,
    }
    struct GetApertures {
        entries: u64,
        count: u32,
        pad: u32,
    }
    struct Apertures {
        lds: [u64; 2],
        scratch: [u64; 2],
        global: [u64; 2],
        gpu_id: u32,
        pad: u32,
    }
    struct SetTrapHandler {
        code: u64,
        data: u64,
        gpu_id: u32,
        pad: u32,
    }
    struct AvailableMemory {
        bytes: u64,
        gpu_id: u32,
        pad: u32,
    }
    struct AllocateMemory {
        address: u64,
        size: u64,
        handle: u64,
        mmap_offset: u64,
        gpu_id: u32,
        flags: u32,
    }
    struct MapMemory {
        handle: u64,
        gpu_ids: u64,
        count: u32,
        successes: u32,
    }
    struct CreateEvent {
        page: u64,
        trigger_data: u32,
        kind: u32,
        auto_reset: u32,
        node: u32,
        event_id: u32,
        slot: u32,
    }
    struct WaitEvents {
        events: u64,
        count: u32,
        waits_for_all: u32,
        milliseconds: u32,
        result: u32,
    }
    struct EventData {
        payload: [u64; 4],
        extension: u64,
        event_id: u32,
        pad: u32,
    }
    struct MemoryException {
        not_present: u32,
        read_only: u32,
        no_execute: u32,
        imprecise: u32,
        address: u64,
        gpu_id: u32,
        error_type: u32,
    }
    struct RuntimeEnable {
        r_debug: u64,
        mode: u32,
        capabilities: u32,
    }
}

// The operations of DBG_TRAP, whose arguments follow the target's pid and the operation's number.
plain_structures! {
    struct EnableDebugging {
        subscribed: u64,
        runtime_info: u64,
        runtime_info_size: u32,
        pipe: u32,
    }
    struct RuntimeInfo {
        r_debug: u64,
        is_enabled: u32,
        sets_up_ttmps: u32,
    }
    struct DebugEvent {
        exceptions: u64,
        gpu_id: u32,
        queue_id: u32,
    }
    struct LaunchOverride {
        replaces: u32,
        enabled: u32,
        supported: u32,
    }
    struct SuspendQueues {
        cleared: u64,
        queue_ids: u64,
        count: u32,
        grace_period: u32,
    }
    struct ResumeQueues {
        queue_ids: u64,
        count: u32,
        pad: u32,
    }
    struct SetWatch {
        address: u64,
        mode: u32,
        mask: u32,
        gpu_id: u32,
        id: u32,
    }
    struct ClearWatch {
        gpu_id: u32,
        id: u32,
    }
    struct QueryException {
        info: u64,
        info_size: u32,
        source: u32,
        code: u32,
        clears: u32,
    }
    struct Snapshot {
        cleared: u64,
        entries: u64,
        count: u32,
        entry_size: u32,
    }
    struct QueueEntry {
        exceptions: u64,
        ring: u64,
        write_index: u64,
        read_index: u64,
        save_area: u64,
        queue_id: u32,
        gpu_id: u32,
        ring_size: u32,
        kind: u32,
        save_area_size: u32,
        pad: u32,
    }
    struct DeviceEntry {
        exceptions: u64,
        lds: [u64; 2],
        scratch: [u64; 2],
        global: [u64; 2],
        gpu_id: u32,
        location_id: u32,
        vendor_id: u32,
        device_id: u32,
        revision_id: u32,
        subsystem_vendor_id: u32,
        subsystem_device_id: u32,
        firmware: u32,
        gfx_target_version: u32,
        simd_count: u32,
        max_waves_per_simd: u32,
        array_count: u32,
        simd_arrays_per_engine: u32,
        xcc_count: u32,
        capability: u32,
        debug_properties: u32,
    }
}

// What the GPU reads. The authorities are `hsa/hsa.h`, `hsa_ext_amd.h` and LLVM's AMDGPU guide.
plain_structures! {
    struct DispatchPacket {
        header: u16,
        dimensions: u16,
        group_size: [u16; 3],
        pad: u16,
        grid_size: [u32; 3],
        scratch_size: u32,
        lds_size: u32,
        descriptor: u64,
        arguments: u64,
        reserved: u64,
        completion: u64,
    }
    struct KernelDescriptor {
        segment_sizes: [u32; 4],
        entry_offset: i64,
        reserved: [u32; 5],
        rsrc3: u32,
        rsrc1: u32,
        rsrc2: u32,
        properties: u16,
        preload: u16,
        pad: u32,
    }
}

/// The low byte of a call's request.
pub mod call {
    pub const GET_VERSION: u8 = 0x01;
    pub const CREATE_QUEUE: u8 = 0x02;
    pub const DESTROY_QUEUE: u8 = 0x03;
    pub const SET_MEMORY_POLICY: u8 = 0x04;
    pub const GET_CLOCK_COUNTERS: u8 = 0x05;
    pub const UPDATE_QUEUE: u8 = 0x07;
    pub const CREATE_EVENT: u8 = 0x08;
    pub const DESTROY_EVENT: u8 = 0x09;
    pub const SET_EVENT: u8 = 0x0a;
    pub const RESET_EVENT: u8 = 0x0b;
    pub const WAIT_EVENTS: u8 = 0x0c;
    pub const SET_SCRATCH_BACKING_VA: u8 = 0x11;
    pub const SET_TRAP_HANDLER: u8 = 0x13;
    pub const GET_PROCESS_APERTURES_NEW: u8 = 0x14;
    pub const ACQUIRE_VM: u8 = 0x15;
    pub const ALLOC_MEMORY_OF_GPU: u8 = 0x16;
    pub const FREE_MEMORY_OF_GPU: u8 = 0x17;
    pub const MAP_MEMORY_TO_GPU: u8 = 0x18;
    pub const UNMAP_MEMORY_FROM_GPU: u8 = 0x19;
    pub const ALLOC_QUEUE_GWS: u8 = 0x1e;
    pub const SVM: u8 = 0x20;
    pub const SET_XNACK_MODE: u8 = 0x21;
    pub const AVAILABLE_MEMORY: u8 = 0x23;
    pub const RUNTIME_ENABLE: u8 = 0x25;
    pub const DBG_TRAP: u8 = 0x26;
}

/// The operations of DBG_TRAP.
pub mod operation {
    pub const ENABLE: u32 = 0;
    pub const DISABLE: u32 = 1;
    pub const SEND_RUNTIME_EVENT: u32 = 2;
    pub const SET_EXCEPTIONS_ENABLED: u32 = 3;
    pub const SET_WAVE_LAUNCH_OVERRIDE: u32 = 4;
    pub const SET_WAVE_LAUNCH_MODE: u32 = 5;
    pub const SUSPEND_QUEUES: u32 = 6;
    pub const RESUME_QUEUES: u32 = 7;
    pub const SET_NODE_ADDRESS_WATCH: u32 = 8;
    pub const CLEAR_NODE_ADDRESS_WATCH: u32 = 9;
    pub const SET_FLAGS: u32 = 10;
    pub const QUERY_DEBUG_EVENT: u32 = 11;
    pub const QUERY_EXCEPTION_INFO: u32 = 12;
    pub const GET_QUEUE_SNAPSHOT: u32 = 13;
    pub const GET_DEVICE_SNAPSHOT: u32 = 14;
}

/// Exceptions, as masks. The one with the code N is bit N - 1.
pub mod exception {
    pub const PACKET_LDS_SIZE_INVALID: u64 = 1 << 16;
    pub const PACKET_CODE_INVALID: u64 = 1 << 17;
    pub const PACKET_GROUP_SIZE_INVALID: u64 = 1 << 20;
    pub const PACKET_REGISTERS_INVALID: u64 = 1 << 21;
    pub const QUEUE_NEW: u64 = 1 << 30;
    pub const DEVICE_QUEUE_DELETE: u64 = 1 << 31;
    pub const DEVICE_MEMORY_VIOLATION: u64 = 1 << 32;
    pub const PROCESS_RUNTIME: u64 = 1 << 47;
}

/// The flags of an allocation.
pub mod allocation {
    pub const VRAM: u32 = 1;
    pub const USERPTR: u32 = 1 << 2;
    pub const EXECUTABLE: u32 = 1 << 30;
    pub const WRITABLE: u32 = 1 << 31;
}

/// The kind of queue that takes AQL packets.
pub const AQL_QUEUE: u32 = 2;
