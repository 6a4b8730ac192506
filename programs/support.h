// What the test programs share.
#pragma once

#include <hip/hip_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

// Ends the program if a HIP call fails.
#define CHECK(call) check_hip((call), #call, __FILE__, __LINE__)

inline void check_hip(hipError_t status, const char *call, const char *file, int line)
{
  if (status == hipSuccess)
    return;
  fprintf(stderr, "%s:%d: %s: %s\n", file, line, call, hipGetErrorString(status));
  exit(EXIT_FAILURE);
}

// Raises SIGALRM well after the case's own limit, so that a kernel that spins for ever cannot
// outlive its case. The driver gives 0, which is never, while a person has the debugger.
inline void start_watchdog()
{
  const char *seconds = getenv("GDBCASES_WATCHDOG_SECONDS");
  alarm(seconds ? static_cast<unsigned>(atol(seconds)) : 120);
}

// Raises SIGALRM after SECONDS times the driver's --timeout-factor.
inline void start_watchdog(double seconds)
{
  const char *factor = getenv("GDBCASES_TIMEOUT_FACTOR");
  double scaled = seconds * (factor ? atof(factor) : 1);
  alarm(scaled < 1 ? 1 : static_cast<unsigned>(scaled));
}

// Under Yama, a debugger that is not an ancestor may attach only to a process that invites it.
inline void allow_attach()
{
  prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
}

// Lets a spinning wave rest for a moment. A macro, so that it adds no frame.
#if defined(__NVCC__)
#define DEVICE_NAP() __nanosleep(1000)
#else
#define DEVICE_NAP() __builtin_amdgcn_s_sleep(8)
#endif

// For a host global that a debugger reads or writes. Link-time optimisation would drop it.
#define KEPT __attribute__((used))

// Zeroed memory that the host and a running kernel both see at once.
template <class T> T *coherent(size_t count = 1)
{
  void *memory;
  CHECK(hipHostMalloc(&memory, count * sizeof(T), hipHostMallocCoherent));
  return static_cast<T *>(memset(memory, 0, count * sizeof(T)));
}

// Waits for the kernels that were launched, and ends the program if one failed.
inline void finish_kernels()
{
  CHECK(hipGetLastError());
  CHECK(hipDeviceSynchronize());
}

// Waits until a kernel has set FLAG.
inline void await(const volatile int &flag)
{
  while (!flag)
    usleep(500);
}
