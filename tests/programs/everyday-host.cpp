// The everyday calls of the host. It builds under hipcc too, and prints only what is wrong.
#include "../../programs/support.h"

#define EXPECT(truth) (void)((truth) || printf("wrong at line %d: %s\n", __LINE__, #truth))

// Nothing includes these: HIP brings them in.
static_assert(sizeof(std::complex<float>) == 8 && std::max(1, 2) == 2 && EINVAL && INT_MAX, "");
static_assert(hipErrorMemoryAllocation == 2 && hipErrorPeerAccessAlreadyEnabled == 704, "");

__device__ int table[5];
__constant__ float scale;

template <class T, int N> __global__ void add(T *total, T amount, char times)
{
  atomicAdd(total, amount * times * N);
}

__global__ void scale_table() { table[threadIdx.x] *= scale; }

template <class T> T fetch(const T *address)
{
  T value;
  CHECK(hipMemcpy(&value, address, sizeof value, hipMemcpyDeviceToHost));
  return value;
}

void devices()
{
  hipDeviceProp_t card;
  CHECK(hipGetDeviceProperties(&card, 1));
  int major, groups, size, each;
  CHECK(hipDeviceGetAttribute(&major, hipDeviceAttributeComputeCapabilityMajor, 1));
  EXPECT(major == card.major && card.arch.hasWarpShuffle);
  CHECK(hipOccupancyMaxPotentialBlockSize(&groups, &size, scale_table, 0, 256));
  CHECK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&each, scale_table, size, 0));
  EXPECT(size == 256 && groups == each * card.multiProcessorCount);
  EXPECT(each > 0 && each * size <= card.maxThreadsPerMultiProcessor);
  size_t unused, total;
  CHECK(hipMemGetInfo(&unused, &total));
  EXPECT(unused <= total && total == card.totalGlobalMem);
}

void peers()
{
  int can, value = 41, *here, *there;
  CHECK(hipDeviceCanAccessPeer(&can, 0, 0));
  EXPECT(!can);
  CHECK(hipDeviceCanAccessPeer(&can, 0, 1));
  EXPECT(can);
  CHECK(hipDeviceEnablePeerAccess(1, 0));
  EXPECT(hipDeviceEnablePeerAccess(1, 0) == hipErrorPeerAccessAlreadyEnabled);
  CHECK(hipMalloc(&here, sizeof value));
  CHECK(hipMemcpy(here, &value, sizeof value, hipMemcpyHostToDevice));
  CHECK(hipSetDevice(1));
  EXPECT(hipDeviceDisablePeerAccess(0) == hipErrorPeerAccessNotEnabled);
  CHECK(hipMalloc(&there, 2 * sizeof value));
  CHECK(hipMemcpyPeer(there, 1, here, 0, sizeof value));
  CHECK(hipMemcpyPeerAsync(there + 1, 1, here, 0, sizeof value, hipStreamPerThread));
  CHECK(hipStreamSynchronize(hipStreamPerThread));
  EXPECT(fetch(there) == 41 && fetch(there + 1) == 41);
  EXPECT(hipMemcpyPeer(there, 7, here, 0, sizeof value) == hipErrorInvalidDevice);
  EXPECT(hipMemset(there + 1, 0, 2 * sizeof value) == hipErrorInvalidValue);
  hipPointerAttribute_t attributes;
  CHECK(hipPointerGetAttributes(&attributes, there + 1));
  EXPECT(attributes.device == 1 && attributes.devicePointer == there + 1);

  CHECK(hipDeviceReset());
  EXPECT(hipFree(there) == hipErrorInvalidValue);
  CHECK(hipSetDevice(0));
  CHECK(hipFree(here));
}

