// Two kernels in turn, for a build that has ELF symbols and nothing more.
#include "support.h"

__global__ void bare_forerunner(int *turns)
{
  *turns = 1;
}

__global__ void bare_kernel(int *turns)
{
  *turns *= 2;
}

int main()
{
  start_watchdog();
  int *turns = coherent<int>();
  bare_forerunner<<<1, 1>>>(turns);
  finish_kernels();
  printf("the forerunner has ended\n");
  bare_kernel<<<1, 1>>>(turns);
  finish_kernels();
  return *turns != 2;
}
