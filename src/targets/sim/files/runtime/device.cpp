// Devices: what they are, which is chosen, their peers and their occupancy.
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "runtime.h"

using namespace hipsim;

extern int warpSize;
extern "C" void hipsim_unview_last_jump();

namespace {

constexpr int CLOCK_KILOHERTZ = 1000000; // A tick of clock64() is a nanosecond.

HIPSIM_PRIVATE_TLS int chosen_device;
uint64_t enabled_peers[MAX_DEVICES]; // A bit for each.

void read_settings()
{
  const char *size = getenv("GDBCASES_SIM_WAVE_SIZE");
  hipsim_state.wave_size = warpSize = size && !strcmp(size, "32") ? 32 : 64;
  hipsim_state.cores = COMPUTE_UNITS;
  hipsim_state.resident_waves = COMPUTE_UNITS * WAVES_PER_UNIT;
  hipsim_state.unview_last_jump = (void *)hipsim_unview_last_jump;

  const char *visible = getenv("ROCR_VISIBLE_DEVICES");
  char *rest = const_cast<char *>(visible ? visible : "0,1");
  while (*rest >= '0' && *rest <= '9' && hipsim_state.device_count < MAX_DEVICES) {
    hipsim_state.device_ids[hipsim_state.device_count++] = strtoul(rest, &rest, 10);
    rest += *rest == ',';
  }
  // HIP starts threads of its own, and gdb words its reports differently for a lone thread.
  start_idle_thread();
}

template <class T> hipError_t answer(T *place, typename Same<T>::type value)
{
  if (!place)
    return report(hipErrorInvalidValue);
  *place = value;
  return hipSuccess;
}

void describe_limits(hipDeviceProp_t &card)
{
  card.totalGlobalMem = card.totalConstMem = card.memPitch = sysconf(_SC_PHYS_PAGES) * PAGE_BYTES;
  card.sharedMemPerBlock = card.sharedMemPerBlockOptin = SHARED_BYTES;
  card.sharedMemPerMultiprocessor = card.maxSharedMemoryPerMultiProcessor = SHARED_BYTES;
  card.warpSize = warpSize;
  card.maxThreadsPerBlock = card.maxThreadsPerMultiProcessor = MAX_GROUP_SIZE;
  for (int axis = 0; axis < 3; axis++) {
    card.maxThreadsDim[axis] = MAX_GROUP_SIZE;
    card.maxGridSize[axis] = axis ? 65536 : 0x7fffffff;
  }
  card.multiProcessorCount = COMPUTE_UNITS;
  card.maxBlocksPerMultiProcessor = WAVES_PER_UNIT;
  card.clockRate = card.clockInstructionRate = CLOCK_KILOHERTZ;
}

void describe_abilities(hipDeviceProp_t &card)
{
  card.concurrentKernels = card.deviceOverlap = card.integrated = card.isLargeBar = 1;
  card.canMapHostMemory = card.unifiedAddressing = card.pageableMemoryAccess = 1;
  card.managedMemory = card.concurrentManagedAccess = card.directManagedMemAccessFromHost = 1;
  card.hostNativeAtomicSupported = card.cooperativeLaunch = 1;
  memset(&card.arch, 0xff, sizeof card.arch);
  card.arch.hasSurfaceFuncs = card.arch.hasDynamicParallelism = 0;
}

bool is_peer(int device) { return device_exists(device) && device != chosen_device; }

} // namespace

void hipsim::initialize()
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_settings);
}

int hipsim::current_device()
{
  initialize();
  return chosen_device;
}

bool hipsim::device_exists(int device)
{
  initialize();
  return device >= 0 && unsigned(device) < hipsim_state.device_count;
}

extern "C" long long hipsim_clock()
{
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ll + now.tv_nsec;
}

hipError_t hipInit(unsigned flags)
{
  if (flags)
    return report(hipErrorInvalidValue);
  return device_exists(0) ? hipSuccess : report(hipErrorNoDevice);
}

hipError_t hipRuntimeGetVersion(int *version) { return answer(version, HIP_VERSION); }
hipError_t hipDriverGetVersion(int *version) { return answer(version, HIP_VERSION); }

hipError_t hipGetDeviceCount(int *count)
{
  initialize();
  hipError_t error = answer(count, hipsim_state.device_count);
  return error ? error : hipInit(0);
}

hipError_t hipGetDevice(int *device)
{
  hipError_t error = answer(device, current_device());
  return error ? error : hipInit(0);
}

hipError_t hipSetDevice(int device)
{
  if (!device_exists(device))
    return report(hipErrorInvalidDevice);
  chosen_device = device;
  return hipSuccess;
}

// The flags say how the host waits, and that it may map memory, which here it always may.
hipError_t hipSetDeviceFlags(unsigned) { return hipInit(0); }

