// A code object whose waves call one function until they may end.
#include <hip/hip_runtime.h>

__device__ __noinline__ void report_call(volatile int *called)
{
  *called = 1;
}

extern "C" __global__ void keep_calling(volatile int *called, const volatile int *may_end)
{
  do
    report_call(called);
  while (!*may_end);
}
