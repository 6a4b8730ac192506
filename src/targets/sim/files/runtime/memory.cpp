// Allocations. All memory is the host's, so they differ only in what is noted about them.
#include <pthread.h>
#include <search.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime.h"

using namespace hipsim;

namespace {

constexpr size_t PITCH_ALIGNMENT = 256;

struct Allocation {
  char *start;
  size_t size;
  hipMemoryType type;
  int device;
  unsigned flags;
  bool is_registered; // The program's own memory, which is not ours to free.
};

pthread_mutex_t allocations_mutex = PTHREAD_MUTEX_INITIALIZER;
void *allocations;

// Two that overlap are equal, so a search for one byte finds the allocation that holds it.
int by_address(const void *left, const void *right)
{
  auto a = (const Allocation *)left, b = (const Allocation *)right;
  return (a->start >= b->start + b->size) - (b->start >= a->start + a->size);
}

Allocation *holder_of(const void *pointer)
{
  Allocation byte = {};
  byte.start = (char *)pointer;
  byte.size = 1;
  auto node = (Allocation **)tfind(&byte, &allocations, by_address);
  return node ? *node : nullptr;
}

// One of type hipMemoryTypeUnregistered, if there is none.
Allocation look_up(const void *pointer)
{
  Guard guard(allocations_mutex);
  Allocation *holder = holder_of(pointer);
  return holder ? *holder : Allocation{};
}

// False if it overlaps another.
bool remember(const Allocation &allocation)
{
  Guard guard(allocations_mutex);
  auto copy = (Allocation *)malloc(sizeof allocation);
  if (!copy)
    fail("note an allocation");
  *copy = allocation;
  auto node = (Allocation **)tsearch(copy, &allocations, by_address);
  if (!node)
    fail("note an allocation");
  if (*node == copy)
    return true;
  free(copy);
  return false;
}

void release(void *start)
{
  Guard guard(allocations_mutex);
  Allocation *allocation = holder_of(start);
  if (!allocation)
    return;
  tdelete(allocation, &allocations, by_address);
  if (!allocation->is_registered)
    munmap(allocation->start, allocation->size);
  free(allocation);
}

// Pages of its own, because free() writes into what it frees, and a watchpoint would see that.
hipError_t allocate(void **pointer, size_t size, hipMemoryType type, unsigned flags)
{
  if (hipError_t error = hipInit(0))
    return error;
  if (!pointer)
    return report(hipErrorInvalidValue);
  *pointer = nullptr;
  if (!size)
    return hipSuccess;
  void *start = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED)
    return report(hipErrorOutOfMemory);
  // The program may have unmapped memory here without unregistering it.
  while (!remember({(char *)start, size, type, current_device(), flags, false})) {
    Guard guard(allocations_mutex);
    Allocation range = {(char *)start, size, type, 0, 0, false};
    tdelete(&range, &allocations, by_address);
  }
  *pointer = start;
  return hipSuccess;
}

bool may_be_freed(void *pointer)
{
  Allocation allocation = look_up(pointer);
  return allocation.start == pointer && !allocation.is_registered;
}

struct Search {
  int device;
  void *found;
};

} // namespace

bool hipsim::is_pageable(const void *pointer) { return !look_up(pointer).start; }

bool hipsim::overruns_allocation(const void *pointer, size_t size)
{
  Allocation holder = look_up(pointer);
  if (!holder.start || holder.is_registered)
    return false;
  return size > size_t(holder.start + holder.size - (const char *)pointer);
}

void hipsim::free_device_memory(int device)
{
  auto visit = [](const void *node, VISIT, void *data) {
    const Allocation &allocation = **(Allocation *const *)node;
    Search &search = *(Search *)data;
    if (allocation.type == hipMemoryTypeDevice && allocation.device == search.device)
      search.found = allocation.start;
  };
  for (;;) {
    Search search = {device, nullptr};
    {
      Guard guard(allocations_mutex);
      twalk_r(allocations, visit, &search);
    }
    if (!search.found)
      return;
    release(search.found);
  }
}

hipError_t hipMalloc(void **pointer, size_t size) { return hipExtMallocWithFlags(pointer, size, 0); }

hipError_t hipExtMallocWithFlags(void **pointer, size_t size, unsigned flags)
{
  return allocate(pointer, size, hipMemoryTypeDevice, flags);
}

hipError_t hipMallocAsync(void **pointer, size_t size, hipStream_t) { return hipMalloc(pointer, size); }

