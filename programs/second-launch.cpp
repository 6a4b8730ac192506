// One kernel is launched twice. The first launch loads its code and starts the runtime's threads, so
// the second needs no thread but the main one.
#include "support.h"

struct Rounds {
  volatile int allowed, counted;
};

KEPT Rounds *rounds_on_host;

__global__ void count_round(Rounds *rounds)
{
  while (rounds->counted == rounds->allowed)
    DEVICE_NAP();
  rounds->counted = rounds->counted + 1; // counting
}

static __attribute__((noinline)) void launch_round()
{
  count_round<<<1, 1>>>(rounds_on_host);
  CHECK(hipGetLastError());
  // The kernel waits for this line, so a debugger cannot stop the program before it is printed.
  printf("launch %d is made\n", rounds_on_host->allowed + 1);
  rounds_on_host->allowed = rounds_on_host->allowed + 1;
  finish_kernels();
}

int main()
{
  start_watchdog();
  rounds_on_host = coherent<Rounds>();
  launch_round();
  launch_round(); // before the second launch
  return rounds_on_host->counted != 2;
}
