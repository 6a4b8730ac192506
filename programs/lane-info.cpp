// One work-group whose last wave is partial. Odd and even work-items branch apart, and the even
// ones never come back.
#include "support.h"

constexpr int ITEMS = 64 + 5;

__device__ volatile int keep_sleeping = 1;

__device__ int foo(int item)
{
  return item + 1;
}

__device__ void bar(int item)
{
  volatile int tenfold = item * 10;
  while (keep_sleeping && tenfold >= 0)
    DEVICE_NAP(); // asleep
}

__global__ void kernel()
{
  int item = threadIdx.x;
  if (item % 2)
    foo(item);
  else
    bar(item);
  // Where lanes run independently, this keeps the odd ones from ending.
  __syncthreads();
}

int main()
{
  start_watchdog();
  kernel<<<1, ITEMS>>>();
  finish_kernels();
  return 0;
}
