// The arithmetic that kernels use without including anything.
#pragma once

#include <stdlib.h>

// C++'s overloads, without libstdc++'s special functions, which would triple the time of a build.
// A source that uses those gets them from standard_headers.h.
#pragma push_macro("_GLIBCXX_USE_STD_SPEC_FUNCS")
#undef _GLIBCXX_USE_STD_SPEC_FUNCS
#include <math.h>
#pragma pop_macro("_GLIBCXX_USE_STD_SPEC_FUNCS")

// Of a NaN and a number, these give the number.
template <class A, class B> auto min(A a, B b) -> decltype(a + b)
{
  return decltype(a + b)(b) < decltype(a + b)(a) || a != a ? b : a;
}
template <class A, class B> auto max(A a, B b) -> decltype(a + b)
{
  return decltype(a + b)(a) < decltype(a + b)(b) || a != a ? b : a;
}

// The C library declares these names for itself, some only in its later releases.
#define __cosf cosf
#define __exp10f exp10f
#define __expf expf
#define __log10f log10f
#define __log2f log2f
#define __logf logf
#define __powf powf
#define __sincosf sincosf
#define __sinf sinf
#define __tanf tanf
#define cospi hipsim_cospi
#define cospif hipsim_cospif
#define rsqrt hipsim_rsqrt
#define rsqrtf hipsim_rsqrtf
#define sinpi hipsim_sinpi
#define sinpif hipsim_sinpif

template <class T> auto rsqrt(T x) -> decltype(sqrt(x)) { return 1 / sqrt(x); }
inline float rsqrtf(float x) { return 1 / sqrtf(x); }
inline double rcbrt(double x) { return 1 / cbrt(x); }
inline float rcbrtf(float x) { return 1 / cbrtf(x); }
inline double rhypot(double x, double y) { return 1 / hypot(x, y); }
inline float rhypotf(float x, float y) { return 1 / hypotf(x, y); }
inline double norm3d(double x, double y, double z) { return hypot(hypot(x, y), z); }
inline float norm3df(float x, float y, float z) { return norm3d(x, y, z); }
inline double normcdf(double x) { return erfc(-x * M_SQRT1_2) / 2; }
inline float normcdff(float x) { return normcdf(x); }
inline double sinpi(double x)
{
  // Brought near 0 first, so that a whole number gives exactly 0.
  double whole = rint(x);
  return (fmod(whole, 2) == 0 ? 1 : -1) * sin(M_PI * (x - whole));
}
inline double cospi(double x) { return sinpi(0.5 - fabs(remainder(x, 2))); }
inline float sinpif(float x) { return sinpi(x); }
inline float cospif(float x) { return cospi(x); }
inline float fdividef(float x, float y) { return x / y; }
inline float __fdividef(float x, float y) { return x / y; }
inline float __saturatef(float x) { return x < 0 ? 0 : x > 1 ? 1 : x; }

inline float __fadd_rn(float x, float y) { return x + y; }
inline float __fsub_rn(float x, float y) { return x - y; }
inline float __fmul_rn(float x, float y) { return x * y; }
inline float __fdiv_rn(float x, float y) { return x / y; }
inline float __fmaf_rn(float x, float y, float z) { return fmaf(x, y, z); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __fsqrt_rn(float x) { return sqrtf(x); }
inline float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }
inline double __dadd_rn(double x, double y) { return x + y; }
inline double __dsub_rn(double x, double y) { return x - y; }
inline double __dmul_rn(double x, double y) { return x * y; }
inline double __ddiv_rn(double x, double y) { return x / y; }
inline double __fma_rn(double x, double y, double z) { return fma(x, y, z); }
inline double __dsqrt_rn(double x) { return sqrt(x); }

#define HIPSIM_ROUNDINGS(name, To, From)                                                           \
  inline To name##_rd(From x) { return floor(x); }                                                 \
  inline To name##_rn(From x) { return rint(x); }                                                  \
  inline To name##_ru(From x) { return ceil(x); }                                                  \
  inline To name##_rz(From x) { return x; }
HIPSIM_ROUNDINGS(__float2int, int, float)
HIPSIM_ROUNDINGS(__float2uint, unsigned, float)
HIPSIM_ROUNDINGS(__double2int, int, double)
#undef HIPSIM_ROUNDINGS
inline float __int2float_rn(int x) { return x; }
inline float __uint2float_rn(unsigned x) { return x; }
inline double __int2double_rn(int x) { return x; }
inline float __double2float_rn(double x) { return x; }
