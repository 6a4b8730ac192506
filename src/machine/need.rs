//! What a case or a check may ask of the target.

/// Declares [`Need`], and the two parts of it that a backend and the driver answer.
macro_rules! needs {
    (
        of the target { $($(#[$target_doc:meta])* $target:ident,)* }
        of the machine { $($(#[$machine_doc:meta])* $machine:ident,)* }
        made of others { $($(#[$whole_doc:meta])* $whole:ident = [$($part:ident),*],)* }
    ) => {
        /// Something that not every target has. A check whose need is unmet is UNSUPPORTED.
        // Recordings store a need by its name.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum Need {
            $($(#[$target_doc])* $target,)*
            $($(#[$machine_doc])* $machine,)*
            $($(#[$whole_doc])* $whole,)*
        }

        /// A need that each backend answers for itself.
        #[derive(Clone, Copy)]
        pub(crate) enum TargetNeed { $($target,)* }

        /// A need that is answered in the same way on every target.
        #[derive(Clone, Copy)]
        pub(crate) enum MachineNeed { $($machine,)* }

        impl Need {
            pub(crate) const ALL: &[Self] = &[$(Self::$target,)* $(Self::$machine,)* $(Self::$whole,)*];

            pub(crate) fn subject(self) -> NeedSubject {
                match self {
                    $(Self::$target => NeedSubject::Target(TargetNeed::$target),)*
                    $(Self::$machine => NeedSubject::Machine(MachineNeed::$machine),)*
                    $(Self::$whole => NeedSubject::AllOf(&[$(Self::$part),*]),)*
                }
            }
        }
    };
}

pub(crate) enum NeedSubject {
    Target(TargetNeed),
    Machine(MachineNeed),
    /// Only the parts are asked, so a recording can answer for a need that it never met.
    AllOf(&'static [Need]),
}

needs! {
    of the target {
        /// ROCgdb's own commands, convenience variables and wording.
        RocgdbWording,
        /// Each wave is a debugger thread that can be held, resumed and stepped by itself.
        WaveThreads,
        /// The lanes of a wave share one program counter, so divergent paths run in turn.
        LockStep,
        /// Non-stop mode with device code.
        NonStop,
        /// Device code that loads at the first launch, so that its breakpoints start out pending.
        LateCodeLoading,
        /// AMD's instruction set, registers and calling convention.
        AmdIsa,
        /// AMD's runtime and debug driver: their messages, and their limits.
        AmdRuntime,
        /// Lanes in GDB/MI's own commands and records, such as `--lane` and `hit-lanes`.
        LanesInMi,
        /// `SPACE#ADDRESS` pointers.
        AddressSpaces,
        /// The debugger's `hip` language, and the types that it gives `threadIdx` and its kin.
        HipLanguage,
        /// A trap in device code is reported even while the wave is stepped over it.
        TrapsWhileStepping,
        /// Watchpoints that device code triggers.
        DeviceWatchpoints,
        /// Following `fork` and `exec`, and several inferiors in one debugger.
        MultiInferior,
        /// Several debugged processes on one device.
        SharedDevice,
        /// The rocSHMEM library.
        RocShmem,
        /// Commands that list and select a wave's lanes. Upstream GDB has waves and no lanes.
        Lanes,
        /// Waves that are named after their kernel in thread lists and stop reports.
        WaveNames,
        /// A second request to stop a wave, made before the first is answered, is harmless.
        RepeatedStopRequests,
        /// The debugger's `amdgpu` settings and architectures, which work without a GPU.
        AmdgpuSettings,
        /// GPUs on which `set amdgpu precise-memory on` takes effect.
        PreciseMemory,
        /// Several GPUs, each of which can reach the memory of the others.
        PeerAccess,
        /// Kernels in a GPU's own instructions, which its vendor's runtime loads and launches. Code
        /// objects, graphs, the hardware's exceptions and GPU core files all depend on this.
        GpuCode,
        /// The driver lets a process that is being debugged launch cooperative kernels.
        CooperativeLaunch,
    }
    of the machine {
        /// Atomic operations between the host and every device.
        HostNativeAtomics,
        /// Python in the debugger.
        Python,
        /// A build without optimisation.
        Unoptimized,
        /// The right to attach to a running process.
        Attach,
        /// Core files that the kernel writes into the program's folder. In a case's own list of
        /// needs, it also lifts the limit on their size.
        KernelCores,
        /// Open MPI's `mpirun` and `mpicxx`, for which `spawn_ranks` asks.
        #[doc(hidden)]
        Mpi,
    }
    made of others {
        /// The locals and arguments of device code can be read, and so its frames print the same
        /// everywhere. That takes a build without optimisation.
        DeviceVariables = [Lanes, Unoptimized],
        /// `__device__` variables, and a kernel's arguments, can be read at any optimisation.
        DeviceGlobals = [Lanes],
        /// A wave's stack can be unwound, as `backtrace`, `finish` and a step over a call need.
        DeviceBacktraces = [Lanes],
        /// `info agents`, `info queues` and `info dispatches`.
        DeviceTables = [Lanes],
    }
}

/// The GPUs that a case leases while it debugs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[non_exhaustive]
pub enum Gpus {
    /// This many. With fewer, the case is UNSUPPORTED.
    Exactly(usize),
    /// As many as there are, up to this many.
    UpTo(usize),
    /// All of them, while no other case debugs on this machine.
    Machine,
}

impl Gpus {
    /// For a case that needs no GPU. It runs on a machine that has none.
    // A constant, so that "no GPU" is one value however it is spelled.
    #[allow(non_upper_case_globals)]
    pub const None: Self = Self::Exactly(0);
}
