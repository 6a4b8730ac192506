// One work-item stores a number, and calls a function. An argument would be unset at its entry.
#include "support.h"

__device__ __attribute__((noinline)) int forty_one()
{
  volatile int answer = 41; // Or an optimiser would drop the call.
  return answer;
}

__global__ void make_one_call(volatile int *result)
{
  int returned = (*result = 1, forty_one()); // the call
  *result = *result + returned;              // the next line
}

int main()
{
  start_watchdog();
  int *result = coherent<int>();
  make_one_call<<<1, 1>>>(result);
  finish_kernels();
  return *result != 42;
}
