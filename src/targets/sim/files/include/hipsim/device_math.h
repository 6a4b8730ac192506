// The arithmetic that kernels use without including anything.
#pragma once

// C's <math.h> alone: libstdc++'s version would double the time of every build.
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <math.h>
#undef _GLIBCXX_INCLUDE_NEXT_C_HEADERS

template <class A, class B> auto min(A a, B b) -> decltype(a + b)
{
  return decltype(a + b)(b) < decltype(a + b)(a) ? b : a;
}
template <class A, class B> auto max(A a, B b) -> decltype(a + b)
{
  return decltype(a + b)(a) < decltype(a + b)(b) ? b : a;
}

#define rsqrtf(x) (1 / sqrtf(x))
#define rsqrt(x) (1 / sqrt(x))
#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __powf(x, y) powf(x, y)
inline float __fdividef(float x, float y) { return x / y; }

inline unsigned __popc(unsigned bits) { return __builtin_popcount(bits); }
inline unsigned __popcll(unsigned long long bits) { return __builtin_popcountll(bits); }
inline unsigned __ffs(unsigned bits) { return __builtin_ffs(bits); }
inline unsigned __ffsll(unsigned long long bits) { return __builtin_ffsll(bits); }
inline int __clz(int bits) { return bits ? __builtin_clz(bits) : 32; }
inline int __clzll(long long bits) { return bits ? __builtin_clzll(bits) : 64; }
inline int __float_as_int(float value) { return __builtin_bit_cast(int, value); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
template <class T> T __ldg(const T *address) { return *address; }
inline long long clock64() { return __builtin_ia32_rdtsc(); }