void pitched()
{
  char cube[3][3][4], *plane, slab[2][2][2];
  for (int i = 0; i < 36; i++)
    cube[i / 12][i / 4 % 3][i % 4] = i;
  size_t pitch;
  CHECK(hipMallocPitch((void **)&plane, &pitch, 4, 3));
  CHECK(hipMemcpy2D(plane, pitch, cube[1], 4, 4, 3, hipMemcpyHostToDevice));
  CHECK(hipMemset2D(plane + 1, pitch, 99, 2, 2));
  EXPECT(fetch(plane + pitch + 2) == 99 && fetch(plane + pitch + 3) == cube[1][1][3]);
  EXPECT(fetch(plane + 2 * pitch + 1) == cube[1][2][1]);
  EXPECT(hipMemcpy2D(plane, 2, cube, 4, 4, 3, hipMemcpyHostToDevice) == hipErrorInvalidPitchValue);

  hipMemcpy3DParms in = {}, out = {};
  in.extent = make_hipExtent(4, 3, 3);
  in.srcPtr = make_hipPitchedPtr(cube, 4, 4, 3);
  in.kind = hipMemcpyHostToDevice;
  CHECK(hipMalloc3D(&in.dstPtr, in.extent));
  CHECK(hipMemcpy3D(&in));
  out.srcPtr = in.dstPtr;
#if HIP_VERSION_MAJOR >= 7
  hipMemcpy3DPeerParms across = {};
  across.srcPtr = in.dstPtr;
  across.extent = in.extent;
  CHECK(hipMalloc3D(&across.dstPtr, in.extent));
  CHECK(hipMemcpy3DPeer(&across));
  CHECK(hipMemset3D(in.dstPtr, 0, in.extent));
  out.srcPtr = across.dstPtr;
#endif
  out.srcPos = make_hipPos(2, 1, 1);
  out.dstPtr = make_hipPitchedPtr(slab, 2, 2, 2);
  out.extent = make_hipExtent(2, 2, 2);
  out.kind = hipMemcpyDeviceToHost;
  // Into memory that is not pinned, even this copy is done when it returns.
  CHECK(hipMemcpy3DAsync(&out, hipStreamDefault));
  EXPECT(slab[0][0][0] == cube[1][1][2] && slab[1][1][1] == cube[2][2][3]);
}

void symbols()
{
  int values[2] = {3, 4}, last;
  float factor = 2.5f;
  size_t size;
  CHECK(hipGetSymbolSize(&size, HIP_SYMBOL(table)));
  EXPECT(size == sizeof table);
  CHECK(hipMemcpyToSymbol(HIP_SYMBOL(table), values, sizeof values, 3 * sizeof(int)));
  CHECK(hipMemcpyToSymbol((const void *)&scale, &factor, sizeof factor));
  scale_table<<<1, 5>>>();
  CHECK(hipMemcpyFromSymbolAsync(&last, table, sizeof last, 4 * sizeof(int), hipMemcpyDeviceToHost, 0));
  CHECK(hipStreamSynchronize(0));
  EXPECT(last == 10);
  EXPECT(hipMemcpyToSymbol(table, values, sizeof values, 4 * sizeof(int)) != hipSuccess);
  EXPECT(hipGetSymbolSize(&size, (const void *)values) == hipErrorInvalidSymbol);
}

void launches()
{
  int *total, amount = 1000;
  char times = 2;
  hipStream_t stream;
  CHECK(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, 0));
  CHECK(hipHostMalloc(&total, sizeof *total));
  CHECK(hipMemsetD32Async(total, 100000, 1, stream));
  add<int, 1><<<1, 1, 0, stream>>>(total, 1, 1);
  hipLaunchKernelGGL((add<int, 2>), 1, 1, 0, stream, total, 10, 1);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(add<int, 3>), dim3(1), dim3(1), 0, stream, total, 100, 1);
  void *arguments[] = {&total, &amount, &times};
  CHECK(hipLaunchKernel((const void *)add<int, 1>, 1, 1, arguments, 0, stream));
  CHECK(hipLaunchKernel(reinterpret_cast<void *>(&add<int, 10>), 1, 1, arguments, 0, stream));
  auto negate = [](hipStream_t, hipError_t, void *data) { *(int *)data *= -1; };
  CHECK(hipStreamAddCallback(stream, negate, total, 0));
  CHECK(hipStreamSynchronize(stream));
  EXPECT(*total == -122321);
}

void copy_with_no_direction()
{
  int value = 1, *there;
  hipStream_t stream;
  CHECK(hipStreamCreate(&stream));
  CHECK(hipMalloc(&there, sizeof value));
  auto keep_busy = [](hipStream_t, hipError_t, void *) { usleep(50000); };
  CHECK(hipStreamAddCallback(stream, keep_busy, nullptr, 0));
  // The source is not pinned, so it has been read when this returns.
  CHECK(hipMemcpyAsync(there, &value, sizeof value, hipMemcpyDefault, stream));
  value = 2;
  CHECK(hipStreamSynchronize(stream));
  EXPECT(fetch(there) == 1);
}

int main()
{
  puts("checking");
  devices();
  peers();
  pitched();
  symbols();
  launches();
  copy_with_no_direction();
  puts("checked the host");
}
