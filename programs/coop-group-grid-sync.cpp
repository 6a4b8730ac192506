// Two work-groups post a letter for each work-item, meet in a grid-wide barrier, and then read
// each other's letters. A second barrier keeps every wave alive until all have read.
#include "support.h"

#include <hip/hip_cooperative_groups.h>

constexpr int GROUPS = 2, GROUP_SIZE = 64, ITEMS = GROUPS * GROUP_SIZE;

__global__ void swap_letters(int *posted, int *received)
{
  cooperative_groups::grid_group grid = cooperative_groups::this_grid();
  int item = blockIdx.x * GROUP_SIZE + threadIdx.x;
  posted[item] = 1000 + item;
  grid.sync();
  int letter = posted[(item + GROUP_SIZE) % ITEMS];
  received[item] = letter; // past the barrier
  grid.sync();
}

int main()
{
  start_watchdog();
  hipDeviceProp_t properties;
  CHECK(hipGetDeviceProperties(&properties, 0));
  if (!properties.cooperativeLaunch) // asked
    return EXIT_FAILURE;

  int *posted, *received, letters[ITEMS];
  CHECK(hipMalloc(&posted, sizeof letters));
  CHECK(hipMalloc(&received, sizeof letters));
  CHECK(hipMemset(posted, 0, sizeof letters));
  void *arguments[] = {&posted, &received};
  CHECK(hipLaunchCooperativeKernel(swap_letters, dim3(GROUPS), dim3(GROUP_SIZE), arguments, 0, 0));
  finish_kernels();

  CHECK(hipMemcpy(letters, received, sizeof letters, hipMemcpyDeviceToHost));
  int wrong = 0;
  for (int item = 0; item < ITEMS; item++)
    wrong += letters[item] != 1000 + (item + GROUP_SIZE) % ITEMS;
  printf("wrong letters: %d\n", wrong);
  return wrong != 0;
}
