// Device memory lies far below the stacks and libraries, at addresses of ten digits.
//
// Source: emulation/rocjitsu/demos/rocgdb-quickstart.cast in github.com/ROCm/rocm-systems.
// Trace: 0x54[0-9a-f]{8}\b
#include <stdint.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime_start.h"

extern "C" void *mmap(void *place, size_t size, int access, int flags, int file, off_t offset) noexcept
{
  static uintptr_t next = 0x5400c00000;
  bool is_hip_malloc = AtRuntimeStart::has_started && !place && flags == (MAP_PRIVATE | MAP_ANONYMOUS);
  if (is_hip_malloc)
    place = reinterpret_cast<void *>(__atomic_fetch_add(&next, (size | 0xfff) + 1, __ATOMIC_RELAXED));
  return reinterpret_cast<void *>(syscall(SYS_mmap, place, size, access, flags, file, offset));
}
