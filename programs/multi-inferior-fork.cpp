// The child of a fork runs a kernel, with no exec. The parent never uses the GPU.
#include <sys/wait.h>

#include "support.h"

__global__ void child_kernel(int *has_run)
{
  *has_run = 1; // in the kernel
}

static __attribute__((noinline)) int run_child()
{
  start_watchdog();
  puts("the child has begun"); // before the runtime
  int *has_run = coherent<int>();
  child_kernel<<<1, 1>>>(has_run);
  finish_kernels();
  return !*has_run;
}

int main()
{
  if (fork() == 0)
    return run_child();
  // A child that outlives its terminal's first process would be hung up on.
  int status;
  return wait(&status) < 0 || status != 0;
}
