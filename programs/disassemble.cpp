// A kernel of a few lines, each of which has instructions at every optimisation level.
#include "support.h"

__device__ volatile int tally;

__global__ void count_up()
{
  tally = 10; // first
  tally = 20; // second
  tally = 30; // third
  tally = 40;
}

int main()
{
  start_watchdog();
  count_up<<<1, 1>>>();
  finish_kernels();
  return 0;
}
