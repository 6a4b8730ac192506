// Straight code in several waves. A group of 32 work-items is one wave at either wave size.
#include "support.h"

constexpr int GROUPS = 16, ITEMS = 32;

__device__ int triple(int value)
{
  int tripled = value * 3; // in the helper
  return tripled;
}

__global__ void compute(int *results) // With volatile, each line keeps some code when optimised.
{
  volatile int item = blockIdx.x * ITEMS + threadIdx.x; // first line
  int doubled = item * 2;                      // second line
  volatile int raised = doubled + __popc(1);   // third line
  volatile int result = triple(raised);        // the call
  results[item] = result;                      // last line
}

int main()
{
  start_watchdog();
  int *results = coherent<int>(GROUPS * ITEMS), wrong = 0;
  compute<<<GROUPS, ITEMS>>>(results);
  finish_kernels();
  for (int item = 0; item < GROUPS * ITEMS; item++)
    wrong += results[item] != item * 6 + 3;
  return wrong != 0;
}
