// One work-group waits in the grid's barrier, inside an inlined function, while the other is late.
#include <hip/hip_cooperative_groups.h>

__device__ volatile int is_about_to_wait;

__device__ inline __attribute__((always_inline)) void meet(const cooperative_groups::grid_group &grid)
{
  is_about_to_wait = 1, grid.sync();
}

__device__ void arrive_late() {}

__global__ void two_groups()
{
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  if (blockIdx.x == 1) {
    while (!is_about_to_wait)
      __builtin_amdgcn_s_sleep(8);
    arrive_late();
  }
  meet(grid);
}

int main()
{
  (void)hipLaunchCooperativeKernel(two_groups, dim3(2), dim3(1), nullptr, 0, 0);
  return hipDeviceSynchronize();
}
