// Runs the lanes of one wave in lock step, a source line at a time.
#include <stdio.h>

#include "offsets.h"
#include "runtime.h"

using namespace hipsim;

static_assert(offsetof(Lane, pc) == LANE_PC && offsetof(Lane, sp) == LANE_SP &&
              offsetof(Lane, bp) == LANE_BP && offsetof(Lane, flags) == LANE_FLAGS &&
              offsetof(Lane, sse_saved) == LANE_SSE_SAVED && offsetof(Lane, item) == LANE_ITEM &&
              offsetof(Lane, registers) == LANE_REGISTERS && offsetof(Lane, sse) == LANE_SSE &&
              sizeof(Lane) == LANE_BYTES);
static_assert(offsetof(Cpu, live) == CPU_LIVE && offsetof(Cpu, lanes) == CPU_LANES &&
              offsetof(Cpu, waiting_turn) == CPU_WAITING_TURN &&
              offsetof(Cpu, jump_to) == CPU_JUMP_TO &&
              offsetof(Cpu, scheduler_sp) == CPU_SCHEDULER_SP &&
              offsetof(Cpu, viewing) == CPU_VIEWING && offsetof(Cpu, resume_pc) == CPU_RESUME_PC &&
              offsetof(Cpu, own_sp) == CPU_OWN_SP && offsetof(Cpu, own_bp) == CPU_OWN_BP &&
              offsetof(Cpu, own_item) == CPU_OWN_ITEM && offsetof(Cpu, own_live) == CPU_OWN_LIVE);

extern "C" void hipsim_run_lanes();

namespace {

struct Progress {
  Dispatch *dispatch;
  Group *group;
  unsigned rounds, votes;
  const Lane *napper; // The last lane that asked for a nap in this round.
};
HIPSIM_PRIVATE_TLS Progress progress;

Round &round_numbered(Wave &wave, uint64_t count)
{
  return count % 2 ? wave.odd_round : wave.even_round;
}

// The lanes in the deepest call, and among them those at the lowest address. So lanes that
// branch apart run in turn, and meet again where the branches join.
uint64_t next_lanes(const Wave &wave, LaneStatus status)
{
  uint64_t chosen = 0, deepest = 0, lowest = 0;
  for (unsigned i = 0; i < wave.lane_count; i++) {
    const Lane &lane = wave.lanes[i];
    if (lane.status != status)
      continue;
    uint64_t depth = lane.stack_top - lane.bp;
    if (!chosen || depth > deepest || (depth == deepest && lane.pc < lowest))
      chosen = 0, deepest = depth, lowest = lane.pc;
    if (depth == deepest && lane.pc == lowest)
      chosen |= 1ull << i;
  }
  return chosen;
}

void publish(Wave &wave, uint64_t lanes)
{
  const Lane &first = wave.lanes[__builtin_ctzll(lanes)];
  round_numbered(wave, wave.round_count + 1) = {first.pc, first.sp, first.bp, first.stack_top, lanes};
  __atomic_store_n(&hipsim_cpu.waiting_turn, lanes, __ATOMIC_RELEASE);
  __atomic_store_n(&wave.round_count, wave.round_count + 1, __ATOMIC_RELEASE);
}

void release_if_all_arrived(Group &group, uint32_t counts)
{
  uint32_t arrived = counts % Group::ONE_LIVE;
  if (!arrived || arrived != counts / Group::ONE_LIVE)
    return;
  group.votes[(group.barriers_passed + 1) % 2] = 0;
  __atomic_sub_fetch(&group.live_and_arrived, arrived, __ATOMIC_SEQ_CST);
  __atomic_add_fetch(&group.barriers_passed, 1, __ATOMIC_SEQ_CST);
  wake_all(&group.barriers_passed);
}

void wait_at_barrier(Group &group)
{
  uint32_t passed = __atomic_load_n(&group.barriers_passed, __ATOMIC_SEQ_CST);
  release_if_all_arrived(group, __atomic_add_fetch(&group.live_and_arrived, 1, __ATOMIC_SEQ_CST));
  wait_for_change(&group.barriers_passed, passed);
  progress.votes = group.votes[passed % 2];
}

// A wave shows itself to the debugger at the kernel's first line. It goes on only when all that
// start with it are there, so that the first stop finds them, as it does on a GPU.
void appear(Wave &wave)
{
  Dispatch &dispatch = *progress.dispatch;
  dispatch.queue->first_gate = round_numbered(wave, wave.round_count).pc;
  static uint64_t waves_started;
  __atomic_store_n(&wave.number, __atomic_add_fetch(&waves_started, 1, __ATOMIC_SEQ_CST),
                   __ATOMIC_SEQ_CST);
  uint32_t *missing = &dispatch.waves_to_gather;
  if (!__atomic_load_n(missing, __ATOMIC_SEQ_CST))
    return wait_at_barrier(*progress.group);
  if (!__atomic_sub_fetch(missing, 1, __ATOMIC_SEQ_CST))
    wake_all(missing);
  while (uint32_t count = __atomic_load_n(missing, __ATOMIC_SEQ_CST))
    wait_for_change(missing, count);
}

} // namespace

