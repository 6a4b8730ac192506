// The program of the health check: one work-item adds two numbers, and the host verifies the sum.
#include <hip/hip_runtime.h>
#include <stdio.h>

__global__ void add_for_health(int a, int b, int *sum)
{
  int result = a; // before the step
  result += b;    // after the step
  *sum = result;
}

int main()
{
  int *on_device, sum = 0;
  hipError_t status = hipMalloc(&on_device, sizeof sum);
  if (status == hipSuccess) {
    add_for_health<<<1, 1>>>(19, 23, on_device);
    status = hipDeviceSynchronize();
  }
  if (status == hipSuccess)
    status = hipMemcpy(&sum, on_device, sizeof sum, hipMemcpyDeviceToHost);
  if (status != hipSuccess)
    printf("%s\n", hipGetErrorString(status));
  else
    printf("the sum of 19 and 23 is %d\n", sum);
  return sum != 42;
}
