// Each device owns a word in turn, which a kernel on the next device writes twice.
#include "multi-gpu.h"
#include "watched.h"

KEPT int *word;

__global__ void warm_up() {}

__global__ void write_twice(volatile int *target)
{
  *target = *target + 10; // the first write
  LET_THE_WRITE_LAND();
  *target = *target + 20;
  LET_THE_WRITE_LAND();
}

static bool is_written_by_peer(int owner)
{
  int value = 100 * (owner + 1);
  CHECK(hipSetDevice(owner));
  CHECK(hipMalloc(&word, sizeof value));
  CHECK(hipMemcpy(word, &value, sizeof value, hipMemcpyHostToDevice));
  LiveWave on_owner(ON_OWNER);

  reach_peer(device_after(owner), owner);
  // The writer's queue then exists before a watchpoint does.
  warm_up<<<1, 1>>>();
  finish_kernels();
  write_twice<<<1, 1>>>(word); // before the kernel
  finish_kernels();
  on_owner.release();
  CHECK(hipMemcpy(&value, word, sizeof value, hipMemcpyDeviceToHost));
  return value == 100 * (owner + 1) + 30;
}

int main()
{
  start_watchdog();
  find_devices();
  int wrong = 0;
  for (int owner = 0; owner < devices; owner++)
    wrong += !is_written_by_peer(owner);
  return wrong != 0;
}
