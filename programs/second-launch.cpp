// One kernel is launched twice. The first launch loads its code and starts the runtime's threads, so
// the second needs no thread but the main one.
#include "support.h"

volatile int *rounds;

__global__ void count_round(volatile int *count)
{
  *count = *count + 1; // counting
}

int main()
{
  start_watchdog();
  rounds = coherent<int>();
  count_round<<<1, 1>>>(rounds);
  finish_kernels();
  count_round<<<1, 1>>>(rounds); // before the second launch
  finish_kernels();              // after the second launch
  return *rounds != 2;
}