// Chooses the lanes that run next. Returns the one that goes first, or null at the wave's end.
extern "C" Lane *hipsim_next_round()
{
  Wave &wave = *hipsim_cpu.wave;
  uint64_t lanes = next_lanes(wave, READY);
  if (!lanes) {
    lanes = next_lanes(wave, AT_BARRIER);
    if (!lanes)
      return nullptr;
    publish(wave, lanes);
    pace_at_barrier();
    wait_at_barrier(*progress.group);
    for (unsigned i = 0; i < wave.lane_count; i++)
      if (wave.lanes[i].status == AT_BARRIER)
        wave.lanes[i].status = READY;
  } else {
    publish(wave, lanes);
  }
  if (progress.rounds < 2 && ++progress.rounds == 2)
    appear(wave);
  if (progress.napper)
    nap(*progress.napper);
  progress.napper = nullptr;
  if (progress.rounds == 2)
    keep_pace();

  // The selected lane goes first, so that it is the one that `step` and `finish` follow.
  uint64_t selected = __atomic_load_n(&wave.selected_lane, __ATOMIC_RELAXED);
  unsigned first = lanes >> selected & 1 ? selected : __builtin_ctzll(lanes);
  hipsim_cpu.waiting_turn = lanes & ~(1ull << first);
  return &wave.lanes[first];
}

extern "C" void hipsim_run_lane()
{
  const Kernel &kernel = *progress.dispatch->kernel;
  kernel.run(kernel.closure);
  hipsim_cpu.live->status = FINISHED;
}

void hipsim::run_wave(Dispatch &dispatch, Group &group)
{
  progress = {};
  progress.dispatch = &dispatch;
  progress.group = &group;
  start_pacing(group, hipsim_cpu.wave->index, dispatch.waves_per_group);
  hipsim_run_lanes();
  stop_pacing();
  __atomic_store_n(&hipsim_cpu.wave->number, 0, __ATOMIC_SEQ_CST);
}

bool hipsim::leave_group(Group &group)
{
  uint32_t counts = __atomic_sub_fetch(&group.live_and_arrived, Group::ONE_LIVE, __ATOMIC_SEQ_CST);
  release_if_all_arrived(group, counts);
  return !counts;
}

extern "C" {

void hipsim_join_barrier(int vote)
{
  Group &group = *progress.group;
  if (vote)
    __atomic_add_fetch(&group.votes[group.barriers_passed % 2], 1, __ATOMIC_SEQ_CST);
  hipsim_cpu.live->status = AT_BARRIER;
}

int hipsim_barrier_votes() { return progress.votes; }

bool hipsim_is_cooperative() { return progress.dispatch->kernel->kind == Grid::cooperative; }

// One lane of each work-group calls it, between two barriers of that group.
void hipsim_wait_for_grid()
{
  Dispatch &dispatch = *progress.dispatch;
  if (!hipsim_is_cooperative()) {
    fputs("sim: a grid can be synchronized only after hipLaunchCooperativeKernel\n", stderr);
    abort();
  }
  uint32_t passed = __atomic_load_n(&dispatch.grid_barriers_passed, __ATOMIC_SEQ_CST);
  if (__atomic_add_fetch(&dispatch.groups_arrived, 1, __ATOMIC_SEQ_CST) < dispatch.group_count)
    return wait_for_change(&dispatch.grid_barriers_passed, passed);
  __atomic_store_n(&dispatch.groups_arrived, 0, __ATOMIC_SEQ_CST);
  __atomic_add_fetch(&dispatch.grid_barriers_passed, 1, __ATOMIC_SEQ_CST);
  wake_all(&dispatch.grid_barriers_passed);
}

void hipsim_nap() { progress.napper = hipsim_cpu.live; }

unsigned __lane_id() { return hipsim_cpu.live - hipsim_cpu.lanes; }

unsigned long long __activemask()
{
  return round_numbered(*hipsim_cpu.wave, hipsim_cpu.wave->round_count).lanes;
}

void hipsim_offer(uint64_t bits) { hipsim_cpu.live->offered = bits; }

// An inactive lane gives 0, as it does on AMD's GPUs.
uint64_t hipsim_offered_by(unsigned lane)
{
  return lane < MAX_LANES && __activemask() >> lane & 1 ? hipsim_cpu.lanes[lane].offered : 0;
}

uint64_t hipsim_lanes_offering_nonzero()
{
  uint64_t lanes = 0;
  for (unsigned lane = 0; lane < MAX_LANES; lane++)
    lanes |= uint64_t(hipsim_offered_by(lane) != 0) << lane;
  return lanes;
}
}
