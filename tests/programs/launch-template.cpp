// With this macro hipLaunchKernelGGL is a function, so a kernel's name may hold commas.
#define HIP_TEMPLATE_KERNEL_LAUNCH
#include "../../programs/support.h"

template <int First, int Second> __global__ void multiply(int *product)
{
  *product = First * Second;
}

int main()
{
  int *product = coherent<int>();
  hipLaunchKernelGGL(multiply<6, 7>, dim3(1), dim3(1), 0, 0, product);
  finish_kernels();
  printf("product %d\n", *product);
}
