// Streams and events. Each stream has a thread that carries out its operations in order.
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "runtime.h"

using namespace hipsim;

// A point in a stream: it is reached when COUNT of the stream's operations are done.
struct Point {
  hipStream_t stream;
  uint64_t count;
};

struct ihipEvent_t {
  Point point;
  bool timed;
  timespec time;
};

struct Operation {
  enum Kind { LAUNCH, TRANSFER, CALL, WAIT } kind;
  Kernel kernel;
  Transfer transfer;
  hipHostFn_t function;
  void *data;
  Point point;
};

struct ihipStream_t : Queue {
  static constexpr unsigned CAPACITY = 1024;
  bool is_default, waits_for_default, is_closing;
  pthread_t thread;
  Operation operations[CAPACITY];
  Wave resident[MAX_RESIDENT_WAVES];
};

namespace {

pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

pid_t owner; // Of the threads: a forked child has none.

struct Lock : Guard {
  Lock() : Guard(::mutex) {}
};

// What hipStreamPerThread names, on each device.
HIPSIM_PRIVATE_TLS hipStream_t own_streams[MAX_DEVICES];

hipStream_t first_stream() { return static_cast<hipStream_t>(hipsim_state.queues); }
hipStream_t after(hipStream_t stream) { return static_cast<hipStream_t>(stream->next); }
Point end_of(hipStream_t stream) { return {stream, stream->submitted}; }
bool reached(Point point) { return !point.stream || point.stream->completed >= point.count; }

void await(Point point)
{
  while (!reached(point))
    pthread_cond_wait(&changed, &mutex);
}

void perform(hipStream_t stream, const Operation &operation)
{
  if (operation.kind == Operation::LAUNCH) {
    run_kernel(*stream, operation.kernel);
    free(operation.kernel.closure);
  } else if (operation.kind == Operation::TRANSFER) {
    carry_out(operation.transfer);
  } else if (operation.kind == Operation::CALL) {
    operation.function(operation.data);
  }
}

void *serve(void *argument)
{
  auto stream = (hipStream_t)argument;
  for (Lock lock;;) {
    while (stream->completed == stream->submitted) {
      if (stream->is_closing)
        return nullptr;
      pthread_cond_wait(&changed, &mutex);
    }
    const Operation &operation = stream->operations[stream->completed % stream->CAPACITY];
    await(operation.point);
    pthread_mutex_unlock(&mutex);
    perform(stream, operation);
    pthread_mutex_lock(&mutex);
    stream->completed++;
    pthread_cond_broadcast(&changed);
  }
}

// gdb 13 fails with "Couldn't get registers" if a process exits while gdb is still resuming its
// other threads. Waiting for them here means that it has.
__attribute__((destructor)) void end_idle_threads()
{
  if (owner != getpid() || hipsim_cpu.wave)
    return;
  for (hipStream_t stream = first_stream(); stream; stream = after(stream)) {
    {
      Lock lock;
      stream->is_closing = stream->thread && reached(end_of(stream));
      pthread_cond_broadcast(&changed);
    }
    if (stream->is_closing)
      join_unless_held(stream->thread);
  }
}

hipStream_t create(bool is_default, bool waits_for_default)
{
  uint64_t agent = current_device() + 1, number = 1;
  Queue **link = &hipsim_state.queues;
  for (; *link && ((*link)->in_use || (*link)->agent != agent); link = &(*link)->next)
    number++;
  auto stream = static_cast<hipStream_t>(*link);
  if (!stream) {
    stream = (hipStream_t)calloc(1, sizeof *stream);
    if (!stream)
      fail("allocate a stream");
    stream->number = number;
    stream->agent = agent;
    stream->ring = stream->operations;
    stream->ring_bytes = sizeof stream->operations;
    stream->waves = stream->resident;
    __atomic_store_n(link, stream, __ATOMIC_RELEASE);
  }
  stream->in_use = true;
  stream->is_default = is_default;
  stream->waits_for_default = waits_for_default;
  return stream;
}

// Null means the current device's default stream. A stream that does not exist gives null.
hipStream_t resolve(hipStream_t handle)
{
  if (handle == hipStreamLegacy)
    return resolve(nullptr);
  if (handle == hipStreamPerThread) {
    hipStream_t &own = own_streams[current_device()];
    return own && own->in_use ? own : own = create(false, true);
  }
  uint64_t agent = current_device() + 1;
  for (hipStream_t stream = first_stream(); stream; stream = after(stream))
    if (stream->in_use && (handle ? stream == handle : stream->is_default && stream->agent == agent))
      return stream;
  return handle ? nullptr : create(true, false);
}

// The default stream and the blocking streams of a device wait for each other.
bool is_ordered_after(hipStream_t stream, hipStream_t other)
{
  return stream->agent == other->agent && ((stream->is_default && other->waits_for_default) ||
                                           (stream->waits_for_default && other->is_default));
}

void push(hipStream_t stream, const Operation &operation)
{
  while (stream->submitted - stream->completed == stream->CAPACITY)
    pthread_cond_wait(&changed, &mutex);
  stream->operations[stream->submitted++ % stream->CAPACITY] = operation;
  if (!stream->thread) {
    stream->thread = start_thread(serve, stream);
    owner = getpid();
  }
  pthread_cond_broadcast(&changed);
}

Operation waiting_for(Point point)
{
  Operation operation = {};
  operation.kind = Operation::WAIT;
  operation.point = point;
  return operation;
}

Operation calling(hipHostFn_t function, void *data)
{
  Operation operation = {};
  operation.kind = Operation::CALL;
  operation.function = function;
  operation.data = data;
  return operation;
}

hipError_t submit(hipStream_t handle, const Operation &operation, Point *done = nullptr)
{
  Lock lock;
  hipStream_t stream = resolve(handle);
  if (!stream)
    return report(hipErrorInvalidHandle);
  for (hipStream_t other = first_stream(); other; other = after(other))
    if (is_ordered_after(stream, other) && !reached(end_of(other)))
      push(stream, waiting_for(end_of(other)));
  push(stream, operation);
  if (done)
    *done = end_of(stream);
  return hipSuccess;
}

hipError_t query(Point point) { return reached(point) ? hipSuccess : hipErrorNotReady; }

} // namespace

