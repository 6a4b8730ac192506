// A kernel with a word that is no instruction on any AMD GPU.
#include "support.h"

__global__ void run_into_nonsense()
{
  asm volatile("s_nop 1"); // legal
  asm volatile(".long 0xdeadbeef");
  asm volatile("s_nop 2");
}

int main()
{
  start_watchdog();
  run_into_nonsense<<<1, 1>>>();
  finish_kernels();
  return 0;
}
