// Devices, errors and memory.
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "runtime.h"

using namespace hipsim;

extern int warpSize;
extern "C" void hipsim_unview_last_jump();

namespace {

HIPSIM_PRIVATE_TLS int chosen_device;
HIPSIM_PRIVATE_TLS hipError_t last_error;

pthread_mutex_t allocations_mutex = PTHREAD_MUTEX_INITIALIZER;
void *allocations;

int by_address(const void *a, const void *b) { return (a > b) - (a < b); }

void read_settings()
{
  const char *size = getenv("GDBCASES_SIM_WAVE_SIZE");
  hipsim_state.wave_size = warpSize = size && !strcmp(size, "32") ? 32 : 64;
  hipsim_state.cores = sysconf(_SC_NPROCESSORS_ONLN);
  hipsim_state.resident_waves = 32;
  hipsim_state.unview_last_jump = (void *)hipsim_unview_last_jump;

  const char *visible = getenv("ROCR_VISIBLE_DEVICES");
  char *rest = const_cast<char *>(visible ? visible : "0,1");
  while (*rest >= '0' && *rest <= '9' && hipsim_state.device_count < MAX_DEVICES) {
    hipsim_state.device_ids[hipsim_state.device_count++] = strtoul(rest, &rest, 10);
    rest += *rest == ',';
  }
}

bool exists(int device)
{
  initialize();
  return device >= 0 && unsigned(device) < hipsim_state.device_count;
}

struct ErrorText {
  hipError_t error;
  const char *name, *meaning;
};

ErrorText text_of(hipError_t error)
{
#define TEXT(error, meaning) {error, #error, meaning}
  static const ErrorText texts[] = {
      TEXT(hipSuccess, "no error"),
      TEXT(hipErrorInvalidValue, "invalid argument"),
      TEXT(hipErrorOutOfMemory, "out of memory"),
      TEXT(hipErrorInvalidConfiguration, "invalid configuration argument"),
      TEXT(hipErrorNoDevice, "no device is visible"),
      TEXT(hipErrorInvalidDevice, "invalid device ordinal"),
      TEXT(hipErrorInvalidHandle, "invalid resource handle"),
      TEXT(hipErrorNotReady, "device not ready"),
  };
  for (const ErrorText &text : texts)
    if (text.error == error)
      return text;
  return {error, "hipErrorUnknown", "unknown error"};
}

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

hipError_t hipsim::report(hipError_t error) { return last_error = error; }

const char *hipGetErrorName(hipError_t error) { return text_of(error).name; }
const char *hipGetErrorString(hipError_t error) { return text_of(error).meaning; }
hipError_t hipPeekAtLastError() { return last_error; }

hipError_t hipGetLastError()
{
  hipError_t error = last_error;
  last_error = hipSuccess;
  return error;
}

hipError_t hipGetDeviceCount(int *count)
{
  initialize();
  *count = hipsim_state.device_count;
  return *count ? hipSuccess : report(hipErrorNoDevice);
}

hipError_t hipGetDevice(int *device)
{
  *device = current_device();
  return exists(*device) ? hipSuccess : report(hipErrorNoDevice);
}

hipError_t hipSetDevice(int device)
{
  if (!exists(device))
    return report(hipErrorInvalidDevice);
  chosen_device = device;
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
  if (!exists(device))
    return report(hipErrorInvalidDevice);
  *properties = {};
  strcpy(properties->name, "CPU simulator");
  strcpy(properties->gcnArchName, "x86-64");
  properties->totalGlobalMem = sysconf(_SC_PHYS_PAGES) * PAGE_BYTES;
  properties->sharedMemPerBlock = SHARED_BYTES;
  properties->warpSize = warpSize;
  properties->maxThreadsPerBlock = MAX_GROUP_SIZE;
  for (int axis = 0; axis < 3; axis++) {
    properties->maxThreadsDim[axis] = MAX_GROUP_SIZE;
    properties->maxGridSize[axis] = axis ? 65536 : 0x7fffffff;
  }
  properties->multiProcessorCount = hipsim_state.cores;
  properties->pciBusID = hipsim_state.device_ids[device];
  return hipSuccess;
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
  if (!exists(device))
    return report(hipErrorInvalidDevice);
  switch (attribute) {
  case hipDeviceAttributeHostNativeAtomicSupported:
    return *value = 1, hipSuccess;
  case hipDeviceAttributeMaxSharedMemoryPerBlock:
    return *value = SHARED_BYTES, hipSuccess;
  case hipDeviceAttributeMaxThreadsPerBlock:
    return *value = MAX_GROUP_SIZE, hipSuccess;
  case hipDeviceAttributeMultiprocessorCount:
    return *value = hipsim_state.cores, hipSuccess;
  case hipDeviceAttributeWarpSize:
    return *value = warpSize, hipSuccess;
  }
  return report(hipErrorInvalidValue);
}

hipError_t hipMalloc(void **pointer, size_t size)
{
  if (!exists(current_device()))
    return report(hipErrorNoDevice);
  if (!pointer)
    return report(hipErrorInvalidValue);
  *pointer = nullptr;
  if (!size)
    return hipSuccess;
  if (posix_memalign(pointer, 256, size))
    return report(hipErrorOutOfMemory);
  pthread_mutex_lock(&allocations_mutex);
  tsearch(*pointer, &allocations, by_address);
  pthread_mutex_unlock(&allocations_mutex);
  return hipSuccess;
}

hipError_t hipFree(void *pointer)
{
  if (!pointer)
    return hipSuccess;
  hipDeviceSynchronize();
  pthread_mutex_lock(&allocations_mutex);
  bool known = tdelete(pointer, &allocations, by_address);
  pthread_mutex_unlock(&allocations_mutex);
  if (!known)
    return report(hipErrorInvalidValue);
  free(pointer);
  return hipSuccess;
}

hipError_t hipHostGetDevicePointer(void **device_pointer, void *host_pointer, unsigned)
{
  *device_pointer = host_pointer;
  return hipSuccess;
}

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind)
{
  if (size && (!to || !from))
    return report(hipErrorInvalidValue);
  hipStreamSynchronize(nullptr);
  memmove(to, from, size);
  return hipSuccess;
}

hipError_t hipMemset(void *to, int byte, size_t size)
{
  if (size && !to)
    return report(hipErrorInvalidValue);
  hipStreamSynchronize(nullptr);
  memset(to, byte, size);
  return hipSuccess;
}
