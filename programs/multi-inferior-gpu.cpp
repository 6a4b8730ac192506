// Child processes that each run a kernel.
#include <sys/wait.h>

#include "support.h"

// `PROGRAM N` starts N children, each as `PROGRAM child NUMBER`.

__global__ void sign(int *signature, int child)
{
  *signature = child + 1;
}

static int run_child(int child)
{
  start_watchdog();
  int devices;
  CHECK(hipGetDeviceCount(&devices));
  CHECK(hipSetDevice(child % devices));
  int *signature = coherent<int>();
  sign<<<1, 1>>>(signature, child);
  finish_kernels();
  return *signature != child + 1;
}

int main(int argc, char **argv)
{
  if (argc > 2)
    return run_child(atoi(argv[2]));
  start_watchdog();
  // The parent starts the runtime, so the debugger has to follow forks of a process that uses it.
  int devices;
  CHECK(hipGetDeviceCount(&devices));
  int children = argc > 1 ? atoi(argv[1]) : 1;
  for (int child = 0; child < children; child++) {
    char number[16];
    snprintf(number, sizeof number, "%d", child);
    if (fork() == 0) {
      execl(argv[0], argv[0], "child", number, nullptr);
      _exit(127);
    }
  }
  int succeeded = 0;
  for (int status; wait(&status) > 0;)
    succeeded += status == 0;
  return succeeded != children; // all have ended
}
