// Prints a line for each visible GPU. It launches nothing, so it runs on any architecture.
#include <hip/hip_runtime.h>
#include <stdio.h>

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
    printf("device\t%04x:%02x:%02x\t", gpu.pciDomainID, gpu.pciBusID, gpu.pciDeviceID);
#if defined(__NVCC__)
    printf("sm_%d%d", gpu.major, gpu.minor);
#else
    printf("%s", gpu.gcnArchName);
#endif
    printf("\t%d\t%d\t%s\n", gpu.warpSize, atomics != 0, gpu.name);
  }
  if (status != hipSuccess)
    fprintf(stderr, "%s\n", hipGetErrorString(status));
  return status != hipSuccess;
}
