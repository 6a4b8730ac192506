// Every device runs a kernel at once. A group of 32 work-items is one wave at either wave size.
#include "multi-gpu.h"

constexpr int GROUPS = 4, ITEMS = 32;

int *values[MOST_DEVICES];
KEPT volatile int *all_may_end;

__global__ void work(volatile int *value, volatile int *has_begun, volatile int *may_end)
{
  has_begun[blockIdx.x] = 1;
  __threadfence_system();
  if (blockIdx.x == 0 && threadIdx.x == 0) {
    *value = *value + 1;  // the first write
    *value = *value + 10; // the second write
  }
  while (!*may_end)
    DEVICE_NAP();
}

int main()
{
  start_watchdog();
  find_devices();
  all_may_end = coherent<int>();
  int *has_begun = coherent<int>(devices * GROUPS), wrong = 0;
  for (int device = 0; device < devices; device++) {
    int value = 100 * (device + 1);
    CHECK(hipSetDevice(device));
    CHECK(hipMalloc(&values[device], sizeof value));
    CHECK(hipMemcpy(values[device], &value, sizeof value, hipMemcpyHostToDevice));
  }
  for (int device = 0; device < devices; device++) {
    CHECK(hipSetDevice(device));
    work<<<GROUPS, ITEMS>>>(values[device], has_begun + device * GROUPS, all_may_end);
    CHECK(hipGetLastError());
  }
  for (int wave = 0; wave < devices * GROUPS; wave++)
    await(has_begun[wave]);
  puts("every wave has begun"); // all have begun
  for (int device = 0; device < devices; device++) {
    int value;
    CHECK(hipSetDevice(device));
    finish_kernels();
    CHECK(hipMemcpy(&value, values[device], sizeof value, hipMemcpyDeviceToHost));
    wrong += value != 100 * (device + 1) + 11;
  }
  return wrong != 0;
}