hipError_t hipMallocManaged(void **pointer, size_t size, unsigned flags)
{
  return allocate(pointer, size, hipMemoryTypeManaged, flags);
}

hipError_t hipHostMalloc(void **pointer, size_t size, unsigned flags)
{
  return allocate(pointer, size, hipMemoryTypeHost, flags);
}

hipError_t hipHostAlloc(void **pointer, size_t size, unsigned flags)
{
  return hipHostMalloc(pointer, size, flags);
}

hipError_t hipMallocHost(void **pointer, size_t size) { return hipHostMalloc(pointer, size, 0); }

hipError_t hipMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height)
{
  if (!pitch)
    return report(hipErrorInvalidValue);
  *pitch = (width + PITCH_ALIGNMENT - 1) / PITCH_ALIGNMENT * PITCH_ALIGNMENT;
  size_t size;
  if (*pitch < width || __builtin_mul_overflow(*pitch, height, &size))
    return report(hipErrorOutOfMemory);
  return hipMalloc(pointer, size);
}

hipError_t hipMalloc3D(hipPitchedPtr *pointer, hipExtent extent)
{
  if (!pointer)
    return report(hipErrorInvalidValue);
  size_t rows;
  if (__builtin_mul_overflow(extent.height, extent.depth, &rows))
    return report(hipErrorOutOfMemory);
  *pointer = {nullptr, 0, extent.width, extent.height};
  return hipMallocPitch(&pointer->ptr, &pointer->pitch, extent.width, rows);
}

hipError_t hipFree(void *pointer)
{
  initialize();
  if (!pointer)
    return hipSuccess;
  if (!may_be_freed(pointer))
    return report(hipErrorInvalidValue);
  synchronize(look_up(pointer).device);
  release(pointer);
  return hipSuccess;
}

hipError_t hipFreeAsync(void *pointer, hipStream_t stream)
{
  if (!pointer || !may_be_freed(pointer))
    return report(hipErrorInvalidValue);
  return hipLaunchHostFunc(stream, release, pointer);
}

hipError_t hipHostFree(void *pointer) { return hipFree(pointer); }
hipError_t hipFreeHost(void *pointer) { return hipFree(pointer); }

hipError_t hipHostRegister(void *pointer, size_t size, unsigned flags)
{
  if (!pointer || !size)
    return report(hipErrorInvalidValue);
  if (!remember({(char *)pointer, size, hipMemoryTypeHost, current_device(), flags, true}))
    return report(hipErrorHostMemoryAlreadyRegistered);
  return hipSuccess;
}

hipError_t hipHostUnregister(void *pointer)
{
  if (!look_up(pointer).is_registered)
    return report(hipErrorHostMemoryNotRegistered);
  release(pointer);
  return hipSuccess;
}

hipError_t hipHostGetDevicePointer(void **device_pointer, void *host_pointer, unsigned)
{
  if (!device_pointer || is_pageable(host_pointer))
    return report(hipErrorInvalidValue);
  *device_pointer = host_pointer;
  return hipSuccess;
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer)
{
  if (!attributes || !pointer)
    return report(hipErrorInvalidValue);
  Allocation holder = look_up(pointer);
  *attributes = {};
  attributes->type = holder.type;
  attributes->device = holder.start ? holder.device : -2;
  if (holder.start)
    attributes->devicePointer = (void *)pointer;
  if (holder.start && holder.type != hipMemoryTypeDevice)
    attributes->hostPointer = (void *)pointer;
  attributes->isManaged = holder.type == hipMemoryTypeManaged;
  attributes->allocationFlags = holder.flags;
  return hipSuccess;
}

hipError_t hipMemGetInfo(size_t *unused, size_t *total)
{
  if (unused)
    *unused = sysconf(_SC_AVPHYS_PAGES) * PAGE_BYTES;
  if (total)
    *total = sysconf(_SC_PHYS_PAGES) * PAGE_BYTES;
  return hipInit(0);
}

// Memory has nowhere to move to, so a hint about it is only checked.
hipError_t hipMemAdvise(const void *pointer, size_t size, hipMemoryAdvise, int device)
{
  if (!pointer || !size || overruns_allocation(pointer, size))
    return report(hipErrorInvalidValue);
  if (device != hipCpuDeviceId && !device_exists(device))
    return report(hipErrorInvalidDevice);
  return hipSuccess;
}

hipError_t hipMemPrefetchAsync(const void *pointer, size_t size, int device, hipStream_t)
{
  return hipMemAdvise(pointer, size, hipMemAdviseSetPreferredLocation, device);
}
