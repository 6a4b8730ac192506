// One work-item adds two numbers.
#include "support.h"

__global__ void add(int a, int b, int *sum)
{
  int result = a + b; // in the kernel
  *sum = result;
}

int main()
{
  start_watchdog();
  int *on_device, sum = 0;
  CHECK(hipMalloc(&on_device, sizeof sum));
  add<<<1, 1>>>(19, 23, on_device);
  finish_kernels();
  CHECK(hipMemcpy(&sum, on_device, sizeof sum, hipMemcpyDeviceToHost));
  printf("the sum is %d\n", sum); // on the host
  return sum != 42;
}
