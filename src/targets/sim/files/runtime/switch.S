// Switches between the lanes of a wave, on x86-64. A gate is:
//
//   -5  call hipsim_park     parks this lane and runs the next
//   +0  nop                  line breakpoints land here; only a round's first lane runs it
//   +1  jmp +8
//   +3  call hipsim_unview   the pc of a parked lane while the debugger shows it
//   +8                       the round's other lanes resume here
#include "offsets.h"

#define PAST_GATE 8
#define CPU(field) %fs:hipsim_cpu@tpoff + CPU_##field
#define LANE(field) LANE_##field(%rcx)
#define LANE_RAX LANE_REGISTERS
#define LANE_RCX LANE_REGISTERS + 8

.macro other_registers move
  .set place, LANE_REGISTERS + 16
  .irp name, rbx, rdx, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    \move \name, place
    .set place, place + 8
  .endr
.endm
.macro save name, place
  mov %\name, \place(%rcx)
.endm
.macro load name, place
  mov \place(%rcx), %\name
.endm
.macro find_lane
  push %rcx
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset rcx, 0
  mov CPU(LIVE), %rcx
  jrcxz 1f
  jmp 2f
1:
  jmp hipsim_no_lane
2:
.endm
.macro function name
  .globl \name
  .type \name, @function
\name:
  .cfi_startproc
.endm
.macro end name
  .cfi_endproc
  .size \name, . - \name
.endm

.text

// Host code comes here too, and must keep its flags. So does a wave that is stepped while the
// debugger shows a parked lane.
function hipsim_no_lane
  .cfi_adjust_cfa_offset 8
  .cfi_rel_offset rcx, 0
  mov CPU(VIEWING), %rcx
  jrcxz 1f
  pop %rcx
  jmp hipsim_unview
1:
  pop %rcx
  .cfi_adjust_cfa_offset -8
  .cfi_restore rcx
  ret
end hipsim_no_lane

// The gate of a function that uses vector registers.
function hipsim_park_sse
  find_lane
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups %xmm\n, LANE_SSE + 16 * \n(%rcx)
  .endr
  movq $1, LANE(SSE_SAVED)
  jmp .Lsave
end hipsim_park_sse

function hipsim_park
  find_lane
  movq $0, LANE(SSE_SAVED)
.Lsave:
  // Nothing is popped, so that the debugger finds the caller for as long as the lane is live.
  mov %rax, LANE(RAX)
  mov (%rsp), %rax
  mov %rax, LANE(RCX)
  mov 8(%rsp), %rax
  mov %rax, LANE(PC)
  lea 16(%rsp), %rax
  mov %rax, LANE(SP)
  mov %rbp, LANE(BP)
  other_registers save
  seto %al
  lahf
  mov %rax, LANE(FLAGS)
  movq $0, CPU(LIVE)
  .cfi_undefined rip

  mov CPU(WAITING_TURN), %rdx
  bsf %rdx, %rcx
  jz .Lnew_round
  btr %rcx, %rdx
  mov %rdx, CPU(WAITING_TURN)
  imul $LANE_BYTES, %rcx
  add CPU(LANES), %rcx
  mov LANE(PC), %rax
  add $PAST_GATE, %rax

.Lresume:
  mov %rax, CPU(JUMP_TO)
  mov LANE(ITEM), %rax
  mov %rax, %fs:threadIdx@tpoff
  mov 8 + LANE(ITEM), %eax
  mov %eax, %fs:threadIdx@tpoff + 8
  cmpq $0, LANE(SSE_SAVED)
  je 3f
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    movups LANE_SSE + 16 * \n(%rcx), %xmm\n
  .endr
3:
  other_registers load
  mov LANE(FLAGS), %rax
  add $127, %al
  sahf
  mov LANE(RAX), %rax
  mov LANE(BP), %rbp
  mov LANE(SP), %rsp
  mov %rcx, CPU(LIVE)
  mov LANE(RCX), %rcx
  jmp *CPU(JUMP_TO)

.Lnew_round:
  mov CPU(SCHEDULER_SP), %rsp
  call hipsim_next_round
  mov %rax, %rcx
  jrcxz .Lwave_finished
  mov LANE(PC), %rax
  jmp .Lresume

.Lwave_finished:
  .irp name, rax, r15, r14, r13, r12, rbx, rbp
    pop %\name
  .endr
  ret
end hipsim_park

// Runs the lanes of this thread's wave until all have finished.
function hipsim_run_lanes
  .cfi_undefined rip
  .irp name, rbp, rbx, r12, r13, r14, r15, rax
    push %\name
  .endr
  mov %rsp, CPU(SCHEDULER_SP)
  jmp .Lnew_round
end hipsim_run_lanes

// Where every lane starts, as though parked at a gate.
function hipsim_lane_entry
  .cfi_undefined rip
  .fill PAST_GATE, 1, 0x90
  call hipsim_run_lane
  call hipsim_park
  ud2
end hipsim_lane_entry

// Gives the thread its own state back, however it was resumed.
function hipsim_unview
  pushq CPU(OWN_ITEM)
  popq %fs:threadIdx@tpoff
  pushq CPU(OWN_ITEM) + 4
  popq %fs:threadIdx@tpoff + 4
  pushq CPU(OWN_LIVE)
  popq CPU(LIVE)
  mov CPU(OWN_BP), %rbp
  mov CPU(OWN_SP), %rsp
  movq $0, CPU(VIEWING)
// A thread that stops here still counts as viewing.
.globl hipsim_unview_last_jump
hipsim_unview_last_jump:
  jmp *CPU(RESUME_PC)
end hipsim_unview

// This file is linked last in the runtime, and the runtime before the program. So all from here
// to shared_end.s is __shared__ memory.
.section .tdata, "awT", @progbits
.balign 4096
.globl hipsim_shared_begin
hipsim_shared_begin:
  .zero 1

.section .tbss, "awT", @nobits
.balign 256
.globl hipsim_dynamic_shared
.type hipsim_dynamic_shared, @object
.size hipsim_dynamic_shared, 65536
hipsim_dynamic_shared:
  .zero 65536

.section .note.GNU-stack, "", @progbits
