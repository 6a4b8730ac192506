// A three-dimensional grid, in which each work-item notes where it is.
#include "support.h"

struct Triple {
  unsigned x, y, z;
};

__device__ int without_built_ins(int value)
{
  return value + 1; // uses none
}

__device__ int with_its_own(int value)
{
  int blockIdx = 0x5a5a5a5a;
  return value ^ blockIdx; // has its own
}

__global__ void locate(unsigned *sink)
{
  Triple item = {threadIdx.x, threadIdx.y, threadIdx.z};
  Triple group = {blockIdx.x, blockIdx.y, blockIdx.z};
  Triple group_size = {blockDim.x, blockDim.y, blockDim.z};
  Triple grid_size = {gridDim.x, gridDim.y, gridDim.z};
  int wave_size = warpSize;
  int flat_item = (item.z * group_size.y + item.y) * group_size.x + item.x;
  int flat_group = (group.z * grid_size.y + group.y) * grid_size.x + group.x;
  int value = without_built_ins(flat_item + flat_group + wave_size); // all is noted
  *sink = with_its_own(value);
}

int main()
{
  start_watchdog();
  locate<<<dim3(3, 2, 2), dim3(8, 4, 3)>>>(coherent<unsigned>());
  finish_kernels();
  return 0;
}
