// Child processes that each run a kernel.
#include <sys/wait.h>

#include "support.h"

constexpr int CHILDREN = 3;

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
  if (argc > 1)
    return run_child(atoi(argv[1]));
  start_watchdog();
  for (char child[] = "0"; *child < '0' + CHILDREN; ++*child)
    if (fork() == 0) {
      execl(argv[0], argv[0], child, nullptr);
      _exit(127);
    }
  int succeeded = 0;
  for (int status; wait(&status) > 0;)
    succeeded += status == 0;
  return succeeded != CHILDREN; // all have ended
}
