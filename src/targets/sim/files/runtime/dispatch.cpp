// Runs a grid: a thread for each resident wave, and one work-group after another on them.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime.h"

using namespace hipsim;

extern __thread uint3 threadIdx, blockIdx, blockDim, gridDim;
extern "C" {
extern __thread char hipsim_shared_begin[], hipsim_shared_end[];
void hipsim_lane_entry();
}

namespace {

constexpr uint64_t STACK_STRIDE = PAGE_BYTES + LANE_STACK_BYTES, SIGNAL_STACK_BYTES = 64 * 1024;
constexpr uint32_t NO_GROUP = ~0u;

struct Slot {
  Dispatch *dispatch;
  Group *group;
  Wave *wave;
  pthread_t thread;
};

uint3 unfold(uint64_t flat, dim3 size)
{
  return {unsigned(flat % size.x), unsigned(flat / size.x % size.y), unsigned(flat / size.x / size.y)};
}

size_t shared_bytes() { return hipsim_shared_end - hipsim_shared_begin; }

void map_shared_memory(int flags, int file)
{
  if (mmap(hipsim_shared_begin, shared_bytes(), PROT_READ | PROT_WRITE, MAP_FIXED | flags, file,
           0) == MAP_FAILED)
    fail("map shared memory");
}

// The handler resets itself, so the fault comes again and ends the program.
void explain_fault(int, siginfo_t *fault, void *)
{
  const Wave *wave = hipsim_cpu.wave;
  uint64_t offset = wave ? (char *)fault->si_addr - wave->stacks : ~0ull;
  if (offset < MAX_LANES * STACK_STRIDE && offset % STACK_STRIDE < PAGE_BYTES)
    dprintf(STDERR_FILENO, "sim: stack overflow in lane %lu of wave (%lu,%lu,%lu)/%lu: a lane has %lu KiB\n",
            offset / STACK_STRIDE, wave->group[0], wave->group[1], wave->group[2], wave->index,
            LANE_STACK_BYTES / 1024);
  if (fault->si_code <= 0)
    raise(SIGSEGV);
}

void explain_faults_unless_handled()
{
  struct sigaction action;
  sigaction(SIGSEGV, nullptr, &action);
  if (action.sa_handler != SIG_DFL)
    return;
  action.sa_sigaction = explain_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND;
  sigaction(SIGSEGV, &action, nullptr);
}

// A guard page lies under each lane's stack.
void allocate_lanes(Wave &wave)
{
  wave.lanes = (Lane *)calloc(MAX_LANES, sizeof(Lane));
  wave.stacks = (char *)mmap(nullptr, MAX_LANES * STACK_STRIDE + SIGNAL_STACK_BYTES,
                             PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (!wave.lanes || wave.stacks == MAP_FAILED)
    fail("allocate lane stacks");
  for (unsigned i = 0; i < hipsim_state.wave_size; i++) {
    if (mprotect(wave.stacks + i * STACK_STRIDE, PAGE_BYTES, PROT_NONE))
      fail("guard a lane's stack");
    // Staggered, or all the lanes' frames would fight for one set of the cache.
    wave.lanes[i].stack_top = uint64_t(wave.stacks) + (i + 1) * STACK_STRIDE - i % 16 * 192;
  }
}

void lay_out_lanes(Wave &wave, const Kernel &kernel, uint32_t flat_group)
{
  blockIdx = unfold(flat_group, kernel.grid);
  wave.group[0] = blockIdx.x, wave.group[1] = blockIdx.y, wave.group[2] = blockIdx.z;
  wave.selected_lane = 0;
  for (unsigned i = 0; i < hipsim_state.wave_size; i++) {
    Lane &lane = wave.lanes[i];
    uint3 item = unfold(wave.index * hipsim_state.wave_size + i, kernel.block);
    memcpy(lane.item, &item, sizeof item);
    lane.pc = uint64_t(hipsim_lane_entry);
    lane.sp = lane.bp = lane.stack_top;
    lane.status = i < wave.lane_count ? READY : FINISHED;
  }
}

void take_next_group(Dispatch &dispatch, Group &group)
{
  uint64_t next = __atomic_fetch_add(&dispatch.groups_started, 1, __ATOMIC_SEQ_CST);
  group.flat_index = next < dispatch.group_count ? next : NO_GROUP;
  group.live_and_arrived = dispatch.waves_per_group * Group::ONE_LIVE;
  for (Place &place : group.places)
    place.position = 0;
  __atomic_add_fetch(&group.generation, 1, __ATOMIC_SEQ_CST);
  wake_all(&group.generation);
}

void *run_slot(void *argument)
{
  const Slot &slot = *(Slot *)argument;
  Dispatch *dispatch = slot.dispatch;
  Group *group = slot.group;
  Wave *wave = slot.wave;
  const Kernel &kernel = *dispatch->kernel;
  wave->lwp = gettid();
  wave->cpu = &hipsim_cpu;
  wave->thread_idx = &threadIdx;
  if (!wave->lanes)
    allocate_lanes(*wave);
  hipsim_cpu.wave = wave;
  hipsim_cpu.lanes = wave->lanes;
  blockDim = {kernel.block.x, kernel.block.y, kernel.block.z};
  gridDim = {kernel.grid.x, kernel.grid.y, kernel.grid.z};
  pthread_setname_np(pthread_self(), kernel.name);
  stack_t signal_stack = {wave->stacks + MAX_LANES * STACK_STRIDE, 0, SIGNAL_STACK_BYTES};
  sigaltstack(&signal_stack, nullptr);
  map_shared_memory(MAP_SHARED, group->shared_memory);

  while (group->flat_index != NO_GROUP) {
    uint32_t generation = group->generation;
    lay_out_lanes(*wave, kernel, group->flat_index);
    run_wave(*dispatch, *group);
    // Read first: once this wave has left, another may take the last group for it.
    bool more = __atomic_load_n(&dispatch->groups_started, __ATOMIC_SEQ_CST) < dispatch->group_count;
    if (leave_group(*group))
      take_next_group(*dispatch, *group);
    if (!more)
      break;
    wait_for_change(&group->generation, generation);
  }
  // The C library hands this thread's storage to a later thread.
  map_shared_memory(MAP_PRIVATE | MAP_ANONYMOUS, -1);
  return nullptr;
}

void describe(Queue &queue, const Kernel &kernel)
{
  static uint64_t dispatches_started;
  queue.groups[0] = kernel.grid.x, queue.group_size[0] = kernel.block.x;
  queue.groups[1] = kernel.grid.y, queue.group_size[1] = kernel.block.y;
  queue.groups[2] = kernel.grid.z, queue.group_size[2] = kernel.block.z;
  queue.shared_bytes = shared_bytes();
  queue.private_bytes = LANE_STACK_BYTES;
  queue.arguments = kernel.closure;
  queue.first_gate = 0;
  queue.dispatch = __atomic_add_fetch(&dispatches_started, 1, __ATOMIC_SEQ_CST);
}

} // namespace

unsigned hipsim::groups_per_unit(unsigned items)
{
  initialize();
  unsigned groups = WAVES_PER_UNIT / ((items + hipsim_state.wave_size - 1) / hipsim_state.wave_size);
  return groups ? groups : 1;
}

hipError_t hipsim::check_shape(const Shape &shape)
{
  uint64_t items = uint64_t(shape.block.x) * shape.block.y * shape.block.z;
  uint64_t plane = uint64_t(shape.grid.x) * shape.grid.y, groups = plane * shape.grid.z;
  bool fits = items && items <= MAX_GROUP_SIZE && groups && plane < ~0u && groups < ~0u &&
              shape.shared_bytes <= SHARED_BYTES;
  if (!fits)
    return hipErrorInvalidConfiguration;
  if (shape.kind == Grid::cooperative && groups > COMPUTE_UNITS * groups_per_unit(items))
    return hipErrorCooperativeLaunchTooLarge;
  return hipSuccess;
}

void hipsim::run_kernel(Queue &queue, const Kernel &kernel)
{
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, explain_faults_unless_handled);

