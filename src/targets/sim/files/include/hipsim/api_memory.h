// Allocations, copies, fills and symbols.
#pragma once

#include <stddef.h>

#include "api_errors.h"
#include "api_streams.h"

#define hipHostMallocDefault 0x0
#define hipHostMallocPortable 0x1
#define hipHostMallocMapped 0x2
#define hipHostMallocWriteCombined 0x4
#define hipHostMallocNumaUser 0x20000000
#define hipHostMallocCoherent 0x40000000
#define hipHostMallocNonCoherent 0x80000000
#define hipHostAllocDefault 0x0
#define hipHostAllocPortable 0x1
#define hipHostAllocMapped 0x2
#define hipHostAllocWriteCombined 0x4
#define hipHostRegisterDefault 0x0
#define hipHostRegisterPortable 0x1
#define hipHostRegisterMapped 0x2
#define hipMemAttachGlobal 0x1
#define hipMemAttachHost 0x2
#define hipDeviceMallocDefault 0x0
#define hipDeviceMallocFinegrained 0x1
#define hipDeviceMallocUncached 0x3
#define HIP_SYMBOL(name) name

typedef void *hipDeviceptr_t;
typedef struct hipArray *hipArray_t;

enum hipMemcpyKind {
  hipMemcpyHostToHost,
  hipMemcpyHostToDevice,
  hipMemcpyDeviceToHost,
  hipMemcpyDeviceToDevice,
  hipMemcpyDefault,
};

enum hipMemoryType {
  hipMemoryTypeUnregistered,
  hipMemoryTypeHost,
  hipMemoryTypeDevice,
  hipMemoryTypeManaged,
};

enum hipMemoryAdvise {
  hipMemAdviseSetReadMostly = 1,
  hipMemAdviseUnsetReadMostly,
  hipMemAdviseSetPreferredLocation,
  hipMemAdviseUnsetPreferredLocation,
  hipMemAdviseSetAccessedBy,
  hipMemAdviseUnsetAccessedBy,
  hipMemAdviseSetCoarseGrain = 100,
  hipMemAdviseUnsetCoarseGrain,
};

struct hipPointerAttribute_t {
  hipMemoryType type;
  int device;
  void *devicePointer, *hostPointer;
  int isManaged;
  unsigned allocationFlags;
};

struct hipPitchedPtr {
  void *ptr;
  size_t pitch, xsize, ysize;
};
struct hipExtent {
  size_t width, height, depth;
};
struct hipPos {
  size_t x, y, z;
};
struct hipMemcpy3DParms {
  hipArray_t srcArray;
  hipPos srcPos;
  hipPitchedPtr srcPtr;
  hipArray_t dstArray;
  hipPos dstPos;
  hipPitchedPtr dstPtr;
  hipExtent extent;
  hipMemcpyKind kind;
};
struct hipMemcpy3DPeerParms {
  hipArray_t srcArray;
  hipPos srcPos;
  hipPitchedPtr srcPtr;
  int srcDevice;
  hipArray_t dstArray;
  hipPos dstPos;
  hipPitchedPtr dstPtr;
  int dstDevice;
  hipExtent extent;
};

inline hipPitchedPtr make_hipPitchedPtr(void *start, size_t pitch, size_t width, size_t height)
{
  return {start, pitch, width, height};
}
inline hipExtent make_hipExtent(size_t width, size_t height, size_t depth)
{
  return {width, height, depth};
}
inline hipPos make_hipPos(size_t x, size_t y, size_t z) { return {x, y, z}; }

extern "C" {
hipError_t hipMalloc(void **pointer, size_t size);
hipError_t hipExtMallocWithFlags(void **pointer, size_t size, unsigned flags);
hipError_t hipMallocAsync(void **pointer, size_t size, hipStream_t stream);
hipError_t hipMallocManaged(void **pointer, size_t size, unsigned flags = hipMemAttachGlobal);
hipError_t hipMallocPitch(void **pointer, size_t *pitch, size_t width, size_t height);
hipError_t hipMalloc3D(hipPitchedPtr *pointer, hipExtent extent);
hipError_t hipHostMalloc(void **pointer, size_t size, unsigned flags);
hipError_t hipHostAlloc(void **pointer, size_t size, unsigned flags);
hipError_t hipMallocHost(void **pointer, size_t size);
hipError_t hipFree(void *pointer);
hipError_t hipFreeAsync(void *pointer, hipStream_t stream);
hipError_t hipHostFree(void *pointer);
hipError_t hipFreeHost(void *pointer);
hipError_t hipHostRegister(void *pointer, size_t size, unsigned flags);
hipError_t hipHostUnregister(void *pointer);
hipError_t hipHostGetDevicePointer(void **device_pointer, void *host_pointer, unsigned flags);
hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer);
hipError_t hipMemGetInfo(size_t *unused, size_t *total);
hipError_t hipMemAdvise(const void *pointer, size_t size, hipMemoryAdvise advice, int device);
hipError_t hipMemPrefetchAsync(const void *pointer, size_t size, int device,
                               hipStream_t stream = nullptr);

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind);
hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream = nullptr);
hipError_t hipMemcpyWithStream(void *to, const void *from, size_t size, hipMemcpyKind kind,
                               hipStream_t stream);
