// Each device's memory is copied to the next device in four ways, while a wave lives on both.
#include "multi-gpu.h"
#include "watched.h"

// Every buffer holds a cube of this many words a side, or a square, or a row.
constexpr int SIDE = 4;
constexpr size_t ROW_BYTES = SIDE * sizeof(int);

// The debugger reads these. The last two point at a row that is not the first.
KEPT int *source, *copied, *copied_later, *row_of_square, *row_of_cube;
KEPT hipError_t state_of_copy;

__global__ void warm_up() {}

__global__ void add_1000(volatile int *word)
{
  *word = *word + 1000;
  LET_THE_WRITE_LAND();
}

static int *row_of(const hipPitchedPtr &cube, int y, int z)
{
  return reinterpret_cast<int *>(static_cast<char *>(cube.ptr) + (z * cube.ysize + y) * cube.pitch);
}

// On the current device. Its words count up from FIRST by STEP.
static hipPitchedPtr make_cube(int first, int step)
{
  hipPitchedPtr cube;
  CHECK(hipMalloc3D(&cube, make_hipExtent(ROW_BYTES, SIDE, SIDE)));
  int words[SIDE * SIDE * SIDE];
  for (int index = 0; index < SIDE * SIDE * SIDE; index++)
    words[index] = first + index * step;
  CHECK(hipMemcpy2D(cube.ptr, cube.pitch, words, ROW_BYTES, ROW_BYTES, SIDE * SIDE,
                    hipMemcpyHostToDevice));
  return cube;
}

static __attribute__((noinline)) void copy_cube(hipPitchedPtr to, int to_device, hipPitchedPtr from,
                                                int from_device)
{
#if HIP_VERSION >= 70100000
  hipMemcpy3DPeerParms copy = {};
  copy.dstDevice = to_device;
  copy.srcDevice = from_device;
  auto carry_out = hipMemcpy3DPeer;
#else
  (void)to_device, (void)from_device;
  hipMemcpy3DParms copy = {};
  copy.kind = hipMemcpyDeviceToDevice;
  auto carry_out = hipMemcpy3D;
#endif
  copy.dstPtr = to;
  copy.srcPtr = from;
  copy.extent = make_hipExtent(ROW_BYTES, SIDE, SIDE);
  CHECK(carry_out(&copy));
}

// A copy between devices may return before its data has arrived.
static void finish_copy()
{
  CHECK(hipStreamSynchronize(nullptr));
}

static void copy_to_next(int from)
{
  int to = device_after(from);
  reach_peer(from, to);
  hipPitchedPtr original = make_cube(100 * (from + 1), 1);
  source = row_of(original, 0, 0);
  LiveWave on_source(ON_SOURCE);

  reach_peer(to, from);
  hipPitchedPtr square = make_cube(0, 0), cube = make_cube(0, 0);
  copied = row_of(make_cube(0, 0), 0, 0);
  copied_later = row_of(make_cube(0, 0), 0, 0);
  row_of_square = row_of(square, 2, 0);
  row_of_cube = row_of(cube, 1, 3);
  // The writer's queue then exists before a watchpoint does.
  warm_up<<<1, 1>>>();
  finish_kernels();
  LiveWave on_destination(ON_DESTINATION);

  CHECK(hipMemcpyPeer(copied, to, source, from, ROW_BYTES)); // before the copies
  finish_copy();

  LiveWave before_copy(BEFORE_COPY); // after the plain copy
  CHECK(hipMemcpyPeerAsync(copied_later, to, source, from, ROW_BYTES, before_copy.stream));
  state_of_copy = hipStreamQuery(before_copy.stream);
  before_copy.release(); // the copy is queued
  state_of_copy = hipStreamQuery(before_copy.stream);

  add_1000<<<1, 1>>>(copied_later); // after the queued copy
  finish_copy();

  CHECK(hipMemcpy2D(square.ptr, square.pitch, original.ptr, original.pitch, ROW_BYTES, SIDE,
                    hipMemcpyDeviceToDevice));
  finish_copy();
  copy_cube(cube, to, original, from); // after the square
  finish_copy();
  on_source.release(); // after the cube
}

int main()
{
  start_watchdog();
  find_devices();
  for (int from = 0; from < devices; from++)
    copy_to_next(from);
  return 0;
}
