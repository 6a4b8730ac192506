//! What the GPUs look like, to the runtime in sysfs and to the debugger in a snapshot.
//!
//! A GPU is a small MI300X: one XCC with 16 compute units. The code numbers GPUs from 0.

use gfx942::{LDS_APERTURE, PRIVATE_APERTURE};

use crate::abi::{Apertures, DeviceEntry};

pub const MOST_GPUS: usize = 8;
pub const SHADER_ENGINES: u32 = 4;
pub const COMPUTE_UNITS: u32 = 16;
pub const SIMDS_PER_UNIT: u32 = 4;
pub const WAVES_PER_SIMD: u32 = 8;
pub const VGPRS_PER_SIMD: u32 = 512;
pub const LDS_PER_UNIT: u32 = 64 << 10;
pub const VRAM_SIZE: u64 = 8 << 30;
pub const WATCH_REGISTERS: usize = 4;
/// A watch register ignores this many low bits of an address.
pub const WATCH_GRANULE_BITS: u32 = 7;

/// Doorbells of type 2, four watch registers, trap debugging with the firmware's support, launch
/// overrides and modes, and precise memory operations. There is no SVM.
const CAPABILITY: u32 = 0x2007_a280;
/// The lowest and highest bit of a watch's mask, and that waves always get their ttmps set up.
const DEBUG_PROPERTIES: u32 = WATCH_GRANULE_BITS | 30 << 4 | 1 << 10;
/// From 177 on, the runtime would expect the firmware to hand scratch back by itself.
const FIRMWARE: u32 = 150;

pub fn gpu_id(gpu: usize) -> u32 {
    1001 + gpu as u32
}

pub fn render_minor(gpu: usize) -> usize {
    128 + gpu
}

pub fn apertures(gpu: usize) -> Apertures {
    Apertures {
        lds: [LDS_APERTURE, LDS_APERTURE + 0xffff_ffff],
        scratch: [PRIVATE_APERTURE, PRIVATE_APERTURE + 0xffff_ffff],
        global: [0x10000, (1 << 47) - 1],
        gpu_id: gpu_id(gpu),
        pad: 0,
    }
}

pub fn device_entry(gpu: usize) -> DeviceEntry {
    let apertures = apertures(gpu);
    DeviceEntry {
        exceptions: 0,
        lds: apertures.lds,
        scratch: apertures.scratch,
        global: apertures.global,
        gpu_id: gpu_id(gpu),
        location_id: (0xe0 + gpu as u32) << 8,
        vendor_id: 0x1002,
        device_id: 0x74a1,
        revision_id: 0,
        subsystem_vendor_id: 0x1002,
        subsystem_device_id: 0x74a1,
        firmware: FIRMWARE,
        gfx_target_version: 90402,
        simd_count: COMPUTE_UNITS * SIMDS_PER_UNIT,
        max_waves_per_simd: WAVES_PER_SIMD,
        array_count: SHADER_ENGINES,
        simd_arrays_per_engine: 1,
        xcc_count: 1,
        capability: CAPABILITY,
        debug_properties: DEBUG_PROPERTIES,
    }
}

/// The path and text of each file below the driver's `topology` folder. Node 0 is the CPU.
pub fn files(gpus: usize) -> Vec<(String, String)> {
    let system = "platform_oem 0\nplatform_id 0\nplatform_rev 0\n";
    let mut files = vec![
        ("generation_id".into(), "1\n".into()),
        ("system_properties".into(), system.into()),
    ];
    for node in 0..=gpus {
        let mut add = |path: &str, text| files.push((format!("nodes/{node}/{path}"), text));
        let gpu = node.checked_sub(1);
        add("gpu_id", format!("{}\n", gpu.map_or(0, gpu_id)));
        add("name", gpu.map_or("\n", |_| "ip discovery\n").into());
        let own = gpu.map_or_else(cpu_properties, gpu_properties);
        let counts = properties(&[("mem_banks_count", 1), ("io_links_count", gpus as u64)]);
        add("properties", own + &counts);
        add("mem_banks/0/properties", memory_bank(gpu.is_some()));
        for (index, other) in (0..=gpus).filter(|&other| other != node).enumerate() {
            add(&format!("io_links/{index}/properties"), link(node, other));
        }
        if let Some(gpu) = gpu {
            add("caches/0/properties", cache(gpu, 1, 32));
            add("caches/1/properties", cache(gpu, 2, 4096));
        }
    }
    files
}

fn properties(pairs: &[(&str, u64)]) -> String {
    let lines = pairs.iter().map(|(key, value)| format!("{key} {value}\n"));
    lines.collect()
}

fn cpu_properties() -> String {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    properties(&[
        ("cpu_cores_count", cores as u64),
        ("simd_count", 0),
        ("gfx_target_version", 0),
    ])
}

fn first_simd(gpu: usize) -> u64 {
    0x8000_0000 + 0x1000 * gpu as u64
}

fn gpu_properties(gpu: usize) -> String {
    let device = device_entry(gpu);
    properties(&[
        ("cpu_cores_count", 0),
        ("simd_count", device.simd_count.into()),
        ("caches_count", 2),
        ("simd_id_base", first_simd(gpu)),
        ("max_waves_per_simd", WAVES_PER_SIMD.into()),
        ("lds_size_in_kb", (LDS_PER_UNIT >> 10).into()),
        ("num_gws", 64),
        ("wave_front_size", gfx942::LANES as u64),
        ("array_count", SHADER_ENGINES.into()),
        ("simd_arrays_per_engine", 1),
        ("cu_per_simd_array", (COMPUTE_UNITS / SHADER_ENGINES).into()),
        ("simd_per_cu", SIMDS_PER_UNIT.into()),
        ("max_slots_scratch_cu", 32),
        ("gfx_target_version", device.gfx_target_version.into()),
        ("vendor_id", device.vendor_id.into()),
        ("device_id", device.device_id.into()),
        ("location_id", device.location_id.into()),
        ("drm_render_minor", render_minor(gpu) as u64),
        ("hive_id", 1),
        ("num_cp_queues", 24),
        ("max_engine_clk_fcompute", 1000),
        ("fw_version", FIRMWARE.into()),
        ("capability", CAPABILITY.into()),
        ("debug_prop", DEBUG_PROPERTIES.into()),
        ("unique_id", u64::from_be_bytes(*b"virtual0") + gpu as u64),
        ("num_xcc", 1),
    ])
}

fn memory_bank(is_vram: bool) -> String {
    properties(&[
        // System memory is 0, and VRAM that the host can see is 1.
        ("heap_type", is_vram.into()),
        ("size_in_bytes", VRAM_SIZE),
        ("width", 64),
        ("mem_clk_max", 1000),
    ])
}

fn link(from: usize, to: usize) -> String {
    const PCIE: u64 = 2;
    const XGMI: u64 = 11;
    let has_cpu = from == 0 || to == 0;
    properties(&[
        ("type", if has_cpu { PCIE } else { XGMI }),
        ("node_from", from as u64),
        ("node_to", to as u64),
        ("weight", if has_cpu { 20 } else { 15 }),
        ("flags", 1),
    ])
}

fn cache(gpu: usize, level: u64, kilobytes: u64) -> String {
    const DATA_CACHE_OF_GPU: u64 = 9;
    properties(&[
        ("processor_id_low", first_simd(gpu)),
        ("level", level),
        ("size", kilobytes),
        ("cache_line_size", 128),
        ("type", DATA_CACHE_OF_GPU),
    ])
}
