// What the debugger reads and writes. Every field is a 64-bit word or an array of them, so that
// the gdb script can decode a record from one read. switch.S repeats some offsets; wave.cpp
// checks them.
#pragma once

#include <stdint.h>

namespace hipsim {

constexpr unsigned MAX_DEVICES = 64, MAX_LANES = 64, MAX_RESIDENT_WAVES = 64;
constexpr unsigned MAX_GROUP_SIZE = 1024, SHARED_BYTES = 65536;
constexpr uint64_t LANE_STACK_BYTES = 256 * 1024, PAGE_BYTES = 4096;

enum LaneStatus : uint64_t { READY, AT_BARRIER, FINISHED };

// A work-item, and its registers while it is parked at a gate.
struct Lane {
  uint64_t pc, sp, bp, flags, sse_saved;
  uint64_t item[2]; // The bytes of its threadIdx.
  uint64_t registers[14];
  uint64_t status, stack_top, offered;
  uint64_t sse[32];
};

// The lanes that run one source line together, and where the first of them stood.
struct Round {
  uint64_t pc, sp, bp, stack_top, lanes;
};

// The part of a wave that lives in its thread's local storage.
struct Cpu {
  Lane *live; // The lane whose registers the thread holds.
  struct Wave *wave;
  Lane *lanes;
  uint64_t waiting_turn; // The lanes of this round that have not started its line.
  uint64_t jump_to, scheduler_sp;
  // While the debugger shows a parked lane, the thread's own state waits here.
  uint64_t viewing, resume_pc, own_pc, own_sp, own_bp, own_item[2];
  Lane *own_live;
};

// A thread that runs one wave after another.
struct Wave {
  uint64_t lwp;
  uint64_t number; // 0 between waves.
  uint64_t index, lane_count, group[3];
  uint64_t selected_lane;
  // Rounds alternate between two places, so that a stop never finds half of one.
  uint64_t round_count;
  Round even_round, odd_round;
  Cpu *cpu;
  Lane *lanes;
  void *thread_idx;
  char *stacks;
};

// A stream, and the dispatch that it is running. It is never freed, so the debugger may read it
// while the program runs.
struct Queue {
  Queue *next;
  uint64_t number, agent, in_use, completed, submitted;
  void *ring;
  uint64_t ring_bytes;
  uint64_t dispatch; // 0 when there is none.
  uint64_t groups[3], group_size[3], shared_bytes, private_bytes, first_gate;
  void *arguments;
  Wave *waves;
  uint64_t wave_count;
};

struct State {
  Queue *queues;
  uint64_t wave_size, device_count, device_ids[MAX_DEVICES], cores, resident_waves;
  void *unview_last_jump;
};

} // namespace hipsim

// The runtime's own thread-local data must lie before hipsim_shared_begin, which is in .tdata.
#define HIPSIM_PRIVATE_TLS __attribute__((section(".tdata"))) __thread

extern hipsim::State hipsim_state;
extern __thread hipsim::Cpu hipsim_cpu;
