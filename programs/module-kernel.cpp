// A code object for a program to load while it runs.
#include <hip/hip_runtime.h>

__device__ __noinline__ void sign_in_module(int *signature, int value)
{
  *signature = value;
}

extern "C" __global__ void module_kernel(const volatile int *may_sign, int *signature)
{
  while (!*may_sign) {
  }
  sign_in_module(signature, 41);
  *signature += 1;
}
