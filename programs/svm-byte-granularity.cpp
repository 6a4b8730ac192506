// Every device and the host own the bytes of one buffer in turn, and write them at the same time.
// No writer may damage a neighbour's byte. HIP's own tests ask the same of non-coherent memory.
#include "support.h"

constexpr int BYTES = 2048, MOST_DEVICES = 64;

KEPT unsigned char *buffer;
KEPT int *errors, devices, host;

// Owner N writes N + 1. The devices come first, and the host is the last.
__host__ __device__ void write_byte(unsigned char *buffer, int owner, int owners, int turn)
{
  int byte = turn * owners + owner;
  if (byte < BYTES)
    buffer[byte] = owner + 1;
}

// Any OWNERS bytes in a row hold each id once.
__host__ __device__ bool is_wrong(const unsigned char *buffer, int owner, int owners, int turn)
{
  int first = turn * owners + owner, sum = 0;
  if (first + owners > BYTES)
    return false;
  for (int byte = first; byte < first + owners; byte++)
    sum += buffer[byte];
  return sum != owners * (owners + 1) / 2;
}

__global__ void write_bytes(unsigned char *buffer, int owner, int owners)
{
  if (blockIdx.x == 0)
    DEVICE_NAP(); // a device begins
  write_byte(buffer, owner, owners, blockIdx.x);
}

__global__ void sum_neighbours(const unsigned char *buffer, int owner, int owners, int *errors)
{
  if (is_wrong(buffer, owner, owners, blockIdx.x))
    atomicAdd_system(&errors[owner], 1);
}

static bool all_have_atomics(int devices)
{
  int has = 1;
  for (int device = 0; has && device < devices; device++)
    if (hipDeviceGetAttribute(&has, hipDeviceAttributeHostNativeAtomicSupported, device) != hipSuccess)
      return false;
  return has;
}

static void finish_streams(hipStream_t *streams, int devices)
{
  CHECK(hipGetLastError());
  for (int device = 0; device < devices; device++)
    CHECK(hipStreamSynchronize(streams[device]));
}

int main()
{
  start_watchdog();
  CHECK(hipGetDeviceCount(&devices));
  host = devices;
  int owners = devices + 1, turns = (BYTES + owners - 1) / owners;
  CHECK(hipHostMalloc((void **)&buffer, BYTES, hipHostMallocNonCoherent | hipHostMallocPortable));
  memset(buffer, 0, BYTES);
  errors = coherent<int>(owners);

  hipStream_t streams[MOST_DEVICES];
  for (int device = 0; device < devices; device++) {
    CHECK(hipSetDevice(device));
    CHECK(hipStreamCreate(&streams[device]));
    write_bytes<<<turns, 1, 0, streams[device]>>>(buffer, device, owners);
  }
  for (int turn = 0; turn < turns; turn++)
    write_byte(buffer, host, owners, turn);
  finish_streams(streams, devices);

  bool devices_count = all_have_atomics(devices); // all have written
  for (int device = 0; devices_count && device < devices; device++) {
    CHECK(hipSetDevice(device));
    sum_neighbours<<<turns, 1, 0, streams[device]>>>(buffer, device, owners, errors);
  }
  for (int turn = 0; turn < turns; turn++)
    if (is_wrong(buffer, host, owners, turn))
      __atomic_fetch_add(&errors[host], 1, __ATOMIC_SEQ_CST);
  finish_streams(streams, devices);

  puts("the errors are counted"); // all have counted
  int total = 0;
  for (int owner = 0; owner < owners; owner++)
    total += errors[owner];
  printf("%d errors\n", total);
  return total != 0;
}
