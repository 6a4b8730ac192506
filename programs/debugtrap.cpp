// A kernel that calls for the debugger between two writes.
#include "support.h"

#if defined(__NVCC__)
#define DEBUG_TRAP() asm volatile("brkpt;")
#else
#define DEBUG_TRAP() __builtin_debugtrap()
#endif

__device__ volatile int stage;

__global__ void call_for_debugger(int *last_stage)
{
  stage = 1;
  DEBUG_TRAP();
  stage = 2;
  *last_stage = stage; // past the trap
}

int main()
{
  start_watchdog();
  int *last_stage = coherent<int>();
  call_for_debugger<<<1, 1>>>(last_stage);
  finish_kernels();
  return *last_stage != 2;
}
