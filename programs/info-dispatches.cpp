// Two kernels of different shapes, each one wave, on streams of their own.
#include "support.h"

__global__ void flat_kernel(int *ran)
{
  *ran = 1;
}

__global__ void cube_kernel(int *ran)
{
  *ran = 1;
}

int main()
{
  start_watchdog();
  int *ran = coherent<int>(2);
  hipStream_t streams[2];
  for (hipStream_t &stream : streams)
    CHECK(hipStreamCreate(&stream));
  flat_kernel<<<1, 7, 0, streams[0]>>>(ran);
  cube_kernel<<<1, dim3(4, 3, 2), 0, streams[1]>>>(ran + 1);
  finish_kernels();
  return !(ran[0] && ran[1]);
}
