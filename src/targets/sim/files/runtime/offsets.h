// The offsets in state.h that switch.S uses.
#pragma once

#define LANE_PC 0
#define LANE_SP 8
#define LANE_BP 16
#define LANE_FLAGS 24
#define LANE_SSE_SAVED 32
#define LANE_ITEM 40
#define LANE_REGISTERS 56
#define LANE_SSE 192
#define LANE_BYTES 448

#define CPU_LIVE 0
#define CPU_LANES 16
#define CPU_WAITING_TURN 24
#define CPU_JUMP_TO 32
#define CPU_SCHEDULER_SP 40
#define CPU_VIEWING 48
#define CPU_RESUME_PC 56
#define CPU_OWN_SP 72
#define CPU_OWN_BP 80
#define CPU_OWN_ITEM 88
#define CPU_OWN_LIVE 104
