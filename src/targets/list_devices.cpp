// Prints a `device` line for each visible GPU, and under it any `uuid` and `peer` lines. It
// launches nothing, so it runs on any architecture.
#if defined(__NVCC__)
#include <hip/hip_runtime.h>
#else
#include <hip/hip_runtime_api.h>
#endif
#include <stdio.h>
#include <string.h>

// Each line starts afresh, since the runtime may have left one of its own unfinished.
static void print_device(const hipDeviceProp_t &gpu, const char *architecture, int atomics)
{
  printf("\ndevice\t%04x:%02x:%02x\t%s\t%d\t%d\t%s\n", gpu.pciDomainID, gpu.pciBusID, gpu.pciDeviceID, architecture,
         gpu.warpSize, atomics != 0, gpu.name);
}

#if !defined(__NVCC__)
// AMD's UUIDs are the 16 digits that ROCR_VISIBLE_DEVICES takes, or "XX" where there is none.
static void print_uuid(int device)
{
  hipUUID uuid;
  char digits[sizeof uuid.bytes + 1] = "";
  if (hipDeviceGetUuid(&uuid, device) == hipSuccess)
    memcpy(digits, uuid.bytes, sizeof uuid.bytes);
  if (strspn(digits, "0123456789abcdefABCDEF") == sizeof uuid.bytes)
    printf("\nuuid\t%s\n", digits);
}

static void print_peers(int device, int count)
{
  for (int other = 0; other < count; other++) {
    int reaches = 0;
    if (other != device && hipDeviceCanAccessPeer(&reaches, device, other) == hipSuccess && reaches)
      printf("\npeer\t%d\n", other);
  }
}
#endif

int main()
{
  int count = 0;
  hipError_t status = hipGetDeviceCount(&count);
  for (int device = 0; status == hipSuccess && device < count; device++) {
    hipDeviceProp_t gpu;
    status = hipGetDeviceProperties(&gpu, device);
    if (status != hipSuccess)
      break;
    int atomics = 0;
    if (hipDeviceGetAttribute(&atomics, hipDeviceAttributeHostNativeAtomicSupported, device) != hipSuccess)
      atomics = 0;
#if defined(__NVCC__)
    char architecture[32];
    snprintf(architecture, sizeof architecture, "sm_%d%d", gpu.major, gpu.minor);
    print_device(gpu, architecture, atomics);
#else
    print_device(gpu, gpu.gcnArchName, atomics);
    print_uuid(device);
    print_peers(device, count);
#endif
  }
  if (status != hipSuccess)
    fprintf(stderr, "%s\n", hipGetErrorString(status));
  return status != hipSuccess;
}
