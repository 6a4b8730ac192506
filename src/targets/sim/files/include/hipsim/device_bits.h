// The integer and bit operations of kernels.
#pragma once

#include <stdint.h>

inline unsigned __popc(unsigned bits) { return __builtin_popcount(bits); }
inline unsigned __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline int __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline int __ffsll(unsigned long long bits) { return __builtin_ffsll(bits); }
inline int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }
inline int __clzll(long long bits) { return bits ? __builtin_clzll(bits) : 64; }

inline unsigned long long __brevll(unsigned long long bits)
{
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; bit++)
    reversed = reversed << 1 | (bits >> bit & 1);
  return reversed;
}
inline unsigned __brev(unsigned bits) { return __brevll(bits) >> 32; }

// An offset or a width counts only as far as the word's size: a width of 32 is one of 0.
inline uint64_t __bitextract_u64(uint64_t bits, unsigned offset, unsigned width)
{
  return bits >> offset % 64 & ~(~0ull << width % 64);
}
inline unsigned __bitextract_u32(unsigned bits, unsigned offset, unsigned width)
{
  return __bitextract_u64(bits, offset % 32, width % 32);
}
inline uint64_t __bitinsert_u64(uint64_t bits, uint64_t field, unsigned offset, unsigned width)
{
  uint64_t place = ~(~0ull << width % 64) << offset % 64;
  return (bits & ~place) | (field << offset % 64 & place);
}
inline unsigned __bitinsert_u32(unsigned bits, unsigned field, unsigned offset, unsigned width)
{
  return __bitinsert_u64(bits, field, offset % 32, width % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned choices)
{
  uint64_t bytes = uint64_t(high) << 32 | low;
  unsigned chosen = 0;
  for (int byte = 0; byte < 4; byte++)
    chosen |= (bytes >> 8 * (choices >> 4 * byte & 7) & 0xff) << 8 * byte;
  return chosen;
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
  return (uint64_t(high) << 32 | low) << shift % 32 >> 32;
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
  return (uint64_t(high) << 32 | low) >> shift % 32;
}

inline int __mul24(int x, int y)
{
  return int64_t(int(unsigned(x) << 8) >> 8) * (int(unsigned(y) << 8) >> 8);
}
inline int __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }
inline int __mulhi(int x, int y) { return int64_t(x) * y >> 32; }
inline unsigned __umulhi(unsigned x, unsigned y) { return uint64_t(x) * y >> 32; }
inline long long __mul64hi(long long x, long long y) { return __int128_t(x) * y >> 64; }
inline unsigned long long __umul64hi(unsigned long long x, unsigned long long y)
{
  return __uint128_t(x) * y >> 64;
}
inline int __hadd(int x, int y) { return (int64_t(x) + y) >> 1; }
inline unsigned __uhadd(unsigned x, unsigned y) { return (uint64_t(x) + y) >> 1; }
inline unsigned __sad(int x, int y, unsigned z) { return (x > y ? 0u + x - y : 0u + y - x) + z; }
inline unsigned __usad(unsigned x, unsigned y, unsigned z) { return (x > y ? x - y : y - x) + z; }

inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline long long __double_as_longlong(double value) { return __builtin_bit_cast(long long, value); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }
