// Of the two waves of one dispatch, the second spins until the first has made its call.
#include "support.h"

struct Flags {
  volatile int is_spinning, may_end;
};

__device__ __attribute__((noinline)) void let_it_end(Flags *flags)
{
  volatile int yes = 1; // the first line
  flags->may_end = yes; // the second line
}

__global__ void take_turns(Flags *flags)
{
  if (blockIdx.x == 0) {
    while (!flags->is_spinning)
      DEVICE_NAP();
    let_it_end(flags);
  } else {
    flags->is_spinning = 1;
  }
  __threadfence_system();
  while (!flags->may_end)
    DEVICE_NAP();
}

int main()
{
  start_watchdog();
  Flags *flags = coherent<Flags>();
  take_turns<<<2, 1>>>(flags);
  finish_kernels();
  return 0;
}
