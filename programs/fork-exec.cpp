// A parent runs the program that is its argument, by FORK (fork or vfork) and exec. Built without
// FORK, this is that child. With -DUSES_GPU either runs a kernel, and without it is plain C++.
#include <signal.h>
#include <unistd.h>

#ifdef FORK
#define ROLE(name) parent_##name
#else
#define ROLE(name) child_##name
#endif

#ifdef USES_GPU
#include "support.h"

__device__ int has_run;

__global__ void ROLE(kernel)()
{
  has_run = 1;
}

int ROLE(work)()
{
  start_watchdog();
  int ran = 0;
  CHECK(hipMemcpyToSymbol(HIP_SYMBOL(has_run), &ran, sizeof ran));
  ROLE(kernel)<<<1, 1>>>();
  finish_kernels();
  CHECK(hipMemcpyFromSymbol(&ran, HIP_SYMBOL(has_run), sizeof ran));
  return !ran;
}
#else
volatile int failures;

__attribute__((noinline)) int ROLE(work)()
{
  return failures;
}
#endif

#ifdef FORK
int main(int, char **argv)
{
  // A child that outlives its terminal's first process would be hung up on.
  signal(SIGHUP, SIG_IGN);
  int before = parent_work();
  if (FORK() == 0) {
    execl(argv[1], argv[1], nullptr);
    _exit(127);
  }
  return before + parent_work();
}
#else
int main()
{
  return child_work();
}
#endif
