// Lane 3 recurses without end.
#include "../../programs/support.h"

__device__ int recurse(int depth)
{
  volatile char ballast[20000];
  ballast[0] = depth;
  return depth < 0 ? 0 : recurse(depth + 1) + ballast[0];
}

__global__ void fail()
{
  if (threadIdx.x == 3)
    recurse(0);
}

int main()
{
  fail<<<1, 8>>>();
  finish_kernels();
}
