// Device globals with both kinds of linkage.
#include "support.h"

__device__ int with_linkage = 10;
static __device__ int file_local = 20;

__global__ void bump(int *sum)
{
  with_linkage += 1;
  file_local += 2;
  *sum = with_linkage + file_local; // both are raised
}

int main()
{
  start_watchdog();
  int *sum = coherent<int>();
  bump<<<1, 1>>>(sum);
  finish_kernels();
  printf("the sum is %d\n", *sum);
  return 0;
}