hipError_t hipMemcpyHtoD(hipDeviceptr_t to, const void *from, size_t size);
hipError_t hipMemcpyDtoH(void *to, hipDeviceptr_t from, size_t size);
hipError_t hipMemcpyDtoD(hipDeviceptr_t to, hipDeviceptr_t from, size_t size);
hipError_t hipMemcpyHtoDAsync(hipDeviceptr_t to, const void *from, size_t size, hipStream_t stream);
hipError_t hipMemcpyDtoHAsync(void *to, hipDeviceptr_t from, size_t size, hipStream_t stream);
hipError_t hipMemcpyDtoDAsync(hipDeviceptr_t to, hipDeviceptr_t from, size_t size,
                              hipStream_t stream);
hipError_t hipMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size);
hipError_t hipMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                              size_t size, hipStream_t stream = nullptr);
hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind);
hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind,
                            hipStream_t stream = nullptr);
hipError_t hipMemcpy3D(const hipMemcpy3DParms *copy);
hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms *copy, hipStream_t stream = nullptr);
hipError_t hipMemcpy3DPeer(hipMemcpy3DPeerParms *copy);
hipError_t hipMemcpy3DPeerAsync(hipMemcpy3DPeerParms *copy, hipStream_t stream = nullptr);

hipError_t hipMemset(void *to, int byte, size_t size);
hipError_t hipMemsetAsync(void *to, int byte, size_t size, hipStream_t stream = nullptr);
hipError_t hipMemsetD8(hipDeviceptr_t to, unsigned char value, size_t count);
hipError_t hipMemsetD16(hipDeviceptr_t to, unsigned short value, size_t count);
hipError_t hipMemsetD32(hipDeviceptr_t to, int value, size_t count);
hipError_t hipMemsetD32Async(hipDeviceptr_t to, int value, size_t count,
                             hipStream_t stream = nullptr);
hipError_t hipMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height);
hipError_t hipMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height,
                            hipStream_t stream = nullptr);
hipError_t hipMemset3D(hipPitchedPtr to, int byte, hipExtent extent);
hipError_t hipMemset3DAsync(hipPitchedPtr to, int byte, hipExtent extent,
                            hipStream_t stream = nullptr);

hipError_t hipGetSymbolAddress(void **address, const void *symbol);
hipError_t hipGetSymbolSize(size_t *size, const void *symbol);
hipError_t hipMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset = 0,
                             hipMemcpyKind kind = hipMemcpyHostToDevice);
hipError_t hipMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset = 0,
                               hipMemcpyKind kind = hipMemcpyDeviceToHost);
hipError_t hipMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset,
                                  hipMemcpyKind kind, hipStream_t stream = nullptr);
hipError_t hipMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                    hipMemcpyKind kind, hipStream_t stream = nullptr);
}

template <class T> hipError_t hipMalloc(T **pointer, size_t size)
{
  return hipMalloc((void **)pointer, size);
}
template <class T> hipError_t hipMallocAsync(T **pointer, size_t size, hipStream_t stream)
{
  return hipMallocAsync((void **)pointer, size, stream);
}
template <class T>
hipError_t hipMallocManaged(T **pointer, size_t size, unsigned flags = hipMemAttachGlobal)
{
  return hipMallocManaged((void **)pointer, size, flags);
}
template <class T> hipError_t hipMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height)
{
  return hipMallocPitch((void **)pointer, pitch, width, height);
}
template <class T> hipError_t hipHostMalloc(T **pointer, size_t size, unsigned flags = 0)
{
  return hipHostMalloc((void **)pointer, size, flags);
}
template <class T> hipError_t hipHostAlloc(T **pointer, size_t size, unsigned flags = 0)
{
  return hipHostAlloc((void **)pointer, size, flags);
}

template <class T> hipError_t hipGetSymbolAddress(void **address, const T &symbol)
{
  return hipGetSymbolAddress(address, (const void *)&symbol);
}
template <class T> hipError_t hipGetSymbolSize(size_t *size, const T &symbol)
{
  return hipGetSymbolSize(size, (const void *)&symbol);
}
template <class T>
hipError_t hipMemcpyToSymbol(const T &symbol, const void *from, size_t size, size_t offset = 0,
                             hipMemcpyKind kind = hipMemcpyHostToDevice)
{
  return hipMemcpyToSymbol((const void *)&symbol, from, size, offset, kind);
}
template <class T>
hipError_t hipMemcpyFromSymbol(void *to, const T &symbol, size_t size, size_t offset = 0,
                               hipMemcpyKind kind = hipMemcpyDeviceToHost)
{
  return hipMemcpyFromSymbol(to, (const void *)&symbol, size, offset, kind);
}
template <class T>
hipError_t hipMemcpyToSymbolAsync(const T &symbol, const void *from, size_t size, size_t offset,
                                  hipMemcpyKind kind, hipStream_t stream = nullptr)
{
  return hipMemcpyToSymbolAsync((const void *)&symbol, from, size, offset, kind, stream);
}
template <class T>
hipError_t hipMemcpyFromSymbolAsync(void *to, const T &symbol, size_t size, size_t offset,
                                    hipMemcpyKind kind, hipStream_t stream = nullptr)
{
  return hipMemcpyFromSymbolAsync(to, (const void *)&symbol, size, offset, kind, stream);
}
