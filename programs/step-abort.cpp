// A kernel that aborts at once.
#include "support.h"

#if defined(__NVCC__)
#define DEVICE_ABORT() __trap()
#else
#define DEVICE_ABORT() __builtin_trap()
#endif

__global__ void give_up()
{
  DEVICE_ABORT();
}

int main()
{
  start_watchdog();
  give_up<<<1, 1>>>();
  finish_kernels();
  return 0;
}
