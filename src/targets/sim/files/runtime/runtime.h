// What the parts of the runtime share. It uses the C library alone: without libstdc++ to read,
// the debugger starts a program sooner.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hipsim/launch.h>

#include "state.h"

namespace hipsim {

struct Kernel {
  char name[16];
  dim3 grid, block;
  size_t shared_bytes;
  void (*run)(void *);
  void *closure;
};

// A place for one resident work-group. It takes no lock, so a wave that the debugger holds
// blocks no other wave that a GPU would let run.
struct Group {
  static constexpr uint32_t ONE_LIVE = 1 << 16;
  uint32_t live_and_arrived; // Waves.
  uint32_t barriers_passed, votes[2];
  uint32_t generation, flat_index;
  int shared_memory;
};

struct Dispatch {
  const Kernel *kernel;
  Queue *queue;
  unsigned waves_per_group;
  uint64_t group_count, groups_started;
  uint32_t waves_to_gather;
};

// Runs the lanes of this thread's wave, which the caller has laid out, to their end.
void run_wave(Dispatch &dispatch, Group &group);
// Called by a wave that has finished. True for the last of its group.
bool leave_group(Group &group);
// Returns when the whole grid has run.
void run_kernel(Queue &queue, const Kernel &kernel);

// Sleeps until *WORD is no longer OLD.
void wait_for_change(uint32_t *word, uint32_t old);
void wake_all(uint32_t *word);
// Starts a thread that leaves asynchronous signals to the program's own threads.
unsigned long start_thread(void *(*body)(void *), void *argument);
[[noreturn]] void fail(const char *action);

void initialize();
int current_device();
// Remembers ERROR for hipGetLastError.
hipError_t report(hipError_t error);

} // namespace hipsim
