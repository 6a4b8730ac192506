// A kernel that aborts after a few instructions.
#include "support.h"

#if defined(__NVCC__)
#define DEVICE_ABORT() __trap()
#else
#define DEVICE_ABORT() __builtin_trap()
#endif

__device__ volatile int has_begun;

__global__ void give_up()
{
  has_begun = 1, DEVICE_ABORT();
}

int main()
{
  start_watchdog();
  give_up<<<1, 1>>>();
  finish_kernels();
  return 0;
}
