// A kernel that counts in device memory. With any argument, it counts at the null address.
#include "support.h"

KEPT int *counter;

__global__ void count_up(volatile int *count)
{
  for (int i = 1; i <= 1000; i++)
    *count = i;
}

int main(int argc, char **)
{
  start_watchdog();
  if (argc == 1) {
    CHECK(hipMalloc(&counter, sizeof *counter));
    CHECK(hipMemset(counter, 0, sizeof *counter));
  }
  count_up<<<1, 1>>>(counter);
  finish_kernels();
  return 0;
}
