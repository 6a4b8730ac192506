// The device's side of HIP: coordinates, barriers, cross-lane operations and atomics.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "../hip/hip_vector_types.h"
#include "launch.h"
#include "qualifiers.h"

// The build turns __shared__ into thread-local storage, over which the waves of one work-group
// map the same pages.
#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

extern __thread uint3 threadIdx, blockIdx, blockDim, gridDim;
extern int warpSize;

#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)

extern "C" {
extern __thread char hipsim_dynamic_shared[];
void hipsim_join_barrier(int vote);
int hipsim_barrier_votes();
void hipsim_nap();
[[noreturn]] void hipsim_trap();
unsigned __lane_id();
unsigned long long __activemask();
long long hipsim_clock();
void hipsim_offer(uint64_t bits);
uint64_t hipsim_offered_by(unsigned lane);
uint64_t hipsim_lanes_offering_nonzero();
}

// The build puts a gate here, as it does at each line of the program.
#define HIPSIM_GATE() __asm__ volatile("# hipsim gate" ::: "memory")

#define __builtin_amdgcn_s_sleep(cycles) ((void)(cycles), hipsim_nap())
#define __builtin_trap() hipsim_trap()

inline void __syncthreads()
{
  hipsim_join_barrier(0);
  HIPSIM_GATE();
}
inline int __syncthreads_count(int predicate)
{
  hipsim_join_barrier(predicate != 0);
  HIPSIM_GATE();
  return hipsim_barrier_votes();
}
inline int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
inline int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }
inline void __syncwarp(uint64_t = ~0ull) { HIPSIM_GATE(); }

inline long long clock64() { return hipsim_clock(); }
inline long long wall_clock64() { return hipsim_clock(); }
template <class T> T __ldg(const T *address) { return *address; }

inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
inline void __threadfence_block() { __threadfence(); }
inline void __threadfence_system() { __threadfence(); }

namespace hipsim {

struct DynamicShared {
  template <class T> operator T *() const { return (T *)hipsim_dynamic_shared; }
};

// The second gate keeps a lane from offering again before the others have read.
template <class T> T read_lane(T value, unsigned source)
{
  static_assert(sizeof(T) <= sizeof(uint64_t), "a shuffle moves at most 8 bytes");
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value);
  hipsim_offer(bits);
  HIPSIM_GATE();
  bits = hipsim_offered_by(source);
  HIPSIM_GATE();
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

template <class T, class Change> T update(T *address, Change change)
{
  T old, changed;
  __atomic_load(address, &old, __ATOMIC_SEQ_CST);
  do
    changed = change(old);
  while (!__atomic_compare_exchange(address, &old, &changed, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST));
  return old;
}

} // namespace hipsim

inline unsigned long long __ballot(int predicate)
{
  hipsim_offer(predicate != 0);
  HIPSIM_GATE();
  uint64_t lanes = hipsim_lanes_offering_nonzero();
  HIPSIM_GATE();
  return lanes;
}
inline int __any(int predicate) { return __ballot(predicate) != 0; }
inline int __all(int predicate) { return __ballot(!predicate) == 0; }

// HIP requires that the mask names exactly the lanes that make the call.
inline unsigned long long __ballot_sync(unsigned long long mask, int predicate)
{
  return __ballot(predicate) & mask;
}
inline int __any_sync(unsigned long long mask, int predicate)
{
  return __ballot_sync(mask, predicate) != 0;
}
inline int __all_sync(unsigned long long mask, int predicate)
{
  return __ballot_sync(mask, !predicate) == 0;
}

template <class T> T __shfl(T value, int source, int width = warpSize)
{
  return hipsim::read_lane(value, (__lane_id() & ~(width - 1)) + (source & (width - 1)));
}
template <class T> T __shfl_up(T value, unsigned delta, int width = warpSize)
{
  unsigned self = __lane_id();
  return hipsim::read_lane(value, self % width >= delta ? self - delta : self);
}
template <class T> T __shfl_down(T value, unsigned delta, int width = warpSize)
{
  unsigned self = __lane_id();
  return hipsim::read_lane(value, self % width + delta < unsigned(width) ? self + delta : self);
}
template <class T> T __shfl_xor(T value, int mask, int width = warpSize)
{
  unsigned self = __lane_id(), other = self ^ mask;
  return hipsim::read_lane(value, other / width <= self / width ? other : self);
}

#define HIPSIM_WITH_MASK(shuffle)                                                                  \
  template <class Mask, class T> T shuffle##_sync(Mask, T value, int which, int width = warpSize)  \
  {                                                                                                \
    static_assert(sizeof(Mask) == 8, "HIP takes a mask of 64 bits");                               \
    return shuffle(value, which, width);                                                           \
  }
HIPSIM_WITH_MASK(__shfl)
HIPSIM_WITH_MASK(__shfl_up)
HIPSIM_WITH_MASK(__shfl_down)
HIPSIM_WITH_MASK(__shfl_xor)
#undef HIPSIM_WITH_MASK

#define HIPSIM_ATOMIC(name, result)                                                                \
  template <class T> T name(T *address, typename hipsim::Same<T>::type value)                      \
  {                                                                                                \
    return hipsim::update(address, [value]([[maybe_unused]] T old) -> T { return result; });       \
  }                                                                                                \
  template <class T> T name##_system(T *address, typename hipsim::Same<T>::type value)             \
  {                                                                                                \
    return name(address, value);                                                                   \
  }

HIPSIM_ATOMIC(atomicAdd, old + value)
HIPSIM_ATOMIC(safeAtomicAdd, old + value)
HIPSIM_ATOMIC(unsafeAtomicAdd, old + value)
HIPSIM_ATOMIC(atomicSub, old - value)
HIPSIM_ATOMIC(atomicExch, value)
HIPSIM_ATOMIC(atomicMin, value < old ? value : old)
HIPSIM_ATOMIC(atomicMax, value > old ? value : old)
HIPSIM_ATOMIC(atomicAnd, old & value)
HIPSIM_ATOMIC(atomicOr, old | value)
HIPSIM_ATOMIC(atomicXor, old ^ value)
HIPSIM_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
HIPSIM_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
#undef HIPSIM_ATOMIC

template <class T>
T atomicCAS(T *address, typename hipsim::Same<T>::type expected, typename hipsim::Same<T>::type value)
{
  __atomic_compare_exchange(address, &expected, &value, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
  return expected;
}
template <class T>
T atomicCAS_system(T *address, typename hipsim::Same<T>::type expected,
                   typename hipsim::Same<T>::type value)
{
  return atomicCAS(address, expected, value);
}
