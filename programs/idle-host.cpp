// Runs one kernel. With any argument, it starts the runtime, launches nothing, and waits for a signal.
#include "support.h"

__global__ void sign(int *signature)
{
  *signature = 1;
}

int main(int argc, char **)
{
  start_watchdog();
  int devices;
  CHECK(hipGetDeviceCount(&devices));
  if (argc > 1) {
    puts("the host is idle");
    pause();
  }
  int *signature = coherent<int>();
  sign<<<1, 1>>>(signature);
  finish_kernels();
  return *signature != 1;
}
