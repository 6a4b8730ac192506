// Devices: what they are, which is chosen, their peers and their occupancy.
#pragma once

#include <stddef.h>

#include "api_errors.h"

// HIP's flags are macros, and so are these: one that is 0 is also a null pointer.
#define hipDeviceScheduleAuto 0x0
#define hipDeviceScheduleSpin 0x1
#define hipDeviceScheduleYield 0x2
#define hipDeviceScheduleBlockingSync 0x4
#define hipDeviceMapHost 0x8
#define hipCpuDeviceId ((int)-1)

typedef int hipDevice_t;

struct hipDeviceArch_t {
  unsigned hasGlobalInt32Atomics : 1, hasGlobalFloatAtomicExch : 1, hasSharedInt32Atomics : 1,
      hasSharedFloatAtomicExch : 1, hasFloatAtomicAdd : 1, hasGlobalInt64Atomics : 1,
      hasSharedInt64Atomics : 1, hasDoubles : 1, hasWarpVote : 1, hasWarpBallot : 1,
      hasWarpShuffle : 1, hasFunnelShift : 1, hasThreadFenceSystem : 1, hasSyncThreadsExt : 1,
      hasSurfaceFuncs : 1, has3dGrid : 1, hasDynamicParallelism : 1;
};

enum hipComputeMode {
  hipComputeModeDefault,
  hipComputeModeExclusive,
  hipComputeModeProhibited,
  hipComputeModeExclusiveProcess,
};

// What `sim` has none of, such as textures or a memory bus, is 0.
struct hipDeviceProp_t {
  char name[256], gcnArchName[256];
  int major, minor, asicRevision, pciDomainID, pciBusID, pciDeviceID;
  size_t totalGlobalMem, totalConstMem, memPitch, textureAlignment, texturePitchAlignment;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor,
      maxSharedMemoryPerMultiProcessor;
  int warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
  int multiProcessorCount, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int regsPerBlock, regsPerMultiprocessor, l2CacheSize, memoryBusWidth;
  int clockRate, clockInstructionRate, memoryClockRate;
  int maxTexture1D, maxTexture2D[2], maxTexture3D[3];
  int computeMode, concurrentKernels, deviceOverlap, asyncEngineCount, kernelExecTimeoutEnabled;
  int integrated, isMultiGpuBoard, isLargeBar, ECCEnabled, tccDriver;
  int canMapHostMemory, unifiedAddressing, managedMemory, concurrentManagedAccess,
      pageableMemoryAccess, directManagedMemAccessFromHost, hostNativeAtomicSupported;
  int cooperativeLaunch, cooperativeMultiDeviceLaunch;
  hipDeviceArch_t arch;
};

// Each attribute, and the property that answers it.
#define HIPSIM_ATTRIBUTES(X)                                                                       \
  X(CanMapHostMemory, canMapHostMemory)                                                            \
  X(ClockRate, clockRate)                                                                          \
  X(ComputeCapabilityMajor, major)                                                                 \
  X(ComputeCapabilityMinor, minor)                                                                 \
  X(ComputeMode, computeMode)                                                                      \
  X(ConcurrentKernels, concurrentKernels)                                                          \
  X(ConcurrentManagedAccess, concurrentManagedAccess)                                              \
  X(CooperativeLaunch, cooperativeLaunch)                                                          \
  X(CooperativeMultiDeviceLaunch, cooperativeMultiDeviceLaunch)                                    \
  X(DirectManagedMemAccessFromHost, directManagedMemAccessFromHost)                                \
  X(HostNativeAtomicSupported, hostNativeAtomicSupported)                                          \
  X(Integrated, integrated)                                                                        \
  X(IsLargeBar, isLargeBar)                                                                        \
  X(L2CacheSize, l2CacheSize)                                                                      \
  X(ManagedMemory, managedMemory)                                                                  \
  X(MaxBlockDimX, maxThreadsDim[0])                                                                \
  X(MaxBlockDimY, maxThreadsDim[1])                                                                \
  X(MaxBlockDimZ, maxThreadsDim[2])                                                                \
  X(MaxGridDimX, maxGridSize[0])                                                                   \
  X(MaxGridDimY, maxGridSize[1])                                                                   \
  X(MaxGridDimZ, maxGridSize[2])                                                                   \
  X(MaxRegistersPerBlock, regsPerBlock)                                                            \
  X(MaxSharedMemoryPerBlock, sharedMemPerBlock)                                                    \
  X(MaxSharedMemoryPerMultiprocessor, maxSharedMemoryPerMultiProcessor)                            \
  X(MaxThreadsPerBlock, maxThreadsPerBlock)                                                        \
  X(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor)                                      \
  X(MemoryBusWidth, memoryBusWidth)                                                                \
  X(MemoryClockRate, memoryClockRate)                                                              \
  X(MultiprocessorCount, multiProcessorCount)                                                      \
  X(PageableMemoryAccess, pageableMemoryAccess)                                                    \
  X(PciBusId, pciBusID)                                                                            \
  X(PciDeviceId, pciDeviceID)                                                                      \
  X(PciDomainID, pciDomainID)                                                                      \
  X(UnifiedAddressing, unifiedAddressing)                                                          \
  X(WallClockRate, clockRate)                                                                      \
  X(WarpSize, warpSize)

enum hipDeviceAttribute_t {
#define HIPSIM_ENUMERATOR(name, property) hipDeviceAttribute##name,
  HIPSIM_ATTRIBUTES(HIPSIM_ENUMERATOR)
#undef HIPSIM_ENUMERATOR
  hipDeviceAttributePciDomainId = hipDeviceAttributePciDomainID,
};

enum hipLimit_t { hipLimitStackSize, hipLimitPrintfFifoSize, hipLimitMallocHeapSize };

extern "C" {
hipError_t hipInit(unsigned flags);
hipError_t hipRuntimeGetVersion(int *version);
hipError_t hipDriverGetVersion(int *version);
hipError_t hipGetDeviceCount(int *count);
hipError_t hipGetDevice(int *device);
hipError_t hipSetDevice(int device);
hipError_t hipSetDeviceFlags(unsigned flags);
hipError_t hipDeviceGet(hipDevice_t *device, int ordinal);
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device);
hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device);
hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device);
hipError_t hipDeviceGetPCIBusId(char *id, int size, int device);
hipError_t hipDeviceGetLimit(size_t *value, hipLimit_t limit);
hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value);
hipError_t hipDeviceSynchronize();
hipError_t hipDeviceReset();

hipError_t hipDeviceCanAccessPeer(int *can_access, int device, int peer);
hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags);
hipError_t hipDeviceDisablePeerAccess(int peer);

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *groups, const void *kernel,
                                                        int group_size, size_t shared_bytes);
hipError_t hipOccupancyMaxPotentialBlockSize(int *groups, int *group_size, const void *kernel,
                                             size_t shared_bytes, int size_limit);
}

template <class Kernel>
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *groups, Kernel kernel, int group_size,
                                                        size_t shared_bytes)
{
  return hipOccupancyMaxActiveBlocksPerMultiprocessor(groups, (const void *)kernel, group_size,
                                                      shared_bytes);
}
template <class Kernel>
hipError_t hipOccupancyMaxPotentialBlockSize(int *groups, int *group_size, Kernel kernel,
                                             size_t shared_bytes = 0, int size_limit = 0)
{
  return hipOccupancyMaxPotentialBlockSize(groups, group_size, (const void *)kernel, shared_bytes,
                                           size_limit);
}