hipError_t hipsim::enqueue(const char *name, const Shape &shape, void (*run)(void *),
                           const void *closure, size_t size)
{
  if (hipError_t error = check_shape(shape))
    return report(error);
  Operation launch = {};
  launch.kind = Operation::LAUNCH;
  launch.kernel = {{}, shape.grid, shape.block, shape.shared_bytes, run, nullptr, shape.kind};
  memcpy(launch.kernel.name, name, strnlen(name, sizeof launch.kernel.name - 1));
  if (posix_memalign(&launch.kernel.closure, 64, size))
    fail("copy a kernel's arguments");
  memcpy(launch.kernel.closure, closure, size);
  hipError_t error = submit(shape.stream, launch);
  if (error)
    free(launch.kernel.closure);
  return error;
}

hipError_t hipsim::submit_transfer(hipStream_t stream, const Transfer &transfer)
{
  Operation operation = {};
  operation.kind = Operation::TRANSFER;
  operation.transfer = transfer;
  return submit(stream, operation);
}

void hipsim::synchronize(int device)
{
  Lock lock;
  for (hipStream_t stream = first_stream(); stream; stream = after(stream))
    if (stream->agent == device + 1u)
      await(end_of(stream));
}

void hipsim::destroy_streams(int device)
{
  Lock lock;
  for (hipStream_t stream = first_stream(); stream; stream = after(stream))
    if (stream->agent == device + 1u)
      stream->in_use = false;
  own_streams[device] = nullptr;
}

hipError_t hipDeviceSynchronize()
{
  synchronize(current_device());
  return hipSuccess;
}

hipError_t hipLaunchHostFunc(hipStream_t stream, hipHostFn_t function, void *data)
{
  return function ? submit(stream, calling(function, data)) : report(hipErrorInvalidValue);
}

