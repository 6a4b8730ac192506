// A kernel ends with its only write.
#include "support.h"

KEPT int *word;

__global__ void write_and_end(int *target, int value)
{
  *target = value;
}

int main()
{
  start_watchdog();
  CHECK(hipMalloc(&word, sizeof *word));
  write_and_end<<<1, 1>>>(word, 11);
  finish_kernels();
  write_and_end<<<1, 1>>>(word, 22); // before the second kernel
  finish_kernels();
  return 0;
}
