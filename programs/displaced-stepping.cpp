// A kernel with each instruction that reads or sets the pc. A jump that goes astray meets a trap.
#include "support.h"

__global__ void use_the_pc(int *arrived)
{
  asm volatile("at_move:      s_mov_b32 s20, 42\n"
               "after_move:   s_nop 0\n"
               "at_getpc:     s_getpc_b64 s[20:21]\n"
               "after_getpc:  s_add_u32 s22, s20, swapped - after_getpc\n"
               "              s_addc_u32 s23, s21, 0\n"
               "at_swappc:    s_swappc_b64 s[20:21], s[22:23]\n"
               "after_swappc: s_trap 2\n"
               "swapped:      s_nop 0\n"
               "at_call:      s_call_b64 s[20:21], callee\n"
               "after_call:   s_trap 2\n"
               "callee:       s_add_u32 s22, s20, landing - after_call\n"
               "              s_addc_u32 s23, s21, 0\n"
               "at_setpc:     s_setpc_b64 s[22:23]\n"
               "              s_trap 2\n"
               "landing:      s_nop 1\n"
               :
               :
               : "s20", "s21", "s22", "s23", "scc");
  *arrived = 1;
}

int main()
{
  start_watchdog();
  int *arrived = coherent<int>();
  use_the_pc<<<1, 1>>>(arrived);
  finish_kernels();
  return !*arrived;
}
