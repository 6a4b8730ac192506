// dim3 and the short vectors.
#pragma once

#define HIPSIM_VECTORS(name, T)                                                                    \
  struct name##1 { T x; };                                                                         \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                               \
  struct name##3 { T x, y, z; };                                                                   \
  struct alignas(4 * sizeof(T)) name##4 { T x, y, z, w; };                                         \
  inline name##1 make_##name##1(T x) { return {x}; }                                               \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                                       \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }                               \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

HIPSIM_VECTORS(char, signed char)
HIPSIM_VECTORS(uchar, unsigned char)
HIPSIM_VECTORS(short, short)
HIPSIM_VECTORS(ushort, unsigned short)
HIPSIM_VECTORS(int, int)
HIPSIM_VECTORS(uint, unsigned)
HIPSIM_VECTORS(long, long)
HIPSIM_VECTORS(ulong, unsigned long)
HIPSIM_VECTORS(float, float)
HIPSIM_VECTORS(double, double)
#undef HIPSIM_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};
