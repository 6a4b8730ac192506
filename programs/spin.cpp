// One work-item spins until a debugger lets it go.
#include "support.h"

struct Flags {
  volatile int is_spinning, may_end;
};

KEPT Flags *flags_on_host;

__global__ void spin(Flags *flags)
{
  flags->is_spinning = 1;
  __threadfence_system();
  while (!flags->may_end)
    DEVICE_NAP(); // spinning
}

int main()
{
  start_watchdog();
  allow_attach();
  flags_on_host = coherent<Flags>();
  spin<<<1, 1>>>(flags_on_host);
  await(flags_on_host->is_spinning);
  puts("the kernel is spinning");
  finish_kernels();
  puts("the kernel has ended");
  return 0;
}