  unsigned items = kernel.block.x * kernel.block.y * kernel.block.z, size = hipsim_state.wave_size;
  Dispatch dispatch = {};
  dispatch.kernel = &kernel;
  dispatch.queue = &queue;
  dispatch.waves_per_group = (items + size - 1) / size;
  dispatch.group_count = uint64_t(kernel.grid.x) * kernel.grid.y * kernel.grid.z;
  uint64_t resident = COMPUTE_UNITS * groups_per_unit(items);
  resident = resident < dispatch.group_count ? resident : dispatch.group_count;
  unsigned wave_count = dispatch.waves_to_gather = resident * dispatch.waves_per_group;

  Group groups[MAX_RESIDENT_WAVES] = {};
  for (unsigned i = 0; i < resident; i++) {
    groups[i].shared_memory = memfd_create("shared memory", MFD_CLOEXEC);
    if (groups[i].shared_memory < 0 || ftruncate(groups[i].shared_memory, shared_bytes()))
      fail("create shared memory");
    take_next_group(dispatch, groups[i]);
  }

  describe(queue, kernel);
  queue.wave_count = wave_count;
  Slot slots[MAX_RESIDENT_WAVES];
  for (unsigned i = 0; i < wave_count; i++) {
    Wave &wave = queue.waves[i];
    wave.index = i % dispatch.waves_per_group;
    unsigned remaining = items - wave.index * size;
    wave.lane_count = remaining < size ? remaining : size;
    slots[i] = {&dispatch, &groups[i / dispatch.waves_per_group], &wave, {}};
    slots[i].thread = start_thread(run_slot, &slots[i]);
  }
  for (unsigned i = 0; i < wave_count; i++)
    pthread_join(slots[i].thread, nullptr);
  queue.dispatch = queue.wave_count = 0;
  for (unsigned i = 0; i < resident; i++)
    close(groups[i].shared_memory);
}
