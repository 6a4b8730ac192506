// The host's side of HIP: devices, memory, streams and events.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "hip_vector_types.h"

enum hipError_t {
  hipSuccess = 0,
  hipErrorInvalidValue = 1,
  hipErrorOutOfMemory = 2,
  hipErrorInvalidConfiguration = 9,
  hipErrorNoDevice = 100,
  hipErrorInvalidDevice = 101,
  hipErrorInvalidHandle = 400,
  hipErrorNotReady = 600,
};

enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault,
};

enum hipDeviceAttribute_t {
  hipDeviceAttributeHostNativeAtomicSupported,
  hipDeviceAttributeMaxSharedMemoryPerBlock,
  hipDeviceAttributeMaxThreadsPerBlock,
  hipDeviceAttributeMultiprocessorCount,
  hipDeviceAttributeWarpSize,
};

constexpr unsigned hipHostMallocDefault = 0, hipHostMallocPortable = 1, hipHostMallocMapped = 2,
                   hipHostMallocCoherent = 0x40000000, hipHostMallocNonCoherent = 0x80000000,
                   hipHostRegisterDefault = 0, hipHostRegisterMapped = 2, hipMemAttachGlobal = 1,
                   hipStreamDefault = 0, hipStreamNonBlocking = 1,
                   hipEventDefault = 0, hipEventBlockingSync = 1, hipEventDisableTiming = 2;

struct hipDeviceProp_t {
  char name[256];
  char gcnArchName[256];
  size_t totalGlobalMem, sharedMemPerBlock;
  int warpSize, maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3], multiProcessorCount;
  int pciDomainID, pciBusID, pciDeviceID;
};

typedef struct ihipStream_t *hipStream_t;
typedef struct ihipEvent_t *hipEvent_t;
typedef void *hipDeviceptr_t;

extern "C" {
const char *hipGetErrorName(hipError_t error);
const char *hipGetErrorString(hipError_t error);
hipError_t hipGetLastError();
hipError_t hipPeekAtLastError();

hipError_t hipGetDeviceCount(int *count);
hipError_t hipGetDevice(int *device);
hipError_t hipSetDevice(int device);
hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device);
hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device);
hipError_t hipDeviceSynchronize();

hipError_t hipMalloc(void **pointer, size_t size);
hipError_t hipFree(void *pointer);
hipError_t hipHostGetDevicePointer(void **device_pointer, void *host_pointer, unsigned flags);
hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind);
hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream = nullptr);
hipError_t hipMemset(void *to, int byte, size_t size);
hipError_t hipMemsetAsync(void *to, int byte, size_t size, hipStream_t stream = nullptr);

hipError_t hipStreamCreateWithFlags(hipStream_t *stream, unsigned flags);
hipError_t hipStreamDestroy(hipStream_t stream);
hipError_t hipStreamQuery(hipStream_t stream);
hipError_t hipStreamSynchronize(hipStream_t stream);
hipError_t hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned flags = 0);

hipError_t hipEventCreateWithFlags(hipEvent_t *event, unsigned flags);
hipError_t hipEventDestroy(hipEvent_t event);
hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream = nullptr);
hipError_t hipEventQuery(hipEvent_t event);
hipError_t hipEventSynchronize(hipEvent_t event);
hipError_t hipEventElapsedTime(float *milliseconds, hipEvent_t start, hipEvent_t stop);
}

// All memory is the host's, so every kind of allocation is the same.
template <class T> hipError_t hipMalloc(T **pointer, size_t size)
{
  return hipMalloc((void **)pointer, size);
}
template <class T> hipError_t hipHostMalloc(T **pointer, size_t size, unsigned = 0)
{
  return hipMalloc((void **)pointer, size);
}
template <class T> hipError_t hipMallocManaged(T **pointer, size_t size, unsigned = 1)
{
  return hipMalloc((void **)pointer, size);
}
inline hipError_t hipHostFree(void *pointer) { return hipFree(pointer); }
inline hipError_t hipHostRegister(void *, size_t, unsigned) { return hipSuccess; }
inline hipError_t hipHostUnregister(void *) { return hipSuccess; }

inline hipError_t hipMemcpyHtoD(void *to, const void *from, size_t size)
{
  return hipMemcpy(to, from, size, hipMemcpyHostToDevice);
}
inline hipError_t hipMemcpyDtoH(void *to, const void *from, size_t size)
{
  return hipMemcpy(to, from, size, hipMemcpyDeviceToHost);
}
inline hipError_t hipMemcpyDtoD(void *to, const void *from, size_t size)
{
  return hipMemcpy(to, from, size, hipMemcpyDeviceToDevice);
}

#define HIP_SYMBOL(name) name
template <class T>
hipError_t hipMemcpyToSymbol(T &symbol, const void *from, size_t size, size_t offset = 0,
                             hipMemcpyKind kind = hipMemcpyHostToDevice)
{
  return hipMemcpy(offset + size > sizeof(T) ? nullptr : (char *)&symbol + offset, from, size, kind);
}
template <class T>
hipError_t hipMemcpyFromSymbol(void *to, T &symbol, size_t size, size_t offset = 0,
                               hipMemcpyKind kind = hipMemcpyDeviceToHost)
{
  return hipMemcpy(to, offset + size > sizeof(T) ? nullptr : (char *)&symbol + offset, size, kind);
}
template <class T> hipError_t hipGetSymbolAddress(void **address, T &symbol)
{
  *address = (void *)&symbol;
  return hipSuccess;
}

inline hipError_t hipStreamCreate(hipStream_t *stream) { return hipStreamCreateWithFlags(stream, 0); }
inline hipError_t hipEventCreate(hipEvent_t *event) { return hipEventCreateWithFlags(event, 0); }
