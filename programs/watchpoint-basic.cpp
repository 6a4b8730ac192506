// The host, and a kernel that is launched twice, write to places that a debugger watches.
#include "watched.h"

KEPT volatile int on_host = 5;
KEPT int *left, *right;

__global__ void count(volatile int *one, volatile int *other)
{
  for (int round = 1; round <= 3; round++) {
    *one = *one + round;
    LET_THE_WRITE_LAND();
    *other = *other + 100 * round;
    LET_THE_WRITE_LAND();
  }
}

int main()
{
  start_watchdog();
  puts("the host has begun"); // before the runtime
  CHECK(hipMalloc(&left, sizeof *left));
  CHECK(hipMalloc(&right, sizeof *right));
  CHECK(hipMemset(left, 0, sizeof *left));
  CHECK(hipMemset(right, 0, sizeof *right));
  CHECK(hipDeviceSynchronize());
  count<<<1, 1>>>(left, right); // before the kernel
  finish_kernels();
  volatile int copy = on_host;
  on_host = copy + 12;
  count<<<1, 1>>>(left, right);
  finish_kernels();
  return 0;
}
