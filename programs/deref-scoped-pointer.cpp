// One lane publishes the address of a private variable. That one address means another variable
// in each lane, so each lane that follows it finds its own.
#include "support.h"

constexpr int LANES = 2;

__device__ int *volatile set_by_program;
__device__ int *volatile set_by_debugger;

__global__ void share_address(int *found, int *pointers_agree)
{
  int own = 70 + threadIdx.x;
  if (threadIdx.x == 0)
    set_by_program = &own;
  __syncthreads();
  found[threadIdx.x] = *set_by_program; // published
  *pointers_agree = set_by_debugger == set_by_program;
}

int main()
{
  start_watchdog();
  int *found = coherent<int>(LANES), *pointers_agree = coherent<int>();
  share_address<<<1, LANES>>>(found, pointers_agree);
  finish_kernels();
  printf("the lanes found %d and %d\n", found[0], found[1]);
  printf("the pointers %s\n", *pointers_agree ? "agree" : "differ");
  return 0;
}
