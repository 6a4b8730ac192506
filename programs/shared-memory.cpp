// Each work-group fills all its shared memory with a pattern, and then verifies it. One group
// expects the debugger to have changed three words in between.
#include <assert.h>

#include "support.h"

constexpr unsigned GROUPS = 128, CHANGED_GROUP = 23;
constexpr unsigned WORDS = SHARED_SIZE / sizeof(unsigned), MIDDLE = WORDS / 2, LAST = WORDS - 1;
constexpr unsigned FILLER = 0xaaaaaaaa;

__device__ unsigned written(unsigned word)
{
  const unsigned start[] = {0xdeadbeef, blockIdx.x, blockIdx.y, blockIdx.z};
  return word < 4 ? start[word] : word == MIDDLE ? 0xbadf00d : word == LAST ? 0x123abcd : FILLER;
}

__device__ unsigned expected(unsigned word)
{
  bool is_changed = blockIdx.x == CHANGED_GROUP && (word == 0 || word == MIDDLE || word == LAST);
  return !is_changed ? written(word) : word == MIDDLE ? 0xffffffff : word == LAST ? 0xabcd0123 : 0;
}

__global__ void use_shared()
{
  // The kernel's only shared object: AMD's debug information puts each at the same address.
  __shared__ unsigned words[WORDS];
  for (unsigned word = threadIdx.x; word < WORDS; word += blockDim.x)
    words[word] = written(word);
  __syncthreads();
  unsigned first = threadIdx.x; // between the barriers
  __syncthreads();
  for (unsigned word = first; word < WORDS; word += blockDim.x)
    assert(words[word] == expected(word));
}

int main()
{
  start_watchdog();
  hipDeviceProp_t device;
  CHECK(hipGetDeviceProperties(&device, 0));
  use_shared<<<GROUPS, device.maxThreadsPerBlock>>>();
  finish_kernels();
  return 0;
}
