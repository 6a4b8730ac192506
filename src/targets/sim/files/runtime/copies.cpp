// Copies and fills. Each is a box of bytes, of which a plain one has one row.
#include <string.h>

#include "runtime.h"

using namespace hipsim;

namespace {

Box row(const void *start) { return {(char *)start, 0, 0}; }
Box rows(const void *start, size_t pitch) { return {(char *)start, pitch, 0}; }

Box box(const hipPitchedPtr &memory, hipPos corner = {})
{
  size_t slice = memory.pitch * memory.ysize;
  size_t offset = corner.z * slice + corner.y * memory.pitch + corner.x;
  return {memory.ptr ? (char *)memory.ptr + offset : nullptr, memory.pitch, slice};
}

Transfer copying(Box to, Box from, hipExtent extent, hipMemcpyKind kind)
{
  return {to, from, extent, kind, 0, 0};
}

Transfer filling(Box to, hipExtent extent, uint32_t value, unsigned value_bytes = 1)
{
  return {to, {}, extent, hipMemcpyDeviceToDevice, value, value_bytes};
}

template <class Parameters> Transfer copying(const Parameters &copy, hipMemcpyKind kind)
{
  return copying(box(copy.dstPtr, copy.dstPos), box(copy.srcPtr, copy.srcPos), copy.extent, kind);
}

hipError_t check_side(const Box &side, const hipExtent &extent)
{
  if (!side.start)
    return hipErrorInvalidValue;
  if (extent.height > 1 && side.pitch < extent.width)
    return hipErrorInvalidPitchValue;
  if (extent.depth > 1 && side.slice < extent.height * side.pitch)
    return hipErrorInvalidValue;
  size_t reach = (extent.depth - 1) * side.slice + (extent.height - 1) * side.pitch + extent.width;
  return overruns_allocation(side.start, reach) ? hipErrorInvalidValue : hipSuccess;
}

hipError_t check(const Transfer &transfer)
{
  const hipExtent &extent = transfer.extent;
  if (!extent.width || !extent.height || !extent.depth)
    return hipSuccess;
  hipError_t error = check_side(transfer.to, extent);
  if (!error && !transfer.value_bytes)
    error = check_side(transfer.from, extent);
  return error ? report(error) : hipSuccess;
}

hipError_t now(const Transfer &transfer)
{
  if (hipError_t error = check(transfer))
    return error;
  hipStreamSynchronize(nullptr);
  carry_out(transfer);
  return hipSuccess;
}

bool uses_pageable_memory(const Transfer &transfer)
{
  if (transfer.kind == hipMemcpyDefault)
    return is_pageable(transfer.from.start) || is_pageable(transfer.to.start);
  return transfer.kind == hipMemcpyHostToHost ||
         (transfer.kind == hipMemcpyHostToDevice && is_pageable(transfer.from.start)) ||
         (transfer.kind == hipMemcpyDeviceToHost && is_pageable(transfer.to.start));
}

// As in HIP, a copy with host memory that is not pinned is done when the call returns.
hipError_t later(const Transfer &transfer, hipStream_t stream)
{
  hipError_t error = check(transfer);
  if (!error)
    error = submit_transfer(stream, transfer);
  if (!error && uses_pageable_memory(transfer))
    error = hipStreamSynchronize(stream);
  return error;
}

hipError_t check_peers(int one, int other)
{
  return device_exists(one) && device_exists(other) ? hipSuccess : report(hipErrorInvalidDevice);
}

hipError_t check_peers(const hipMemcpy3DPeerParms *copy)
{
  return copy ? check_peers(copy->dstDevice, copy->srcDevice) : report(hipErrorInvalidValue);
}

} // namespace

void hipsim::carry_out(const Transfer &transfer)
{
  const hipExtent &extent = transfer.extent;
  for (size_t z = 0; z < extent.depth && extent.width; z++) {
    for (size_t y = 0; y < extent.height; y++) {
      char *to = transfer.to.start + z * transfer.to.slice + y * transfer.to.pitch;
      const char *from = transfer.from.start + z * transfer.from.slice + y * transfer.from.pitch;
      if (!transfer.value_bytes)
        memmove(to, from, extent.width);
      else if (transfer.value_bytes == 1)
        memset(to, transfer.value, extent.width);
      else
        for (size_t x = 0; x < extent.width; x += transfer.value_bytes)
          memcpy(to + x, &transfer.value, transfer.value_bytes);
    }
  }
}

hipError_t hipMemcpy(void *to, const void *from, size_t size, hipMemcpyKind kind)
{
  return now(copying(row(to), row(from), {size, 1, 1}, kind));
}

