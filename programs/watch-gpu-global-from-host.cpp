// The host writes straight to a device global, which is a fault where it cannot reach GPU memory.
#include "support.h"

__device__ int device_global = 3;

__global__ void read_global(int *seen)
{
  *seen = device_global;
}

int main()
{
  start_watchdog();
  int *seen = coherent<int>();
  read_global<<<1, 1>>>(seen);
  finish_kernels();
  void *address;
  CHECK(hipGetSymbolAddress(&address, HIP_SYMBOL(device_global)));
  *static_cast<volatile int *>(address) = 14;
  return *seen != 3;
}
