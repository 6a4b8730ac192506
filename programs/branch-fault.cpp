// A kernel calls through a pointer twice: first a function, and then an address that has no code.
#include "support.h"

using Callee = void (*)();

__device__ volatile int landings;

__device__ __noinline__ void land()
{
  landings = landings + 1; // landed
}

__global__ void leap(uintptr_t nowhere)
{
  volatile Callee callee = land;
  callee();
  callee = reinterpret_cast<Callee>(nowhere);
  callee();
}

int main()
{
  start_watchdog();
  leap<<<1, 1>>>(0x100);
  finish_kernels();
  return 0;
}
