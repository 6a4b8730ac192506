// As many waves as the argument says run a kernel whose last instruction has a name. Another kernel follows.
#include "support.h"

__global__ void end_at_once()
{
  asm volatile("before_the_end: s_nop 0");
  asm volatile("the_end: s_endpgm");
}

__global__ void follow_up()
{
  asm volatile("s_nop 0");
}

int main(int argc, char **argv)
{
  start_watchdog();
  end_at_once<<<argc > 1 ? atoi(argv[1]) : 1, 1>>>();
  follow_up<<<1, 1>>>();
  finish_kernels();
  return 0;
}