hipError_t hipDeviceGet(hipDevice_t *device, int ordinal)
{
  return device_exists(ordinal) ? answer(device, ordinal) : report(hipErrorInvalidDevice);
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
  if (!device_exists(device))
    return report(hipErrorInvalidDevice);
  hipDeviceProp_t card = {};
  strcpy(card.name, "CPU simulator");
  strcpy(card.gcnArchName, "x86-64");
  card.pciBusID = hipsim_state.device_ids[device];
  // Programs test these for CUDA's features, and AMD's GPUs count from 9.
  card.major = 9;
  describe_limits(card);
  describe_abilities(card);
  return answer(properties, card);
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
  hipDeviceProp_t card;
  if (hipError_t error = hipGetDeviceProperties(&card, device))
    return error;
  switch (attribute) {
#define ANSWER(name, property)                                                                     \
  case hipDeviceAttribute##name:                                                                   \
    return answer(value, card.property);
    HIPSIM_ATTRIBUTES(ANSWER)
#undef ANSWER
  }
  return report(hipErrorInvalidValue);
}

hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device)
{
  hipDeviceProp_t card;
  if (hipError_t error = hipGetDeviceProperties(&card, device))
    return error;
  if (!name || size <= 0)
    return report(hipErrorInvalidValue);
  snprintf(name, size, "%s", card.name);
  return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char *id, int size, int device)
{
  if (!device_exists(device))
    return report(hipErrorInvalidDevice);
  if (!id || size <= 0 ||
      snprintf(id, size, "0000:%02lx:00.0", hipsim_state.device_ids[device]) >= size)
    return report(hipErrorInvalidValue);
  return hipSuccess;
}

hipError_t hipDeviceGetLimit(size_t *value, hipLimit_t limit)
{
  if (limit == hipLimitStackSize)
    return answer(value, LANE_STACK_BYTES);
  if (limit == hipLimitMallocHeapSize)
    return answer(value, sysconf(_SC_PHYS_PAGES) * PAGE_BYTES);
  return report(hipErrorUnsupportedLimit);
}

// The limits are fixed, so this only says whether they are large enough.
hipError_t hipDeviceSetLimit(hipLimit_t limit, size_t value)
{
  size_t most = 0;
  if (hipError_t error = hipDeviceGetLimit(&most, limit))
    return error;
  return value <= most ? hipSuccess : report(hipErrorInvalidValue);
}

hipError_t hipDeviceReset()
{
  hipDeviceSynchronize();
  destroy_streams(chosen_device);
  free_device_memory(chosen_device);
  __atomic_store_n(&enabled_peers[chosen_device], 0, __ATOMIC_SEQ_CST);
  return hipSuccess;
}

hipError_t hipDeviceCanAccessPeer(int *can_access, int device, int peer)
{
  if (!device_exists(device) || !device_exists(peer))
    return report(hipErrorInvalidDevice);
  return answer(can_access, device != peer);
}

hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags)
{
  if (flags)
    return report(hipErrorInvalidValue);
  if (!is_peer(peer))
    return report(hipErrorInvalidDevice);
  uint64_t before = __atomic_fetch_or(&enabled_peers[chosen_device], 1ull << peer, __ATOMIC_SEQ_CST);
  return before >> peer & 1 ? report(hipErrorPeerAccessAlreadyEnabled) : hipSuccess;
}

hipError_t hipDeviceDisablePeerAccess(int peer)
{
  if (!is_peer(peer))
    return report(hipErrorInvalidDevice);
  uint64_t before =
      __atomic_fetch_and(&enabled_peers[chosen_device], ~(1ull << peer), __ATOMIC_SEQ_CST);
  return before >> peer & 1 ? hipSuccess : report(hipErrorPeerAccessNotEnabled);
}

hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *groups, const void *kernel,
                                                        int group_size, size_t shared_bytes)
{
  if (!kernel || group_size <= 0)
    return report(hipErrorInvalidValue);
  bool can_launch = unsigned(group_size) <= MAX_GROUP_SIZE && shared_bytes <= SHARED_BYTES;
  return answer(groups, can_launch ? groups_per_unit(group_size) : 0);
}

hipError_t hipOccupancyMaxPotentialBlockSize(int *groups, int *group_size, const void *kernel,
                                             size_t shared_bytes, int size_limit)
{
  int size = size_limit > 0 && unsigned(size_limit) < MAX_GROUP_SIZE ? size_limit : MAX_GROUP_SIZE;
  int each = 0;
  hipError_t error = hipOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel, size, shared_bytes);
  if (!error)
    error = answer(groups, each * COMPUTE_UNITS);
  return error ? error : answer(group_size, size);
}
