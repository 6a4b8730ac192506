#include <hip/hip_runtime.h>

static __global__ void add_defined(int *total)
{
  atomicAdd(total, STEP);
}

void elsewhere(int *total)
{
  auto kernel = add_defined;
  kernel<<<3, 70>>>(total);
}
