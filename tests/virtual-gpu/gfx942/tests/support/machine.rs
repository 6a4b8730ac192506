//! The least that a wave needs around it: one stretch of memory, with a program at its start.

use super::llvm::{self, output_of, tool};
use gfx942::{
    Bus, CodeCache, PageFault, Pause, QueueSettings, Surroundings, Unsupported, Wave, sgpr,
};
use object::{Object, ObjectSegment, ObjectSymbol};
use std::collections::BTreeMap;
use std::path::Path;

/// The address of 64 KiB of free memory, at whose end all memory ends.
pub const DATA: u64 = 0x10_0000;

pub struct Memory {
    pub bytes: Vec<u8>,
    /// The number of reads, writes and updates.
    pub accesses: usize,
    pub interrupts: Vec<(u32, bool)>,
}

impl Memory {
    fn at(&mut self, address: u64, size: usize) -> Result<&mut [u8], PageFault> {
        self.accesses += 1;
        self.bytes
            .get_mut(address as usize..)
            .and_then(|rest| rest.get_mut(..size))
            .ok_or(PageFault)
    }
}

impl Bus for Memory {
    fn fetch(&mut self, address: u64) -> Result<u32, PageFault> {
        let word = self
            .bytes
            .get(address as usize..)
            .and_then(<[u8]>::first_chunk);
        word.copied().map(u32::from_le_bytes).ok_or(PageFault)
    }

    fn read(&mut self, address: u64, bytes: &mut [u8]) -> Result<(), PageFault> {
        self.at(address, bytes.len())
            .map(|memory| bytes.copy_from_slice(memory))
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), PageFault> {
        self.at(address, bytes.len())
            .map(|memory| memory.copy_from_slice(bytes))
    }

    fn update(
        &mut self,
        address: u64,
        size: usize,
        change: &mut dyn FnMut(u64) -> u64,
    ) -> Result<(), PageFault> {
        let memory = self.at(address, size)?;
        let mut old = [0; 8];
        old[..size].copy_from_slice(memory);
        // The first call stands for one that lost a race with the host.
        change(!u64::from_le_bytes(old) >> (64 - 8 * size));
        memory.copy_from_slice(&change(u64::from_le_bytes(old)).to_le_bytes()[..size]);
        Ok(())
    }

    fn interrupt(&mut self, payload: u32, from_trap_handler: bool) {
        self.interrupts.push((payload, from_trap_handler));
    }
}

pub struct Machine {
    pub wave: Wave,
    pub memory: Memory,
    pub lds: Vec<u8>,
    pub code: CodeCache,
    pub settings: QueueSettings,
    pub symbols: BTreeMap<String, u64>,
    /// The number of instructions executed so far.
    pub executed: u64,
}

impl Machine {
    /// Compiles `functions.c` for the GPU.
    pub fn with_functions(level: &str) -> Self {
        Self::load(|object| {
            let flags = [
                "--target=amdgcn-amd-amdhsa",
                llvm::cpu_flag(),
                "-nogpulib",
                "-c",
                level,
            ];
            output_of(compiler().args(flags).arg("-o").arg(object));
        })
    }

    /// Assembles a program, and puts the pc on its start.
    pub fn with_assembly(source: &str) -> Self {
        let mut machine = Self::load(|object| llvm::assemble(&format!("start:\n{source}"), object));
        machine.wave.pc = machine.symbols["start"];
        machine
    }

    fn load(build: impl FnOnce(&Path)) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let (object, linked) = (
            folder.path().join("program.o"),
            folder.path().join("program"),
        );
        build(&object);
        output_of(
            tool("ld.lld")
                .arg("-shared")
                .arg(object)
                .arg("-o")
                .arg(&linked),
        );
        let file = std::fs::read(linked).unwrap();
        let elf = object::File::parse(&*file).unwrap();
        let mut bytes = vec![0; DATA as usize + 0x1_0000];
        for segment in elf.segments() {
            let data = segment.data().unwrap();
            bytes[segment.address() as usize..][..data.len()].copy_from_slice(data);
        }
        let mut wave = Wave::new(256, 256);
        wave.mode = 0xf0;
        wave.scratch_size = 4096;
        wave.set_pair(sgpr::EXEC, u64::MAX);
        wave.vgprs[0] = std::array::from_fn(|lane| lane as u32);
        Self {
            wave,
            memory: Memory {
                bytes,
                accesses: 0,
                interrupts: Vec::new(),
            },
            lds: vec![0; 4096],
            code: CodeCache::default(),
            settings: QueueSettings::default(),
            symbols: elf
                .symbols()
                .map(|symbol| (symbol.name().unwrap().into(), symbol.address()))
                .collect(),
            executed: 0,
        }
    }

    pub fn turn<T>(&mut self, act: impl FnOnce(&mut Wave, &mut Surroundings) -> T) -> T {
        let Self {
            wave,
            memory,
            lds,
            code,
            settings,
            ..
        } = self;
        act(
            wave,
            &mut Surroundings {
                bus: memory,
                lds,
                code,
                settings,
            },
        )
    }

    pub fn run(&mut self, budget: u32) -> Result<Pause, Unsupported> {
        let mut left = budget;
        let pause = self.turn(|wave, around| wave.run(around, &mut left));
        self.executed += u64::from(budget - left);
        pause
    }

    /// Calls a function of `functions.c` in the lanes of `exec`, as AMD's calling convention has it.
    pub fn call(
        &mut self,
        name: &str,
        arguments: &[[u64; 3]; 64],
        exec: u64,
    ) -> Result<[u64; 64], Unsupported> {
        const RETURN_ADDRESS: usize = 30;
        const STACK_POINTER: usize = 32;
        const S_ENDPGM: u32 = 0xbf81_0000;
        let end = DATA - 8;
        self.memory.write(end, &S_ENDPGM.to_le_bytes()).unwrap();
        let wave = &mut self.wave;
        wave.pc = self.symbols[name];
        wave.set_pair(RETURN_ADDRESS, end);
        wave.sgprs[STACK_POINTER] = 16;
        wave.set_pair(sgpr::EXEC, exec);
        for register in 0..6 {
            wave.vgprs[register] =
                arguments.map(|lane| (lane[register / 2] >> (32 * (register % 2))) as u32);
        }
        assert_eq!(self.run(10_000_000)?, Pause::Ended, "{name}");
        Ok(std::array::from_fn(|lane| {
            u64::from(self.wave.vgprs[0][lane]) | u64::from(self.wave.vgprs[1][lane]) << 32
        }))
    }
}

/// clang, with `functions.c` and the flags that leave one result for each function.
pub fn compiler() -> std::process::Command {
    let mut clang = tool("clang");
    clang.args([
        "-fwrapv",
        "-ffp-contract=off",
        "-fno-strict-aliasing",
        "-fvisibility=hidden",
        "-Wall",
        "-Werror",
    ]);
    // Packed arithmetic is not modelled.
    clang.args(["-fno-slp-vectorize", "-mllvm", "-disable-vector-combine"]);
    clang.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/support/functions.c"
    ));
    clang
}
