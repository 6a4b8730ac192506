// What the parts of the runtime share. It uses the C library alone: without libstdc++ to read,
// the debugger starts a program sooner.
#pragma once

#include <hip/hip_runtime_api.h>
#include <hipsim/launch.h>
#include <pthread.h>

#include "state.h"

namespace hipsim {

// A unit holds at least one work-group, however large.
constexpr unsigned COMPUTE_UNITS = 2, WAVES_PER_UNIT = 16;

struct Guard {
  pthread_mutex_t &mutex;
  explicit Guard(pthread_mutex_t &mutex) : mutex(mutex) { pthread_mutex_lock(&mutex); }
  ~Guard() { pthread_mutex_unlock(&mutex); }
};

// Where a box of bytes starts, and the distances between its rows and between its slices.
struct Box {
  char *start;
  size_t pitch, slice;
};

struct Transfer {
  Box to, from;
  hipExtent extent;
  hipMemcpyKind kind;
  uint32_t value;
  unsigned value_bytes; // 0 for a copy.
};

struct Kernel {
  char name[16];
  dim3 grid, block;
  size_t shared_bytes;
  void (*run)(void *);
  void *closure;
  Grid kind;
};

constexpr unsigned MAX_WAVES_PER_GROUP = MAX_GROUP_SIZE / 32;

// How far a wave has come, for the others of its work-group to see.
struct Place {
  uint64_t position;
  uint32_t moves;
  int lwp;
};

// Room for one resident work-group. It takes no lock, so a wave that the debugger holds
// blocks no other wave that a GPU would let run.
struct Group {
  static constexpr uint32_t ONE_LIVE = 1 << 16;
  uint32_t live_and_arrived; // Waves.
  uint32_t barriers_passed, votes[2];
  uint32_t generation, flat_index;
  int shared_memory;
  Place places[MAX_WAVES_PER_GROUP];
};

struct Dispatch {
  const Kernel *kernel;
  Queue *queue;
  unsigned waves_per_group;
  uint64_t group_count, groups_started;
  uint32_t waves_to_gather;
  uint32_t groups_arrived, grid_barriers_passed;
};

// Runs the lanes of this thread's wave, which the caller has laid out, to their end.
void run_wave(Dispatch &dispatch, Group &group);
// Called by a wave that has finished. True for the last of its group.
bool leave_group(Group &group);
// How many work-groups of this many work-items a compute unit holds at once.
unsigned groups_per_unit(unsigned items);
hipError_t check_shape(const Shape &shape);
// Returns when the whole grid has run.
void run_kernel(Queue &queue, const Kernel &kernel);

// See pace.cpp.
void start_pacing(Group &group, unsigned index, unsigned group_size);
void keep_pace();
void pace_at_barrier();
void stop_pacing();
void nap(const Lane &lane);

// Sleeps until *WORD is no longer OLD.
void wait_for_change(uint32_t *word, uint32_t old);
bool changes_within(uint32_t *word, uint32_t old, long nanoseconds);
void wake_all(uint32_t *word);
// Starts a thread that leaves asynchronous signals to the program's own threads.
unsigned long start_thread(void *(*body)(void *), void *argument);
// For a thread that is about to end. One that the debugger holds must not keep the program alive.
void join_unless_held(pthread_t thread);
// Starts a thread that only waits for the program to end.
void start_idle_thread();
[[noreturn]] void fail(const char *action);

void initialize();
int current_device();
bool device_exists(int device);
// Remembers ERROR for hipGetLastError.
hipError_t report(hipError_t error);

void carry_out(const Transfer &transfer);
hipError_t submit_transfer(hipStream_t stream, const Transfer &transfer);
void synchronize(int device);
void destroy_streams(int device);

// Whether HIP has neither allocated nor registered it.
bool is_pageable(const void *pointer);
bool overruns_allocation(const void *pointer, size_t size);
void free_device_memory(int device);

} // namespace hipsim
