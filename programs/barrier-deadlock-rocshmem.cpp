// The deadlock of barrier-deadlock.cpp, in rocSHMEM's own barrier. The last rank skips it.
#include <rocshmem/rocshmem.hpp>

#include "support.h"

__global__ void exchange(volatile int *has_started, bool skips)
{
  *has_started = 1;
  __threadfence_system();
  if (!skips)
    rocshmem::rocshmem_barrier_all_wg();
  while (*has_started)
    DEVICE_NAP();
}

int main()
{
  start_watchdog();
  allow_attach();
  rocshmem::rocshmem_init();
  int rank = rocshmem::rocshmem_my_pe();
  int *has_started = coherent<int>();
  exchange<<<1, 1>>>(has_started, rank == rocshmem::rocshmem_n_pes() - 1);
  await(*has_started);
  printf("rank %d waits in process %d\n", rank, getpid());
  fflush(stdout);
  finish_kernels();
  return 0;
}
