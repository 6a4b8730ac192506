// A kernel stores a byte in the shared memory that it asked for, and then one far beyond it.
#include "support.h"

#include <assert.h>

constexpr size_t ALLOCATED = 64;

__device__ volatile int bytes_kept;

__global__ void overreach(size_t beyond)
{
  extern __shared__ char allocation[];
  volatile char *bytes = allocation;
  bytes[ALLOCATED - 1] = 'a';
  assert(bytes[ALLOCATED - 1] == 'a');
  bytes_kept = 1;
  bytes[beyond] = 'b';
  assert(bytes[beyond] == 'b');
  bytes_kept = 2;
}

int main()
{
  start_watchdog();
  hipDeviceProp_t properties;
  CHECK(hipGetDeviceProperties(&properties, 0));
  overreach<<<1, 1, ALLOCATED>>>(properties.sharedMemPerBlock - 4);
  finish_kernels();
  return 0;
}
