#include <hip/hip_runtime.h>
#include <stdio.h>

struct Sample {
  int counts[3];
  float ratio;
};

__device__ int twice(int number)
{
  return 2 * number; // in twice
}

__global__ void odd_lanes()
{
  volatile int value = threadIdx.x * SCALE;
  volatile Sample sample = {{1, 2, 3}, 0.5f};
  if (threadIdx.x % 2)
    value = twice(value); // odd lanes only
  __syncthreads();
  sample.counts[0] = value; // together again
}

int main(int argc, char **argv)
{
  odd_lanes<<<1, 4>>>();
  if (hipDeviceSynchronize() != hipSuccess)
    return 1;
  printf("done with %s\n", argc > 1 ? argv[1] : "nothing");
  return 0;
}
