// A parent runs the program that is its argument, by FORK (fork or vfork) and exec. Built without
// FORK, this is that child. With -DUSES_GPU, either runs a kernel.
#include <signal.h>

#include "support.h"

#ifdef FORK
#define ROLE(name) parent_##name
#else
#define ROLE(name) child_##name
#endif

#ifdef USES_GPU
__global__ void ROLE(kernel)(int *ran)
{
  *ran = 1;
}
#endif

int ROLE(work)()
{
#ifdef USES_GPU
  int *ran = coherent<int>();
  ROLE(kernel)<<<1, 1>>>(ran);
  finish_kernels();
  return !*ran;
#else
  return 0;
#endif
}

#ifdef FORK
int main(int, char **argv)
{
  start_watchdog();
  // A child that outlives its terminal's first process would be hung up on.
  signal(SIGHUP, SIG_IGN);
  int failures = parent_work();
  if (FORK() == 0) {
    execl(argv[1], argv[1], nullptr);
    _exit(127);
  }
  return failures + parent_work();
}
#else
int main()
{
  start_watchdog();
  return child_work();
}
#endif
