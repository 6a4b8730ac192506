#include <hip/hip_runtime.h>

__global__ void odd_lanes()
{
  volatile int value = threadIdx.x * 10;
  if (threadIdx.x % 2)
    value = value + 1; // odd lanes only
  __syncthreads();
}

int main()
{
  odd_lanes<<<1, 4>>>();
  return hipDeviceSynchronize() != hipSuccess;
}
