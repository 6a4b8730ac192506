// Memory, streams, events, devices and errors.
#include <vector>

#include "../../programs/support.h"

__device__ int offset = 5;
__constant__ float weights[2];

__global__ void scale(float *values, int count)
{
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count)
    values[i] = values[i] * weights[1] + offset;
}

__global__ void wait_then_write(volatile int *go, int *out, int value)
{
  while (!*go)
    DEVICE_NAP();
  *out = *out * 10 + value;
}

int main()
{
  std::vector<float> values = {1, 2, 3, 4, 5};
  float *on_device, chosen[2] = {0, 0.5f};
  CHECK(hipMalloc(&on_device, 6 * sizeof(float)));
  CHECK(hipMemset(on_device, 0, 6 * sizeof(float)));
  CHECK(hipMemcpy(on_device, values.data(), 4 * sizeof(float), hipMemcpyHostToDevice));
  CHECK(hipMemcpyToSymbol(HIP_SYMBOL(weights), chosen, sizeof chosen));
  hipLaunchKernelGGL(scale, dim3(2), dim3(3), 0, 0, on_device, 5);
  CHECK(hipMemcpy(values.data(), on_device, 5 * sizeof(float), hipMemcpyDeviceToHost));
  printf("scaled %g %g %g\n", values[0], values[3], values[4]);

  int devices, *go = coherent<int>(2), *out = coherent<int>();
  hipStream_t first, second;
  hipEvent_t start, done;
  CHECK(hipGetDeviceCount(&devices));
  CHECK(hipEventCreate(&start));
  CHECK(hipEventCreate(&done));
  CHECK(hipStreamCreate(&first));
  CHECK(hipSetDevice(1));
  CHECK(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
  go[1] = 1;
  CHECK(hipEventRecord(start, first));
  wait_then_write<<<1, 1, 0, first>>>(go, out, 1);
  CHECK(hipEventRecord(done, first));
  CHECK(hipStreamWaitEvent(second, done, 0));
  wait_then_write<<<1, 1, 0, second>>>(go + 1, out, 2);
  printf("devices %d, %s\n", devices, hipGetErrorName(hipStreamQuery(second)));
  go[0] = 1;
  CHECK(hipStreamSynchronize(second));
  float elapsed = -1;
  CHECK(hipEventElapsedTime(&elapsed, start, done));
  printf("ordered %d, timed %d\n", *out, elapsed > 0);

  scale<<<1, 2000>>>(on_device, 0);
  printf("refused %s", hipGetErrorName(hipGetLastError()));
  printf(" %s %s\n", hipGetErrorName(hipSetDevice(2)), hipGetErrorName(hipFree(chosen)));
  CHECK(hipFree(on_device));
}
