// The host, and then a kernel, write to places that a debugger watches.
#include "support.h"

volatile int on_host = 5;
int *left, *right;

// A GPU reports a write some instructions late. The naps keep the next write out of that time.
__global__ void count(volatile int *one, volatile int *other)
{
  for (int round = 1; round <= 3; round++) {
    *one += round;
    DEVICE_NAP();
    *other += 100 * round;
    DEVICE_NAP();
  }
}

int main()
{
  start_watchdog(); // before the runtime
  int copy = on_host;
  CHECK(hipMalloc(&left, sizeof *left));
  CHECK(hipMalloc(&right, sizeof *right));
  CHECK(hipMemset(left, 0, sizeof *left));
  CHECK(hipMemset(right, 0, sizeof *right));
  CHECK(hipDeviceSynchronize());
  count<<<1, 1>>>(left, right); // before the kernel
  finish_kernels();
  on_host = copy + 12;
  return 0;
}
