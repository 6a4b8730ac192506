// Lane 3 fails: with -DOVERFLOW by endless recursion, otherwise by an assert.
#include "../../programs/support.h"

__device__ int recurse(int depth)
{
  volatile char ballast[20000];
  ballast[0] = depth;
  return depth < 0 ? 0 : recurse(depth + 1) + ballast[0];
}

__global__ void fail()
{
#ifdef OVERFLOW
  if (threadIdx.x == 3)
    recurse(0);
#else
  assert(threadIdx.x != 3);
#endif
}

int main()
{
  fail<<<1, 8>>>();
  finish_kernels();
}
