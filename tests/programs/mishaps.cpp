// Kernels that a debugger must report rightly. The first argument chooses one.
#include "../../programs/support.h"

__device__ int twice(int x)
{
  return 2 * x;
}

// In each of these three, lane 3 fails on a line that has just called `twice`.
__global__ void asserts()
{
  int item = threadIdx.x + 10;
  assert(twice(item) != 26);
}

__global__ void stores(int *place)
{
  int item = threadIdx.x + 10;
  *(item == 13 ? nullptr : place) = twice(item);
}

__global__ void jumps(int (*nowhere)(int))
{
  int item = threadIdx.x + 10;
  (item == 13 ? nowhere : twice)(twice(item));
}

__global__ void naps(int *count)
{
  for (int nap = 0; nap < 100000; nap++)
    __builtin_amdgcn_s_sleep(1);
  *count = 1;
}

__device__ int arrive(int item)
{
  return item + 1;
}

// Only the first wave has many lanes to run.
__global__ void drifts()
{
  int item = threadIdx.x;
  for (int turn = 0; turn < 10; turn++)
    item += twice(0);
  arrive(item);
}

__device__ void leave_at_once() {}
__device__ void leave_twice() { leave_at_once(); }

// The second group is caught anywhere in its calls and returns, each time that the first arrives.
__global__ void overtakes(volatile int *is_done)
{
  while (blockIdx.x == 1 && !*is_done)
    leave_twice();
  for (int turn = 0; turn < 40; turn++)
    arrive(turn);
  *is_done = 1;
}

int *place;

int main(int, char **arguments)
{
  CHECK(hipMalloc(&place, sizeof *place));
  CHECK(hipMemset(place, 0, sizeof *place));
  if (!strcmp(arguments[1], "asserts"))
    asserts<<<1, 8>>>();
  if (!strcmp(arguments[1], "stores"))
    stores<<<1, 8>>>(place);
  if (!strcmp(arguments[1], "jumps"))
    jumps<<<1, 8>>>(nullptr);
  if (!strcmp(arguments[1], "naps"))
    naps<<<1, 64>>>(place);
  if (!strcmp(arguments[1], "drifts"))
    drifts<<<1, 3 * 64 + 5>>>();
  if (!strcmp(arguments[1], "overtakes"))
    overtakes<<<2, 8>>>(place);
  finish_kernels();
  CHECK(hipFree(place));
}
