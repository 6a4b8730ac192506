// A kernel that loads from its own code, and then from the null address.
#include "support.h"

__global__ void load_twice()
{
  asm volatile("            s_getpc_b64 s[20:21]\n"
               "            s_load_dword s22, s[20:21], 0\n"
               "            s_mov_b64 s[20:21], 0\n"
               "bad_load:   s_load_dword s23, s[20:21], 0\n"
               "after_load: s_nop 0\n"
               "            s_nop 1\n"
               :
               :
               : "s20", "s21", "s22", "s23");
}

int main()
{
  start_watchdog();
  hipDeviceProp_t properties;
  CHECK(hipGetDeviceProperties(&properties, 0));
  printf("running on %s\n", properties.gcnArchName);
  load_twice<<<1, 1>>>();
  finish_kernels();
  return 0;
}
