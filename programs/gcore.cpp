// Four waves: three wait in two different functions, while the last goes on to a marked line.
#include "support.h"

constexpr int WAVES = 4;

__device__ int waiting;
__device__ volatile int released;

__device__ __noinline__ void wait_left()
{
  atomicAdd(&waiting, 1);
  while (!released) {
  }
}

__device__ __noinline__ void wait_right()
{
  atomicAdd(&waiting, 1);
  while (!released) {
  }
}

__device__ __noinline__ void release(int ticket)
{
  while (atomicAdd(&waiting, 0) < WAVES - 1) {
  }
  released = ticket; // all are in place
}

__global__ void take_places()
{
  if (blockIdx.x == WAVES - 1)
    release(77);
  else if (blockIdx.x % 2 == 0)
    wait_left();
  else
    wait_right();
}

int main()
{
  start_watchdog();
  take_places<<<WAVES, 1>>>();
  finish_kernels();
  return 0;
}
