// The first wave of a work-group stays behind until the others are on their way into a barrier.
#include "support.h"

constexpr int ITEMS = 256;

__global__ void meet(int *results)
{
  __shared__ volatile int is_near[ITEMS], handed_over;
  int item = threadIdx.x;
  is_near[item] = 0;
  __syncthreads();
  if (item < warpSize) {
    for (int other = warpSize; other < ITEMS; other++)
      while (!is_near[other])
        DEVICE_NAP();
    // Time for their last few instructions.
    for (int nap = 0; nap < 100; nap++)
      DEVICE_NAP();
    handed_over = 1000; // the first wave is late
  } else {
    is_near[item] = 1;
  }
  __syncthreads(); // the barrier
  results[item] = handed_over + item; // past the barrier
}

int main()
{
  start_watchdog();
  int *results = coherent<int>(ITEMS), wrong = 0;
  meet<<<1, ITEMS>>>(results);
  finish_kernels();
  for (int item = 0; item < ITEMS; item++)
    wrong += results[item] != 1000 + item;
  return wrong != 0;
}
