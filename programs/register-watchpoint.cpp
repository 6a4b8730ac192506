// Two waves hold 1 in the same register. The second changes its own while the first waits for it.
#include "support.h"

__global__ void take_turns(volatile int *turn)
{
  asm volatile("s_mov_b32 s40, 1" : : : "s40");
  if (__builtin_amdgcn_workgroup_id_x() == 0) {
    *turn = 1; // in the first wave
    while (*turn != 2)
      DEVICE_NAP();
  } else {
    while (*turn != 1)
      DEVICE_NAP();
    asm volatile("s_nop 1\n s_mov_b32 s40, 2\n s_nop 2" : : : "s40"); // in the second wave
    *turn = 2; // after the change
  }
}

int main()
{
  start_watchdog();
  take_turns<<<2, 1>>>(coherent<int>());
  finish_kernels();
  return 0;
}
