// Thirteen frames of device code.
#include "support.h"

__device__ int bottom(int total)
{
  return total; // at the bottom
}

template <int level> __device__ int descend(int total)
{
  if constexpr (level == 0)
    return bottom(total);
  else
    return descend<level - 1>(total + level);
}

__global__ void dive(int *total)
{
  *total = descend<10>(0);
}

int main()
{
  start_watchdog();
  int *total = coherent<int>();
  dive<<<1, 1>>>(total);
  finish_kernels();
  return *total != 55;
}
