// How fast a wave runs: it keeps in step with its work-group, and rests while it only waits.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "runtime.h"

using namespace hipsim;

namespace {

// Meeting at every round for good would make a long kernel many times slower.
constexpr uint64_t ROUNDS_IN_STEP = 64, ROUNDS_BETWEEN_MEETINGS = 256;
constexpr uint64_t ONE_BARRIER = 1ull << 40, OUT_OF_STEP = ~0ull;

// gdb resumes threads one by one, so a wave that looks held may be about to run. One that runs
// and never arrives is in code without gates.
constexpr long LOOK_NANOSECONDS = 2000000;
constexpr unsigned LOOKS_AT_HELD_WAVE = 10, LOOKS_AT_RUNNING_WAVE = 1000;

constexpr long NAP_NANOSECONDS = 4000, LONGEST_REST_NANOSECONDS = 4000000;

struct Pacing {
  Group *group;
  Place *own;
  unsigned group_size;
  uint64_t thread_rounds; // Of all the waves that this thread has run.
  uint64_t position;      // Barriers passed, and rounds since the last one.
  bool has_napped;        // Since the last barrier.
  // For each wave that was given up on, one more than its position then.
  uint64_t left_behind[MAX_WAVES_PER_GROUP];
  uint64_t state_at_last_nap;
  long rest, rest_owed;
};
HIPSIM_PRIVATE_TLS Pacing pacing;

void announce(uint64_t position)
{
  __atomic_store_n(&pacing.own->position, position, __ATOMIC_SEQ_CST);
  __atomic_add_fetch(&pacing.own->moves, 1, __ATOMIC_SEQ_CST);
  if (pacing.group_size > 1)
    wake_all(&pacing.own->moves);
}

bool is_held_by_debugger(int lwp)
{
  char path[48], status[64] = {};
  snprintf(path, sizeof path, "/proc/self/task/%d/stat", lwp);
  int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0)
    return false;
  bool is_read = read(file, status, sizeof status - 1) > 0;
  close(file);
  return is_read && strstr(status, ") t ");
}

// As on a GPU, a wave that the debugger holds must not hold the others.
void wait_for(Place &other, uint64_t &left_behind)
{
  unsigned looks = 0, looks_while_held = 0;
  for (;;) {
    uint32_t moves = __atomic_load_n(&other.moves, __ATOMIC_SEQ_CST);
    uint64_t position = __atomic_load_n(&other.position, __ATOMIC_SEQ_CST);
    if (position >= pacing.position || position + 1 == left_behind)
      return;
    if (looks == LOOKS_AT_RUNNING_WAVE || looks_while_held == LOOKS_AT_HELD_WAVE) {
      left_behind = position + 1;
      return;
    }
    if (changes_within(&other.moves, moves, LOOK_NANOSECONDS))
      continue;
    looks++;
    looks_while_held = is_held_by_debugger(other.lwp) ? looks_while_held + 1 : 0;
  }
}

// Of a parked lane's registers and innermost frames, and of what its last calls left under them.
uint64_t digest_of(const Lane &lane)
{
  uint64_t digest = 0;
  auto mix = [&](uint64_t word) { digest = (digest << 7 | digest >> 57) * 0x100000001b3 + word; };
  for (uint64_t word : lane.registers)
    mix(word);
  uint64_t bottom = lane.stack_top - LANE_STACK_BYTES + PAGE_BYTES;
  uint64_t start = lane.sp - 256 < bottom ? lane.sp : lane.sp - 256;
  for (uint64_t at = start; at < lane.stack_top && at < start + PAGE_BYTES; at += sizeof at)
    mix(*(uint64_t *)at);
  return digest;
}

} // namespace

void hipsim::start_pacing(Group &group, unsigned index, unsigned group_size)
{
  uint64_t thread_rounds = pacing.thread_rounds;
  pacing = {};
  pacing.thread_rounds = thread_rounds;
  pacing.group = &group;
  pacing.group_size = group_size;
  pacing.own = &group.places[index];
  pacing.own->lwp = hipsim_cpu.wave->lwp;
}

void hipsim::keep_pace()
{
  pacing.position++;
  bool is_early = pacing.thread_rounds++ < ROUNDS_IN_STEP;
  if (pacing.has_napped)
    return;
  if (!is_early && pacing.position % ROUNDS_BETWEEN_MEETINGS) {
    // Another wave may have run fewer rounds, and be waiting. It will look again by itself.
    __atomic_store_n(&pacing.own->position, pacing.position, __ATOMIC_RELAXED);
    return;
  }
  announce(pacing.position);
  for (unsigned i = 0; i < pacing.group_size; i++)
    wait_for(pacing.group->places[i], pacing.left_behind[i]);
}

void hipsim::pace_at_barrier()
{
  pacing.position = (pacing.position / ONE_BARRIER + 1) * ONE_BARRIER;
  pacing.has_napped = false;
  announce(pacing.position);
}

void hipsim::stop_pacing() { announce(OUT_OF_STEP); }

// A nap is a few microseconds, which are saved up and slept together. But a lane that comes back
// with nothing changed is waiting for another, and rests ever longer so that it costs no core.
void hipsim::nap(const Lane &lane)
{
  if (!pacing.has_napped)
    stop_pacing();
  pacing.has_napped = true;

  uint64_t state = digest_of(lane);
  bool is_waiting = state == pacing.state_at_last_nap;
  pacing.state_at_last_nap = state;
  if (!is_waiting)
    pacing.rest = NAP_NANOSECONDS;
  else if (pacing.rest < LONGEST_REST_NANOSECONDS)
    pacing.rest += 5 * NAP_NANOSECONDS;
  pacing.rest_owed += pacing.rest;
  if (!is_waiting && pacing.rest_owed < LONGEST_REST_NANOSECONDS)
    return;
  timespec pause = {0, pacing.rest_owed};
  pacing.rest_owed = 0;
  nanosleep(&pause, nullptr);
}