hipError_t hipStreamAddCallback(hipStream_t stream, hipStreamCallback_t callback, void *data,
                                unsigned flags)
{
  if (!callback || flags)
    return report(hipErrorInvalidValue);
  struct Call {
    hipStreamCallback_t callback;
    hipStream_t stream;
    void *data;
  };
  auto call = (Call *)malloc(sizeof(Call));
  if (!call)
    return report(hipErrorOutOfMemory);
  *call = {callback, stream, data};
  auto make_call = [](void *saved) {
    Call call = *(Call *)saved;
    free(saved);
    call.callback(call.stream, hipSuccess, call.data);
  };
  hipError_t error = hipLaunchHostFunc(stream, make_call, call);
  if (error)
    free(call);
  return error;
}

// There is one priority, and HIP brings any other into the range.
hipError_t hipDeviceGetStreamPriorityRange(int *least, int *greatest)
{
  if (least)
    *least = 0;
  if (greatest)
    *greatest = 0;
  return hipSuccess;
}

hipError_t hipStreamCreateWithPriority(hipStream_t *stream, unsigned flags, int)
{
  return hipStreamCreateWithFlags(stream, flags);
}

hipError_t hipStreamCreate(hipStream_t *stream) { return hipStreamCreateWithFlags(stream, 0); }

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags)
{
  if (!stream || flags > hipStreamNonBlocking)
    return report(hipErrorInvalidValue);
  Lock lock;
  *stream = create(false, flags != hipStreamNonBlocking);
  return hipSuccess;
}

hipError_t hipStreamDestroy(hipStream_t handle)
{
  Lock lock;
  if (!handle || resolve(handle) != handle)
    return report(hipErrorInvalidHandle);
  await(end_of(handle));
  handle->in_use = false;
  return hipSuccess;
}

hipError_t hipStreamQuery(hipStream_t handle)
{
  Lock lock;
  hipStream_t stream = resolve(handle);
  return stream ? query(end_of(stream)) : report(hipErrorInvalidHandle);
}

hipError_t hipStreamSynchronize(hipStream_t handle)
{
  Lock lock;
  hipStream_t stream = resolve(handle);
  if (!stream)
    return report(hipErrorInvalidHandle);
  for (hipStream_t other = first_stream(); other; other = after(other))
    if (other == stream || (stream->is_default && is_ordered_after(stream, other)))
      await(end_of(other));
  return hipSuccess;
}

hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned)
{
  return event ? submit(stream, waiting_for(event->point)) : report(hipErrorInvalidHandle);
}

hipError_t hipEventCreate(hipEvent_t *event) { return hipEventCreateWithFlags(event, 0); }

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags)
{
  if (!event)
    return report(hipErrorInvalidValue);
  *event = (hipEvent_t)calloc(1, sizeof **event);
  if (!*event)
    return report(hipErrorOutOfMemory);
  (*event)->timed = !(flags & hipEventDisableTiming);
  return hipSuccess;
}

// An event is never freed: a stream may still hold an older recording of it.
hipError_t hipEventDestroy(hipEvent_t event)
{
  return event ? hipSuccess : report(hipErrorInvalidHandle);
}

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream)
{
  if (!event)
    return report(hipErrorInvalidHandle);
  auto stamp = [](void *time) { clock_gettime(CLOCK_MONOTONIC, (timespec *)time); };
  return submit(stream, calling(stamp, &event->time), &event->point);
}

hipError_t hipEventQuery(hipEvent_t event)
{
  Lock lock;
  return event ? query(event->point) : report(hipErrorInvalidHandle);
}

hipError_t hipEventSynchronize(hipEvent_t event)
{
  if (!event)
    return report(hipErrorInvalidHandle);
  Lock lock;
  await(event->point);
  return hipSuccess;
}

hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop)
{
  Lock lock;
  auto is_usable = [](hipEvent_t event) { return event && event->timed && event->point.stream; };
  if (!milliseconds || !is_usable(start) || !is_usable(stop))
    return report(hipErrorInvalidHandle);
  if (!reached(start->point) || !reached(stop->point))
    return hipErrorNotReady;
  *milliseconds = (stop->time.tv_sec - start->time.tv_sec) * 1e3 +
                  (stop->time.tv_nsec - start->time.tv_nsec) / 1e6;
  return hipSuccess;
}