hipError_t hipMemcpyAsync(void *to, const void *from, size_t size, hipMemcpyKind kind,
                          hipStream_t stream)
{
  return later(copying(row(to), row(from), {size, 1, 1}, kind), stream);
}

hipError_t hipMemcpyWithStream(void *to, const void *from, size_t size, hipMemcpyKind kind,
                               hipStream_t stream)
{
  hipError_t error = hipMemcpyAsync(to, from, size, kind, stream);
  return error ? error : hipStreamSynchronize(stream);
}

#define DIRECTED_COPIES(name, From, kind)                                                          \
  hipError_t name(void *to, From from, size_t size) { return hipMemcpy(to, from, size, kind); }    \
  hipError_t name##Async(void *to, From from, size_t size, hipStream_t stream)                     \
  {                                                                                                \
    return hipMemcpyAsync(to, from, size, kind, stream);                                           \
  }
DIRECTED_COPIES(hipMemcpyHtoD, const void *, hipMemcpyHostToDevice)
DIRECTED_COPIES(hipMemcpyDtoH, void *, hipMemcpyDeviceToHost)
DIRECTED_COPIES(hipMemcpyDtoD, void *, hipMemcpyDeviceToDevice)
#undef DIRECTED_COPIES

hipError_t hipMemcpyPeer(void *to, int to_device, const void *from, int from_device, size_t size)
{
  hipError_t error = check_peers(to_device, from_device);
  return error ? error : hipMemcpy(to, from, size, hipMemcpyDeviceToDevice);
}

hipError_t hipMemcpyPeerAsync(void *to, int to_device, const void *from, int from_device,
                              size_t size, hipStream_t stream)
{
  hipError_t error = check_peers(to_device, from_device);
  return error ? error : hipMemcpyAsync(to, from, size, hipMemcpyDeviceToDevice, stream);
}

hipError_t hipMemcpy2D(void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
                       size_t height, hipMemcpyKind kind)
{
  return now(copying(rows(to, to_pitch), rows(from, from_pitch), {width, height, 1}, kind));
}

hipError_t hipMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                            size_t width, size_t height, hipMemcpyKind kind, hipStream_t stream)
{
  return later(copying(rows(to, to_pitch), rows(from, from_pitch), {width, height, 1}, kind), stream);
}

hipError_t hipMemcpy3D(const hipMemcpy3DParms *copy)
{
  return copy ? now(copying(*copy, copy->kind)) : report(hipErrorInvalidValue);
}

hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms *copy, hipStream_t stream)
{
  return copy ? later(copying(*copy, copy->kind), stream) : report(hipErrorInvalidValue);
}

hipError_t hipMemcpy3DPeer(hipMemcpy3DPeerParms *copy)
{
  hipError_t error = check_peers(copy);
  return error ? error : now(copying(*copy, hipMemcpyDeviceToDevice));
}

hipError_t hipMemcpy3DPeerAsync(hipMemcpy3DPeerParms *copy, hipStream_t stream)
{
  hipError_t error = check_peers(copy);
  return error ? error : later(copying(*copy, hipMemcpyDeviceToDevice), stream);
}

hipError_t hipMemset(void *to, int byte, size_t size)
{
  return now(filling(row(to), {size, 1, 1}, byte));
}

hipError_t hipMemsetAsync(void *to, int byte, size_t size, hipStream_t stream)
{
  return later(filling(row(to), {size, 1, 1}, byte), stream);
}

hipError_t hipMemsetD8(void *to, unsigned char value, size_t count)
{
  return hipMemset(to, value, count);
}

hipError_t hipMemsetD16(void *to, unsigned short value, size_t count)
{
  return now(filling(row(to), {count * sizeof value, 1, 1}, value, sizeof value));
}

hipError_t hipMemsetD32(void *to, int value, size_t count)
{
  return now(filling(row(to), {count * sizeof value, 1, 1}, value, sizeof value));
}

hipError_t hipMemsetD32Async(void *to, int value, size_t count, hipStream_t stream)
{
  return later(filling(row(to), {count * sizeof value, 1, 1}, value, sizeof value), stream);
}

hipError_t hipMemset2D(void *to, size_t pitch, int byte, size_t width, size_t height)
{
  return now(filling(rows(to, pitch), {width, height, 1}, byte));
}

hipError_t hipMemset2DAsync(void *to, size_t pitch, int byte, size_t width, size_t height,
                            hipStream_t stream)
{
  return later(filling(rows(to, pitch), {width, height, 1}, byte), stream);
}

hipError_t hipMemset3D(hipPitchedPtr to, int byte, hipExtent extent)
{
  return now(filling(box(to), extent, byte));
}

hipError_t hipMemset3DAsync(hipPitchedPtr to, int byte, hipExtent extent, hipStream_t stream)
{
  return later(filling(box(to), extent, byte), stream);
}
