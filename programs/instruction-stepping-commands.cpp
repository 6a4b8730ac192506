// One work-item stores a number, and calls a function. An argument would be unset at its entry.
#include "support.h"

__device__ __attribute__((noinline)) int forty_one()
{
  return 41;
}

__global__ void make_one_call(int *result)
{
  int returned = (*result = 1, forty_one()); // the call
  *result += returned;                       // the next line
}

int main()
{
  start_watchdog();
  int *result = coherent<int>();
  make_one_call<<<1, 1>>>(result);
  finish_kernels();
  return *result != 42;
}
