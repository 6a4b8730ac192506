// dim3 and the short vectors.
#pragma once

template <class T, unsigned N> struct HIP_vector_type;

// The members are each vector's own, so that a debugger prints `{x = 1, y = 2}`.
template <class T> struct HIP_vector_type<T, 1> {
  typedef T value_type;
  T x;
  HIP_vector_type() = default;
  constexpr HIP_vector_type(T x) : x(x) {}
};
template <class T> struct alignas(2 * sizeof(T)) HIP_vector_type<T, 2> {
  typedef T value_type;
  T x, y;
  HIP_vector_type() = default;
  constexpr explicit HIP_vector_type(T all) : x(all), y(all) {}
  template <class X, class Y> constexpr HIP_vector_type(X x, Y y) : x(x), y(y) {}
};
template <class T> struct HIP_vector_type<T, 3> {
  typedef T value_type;
  T x, y, z;
  HIP_vector_type() = default;
  constexpr explicit HIP_vector_type(T all) : x(all), y(all), z(all) {}
  template <class X, class Y, class Z> constexpr HIP_vector_type(X x, Y y, Z z) : x(x), y(y), z(z) {}
};
template <class T> struct alignas(4 * sizeof(T)) HIP_vector_type<T, 4> {
  typedef T value_type;
  T x, y, z, w;
  HIP_vector_type() = default;
  constexpr explicit HIP_vector_type(T all) : x(all), y(all), z(all), w(all) {}
  template <class X, class Y, class Z, class W>
  constexpr HIP_vector_type(X x, Y y, Z z, W w) : x(x), y(y), z(z), w(w) {}
};

#define HIPSIM_FOR_VECTORS template <class T, unsigned N>
#define HIPSIM_VECTOR HIP_vector_type<T, N>
#define HIPSIM_SCALAR typename HIP_vector_type<T, N>::value_type
#define HIPSIM_OPERATOR(op)                                                                        \
  HIPSIM_FOR_VECTORS HIPSIM_VECTOR &operator op##=(HIPSIM_VECTOR &a, const HIPSIM_VECTOR &b)       \
  {                                                                                                \
    for (unsigned i = 0; i < N; i++)                                                               \
      (&a.x)[i] op##= (&b.x)[i];                                                                   \
    return a;                                                                                      \
  }                                                                                                \
  HIPSIM_FOR_VECTORS HIPSIM_VECTOR &operator op##=(HIPSIM_VECTOR &a, HIPSIM_SCALAR b)              \
  {                                                                                                \
    return a op##= HIPSIM_VECTOR(b);                                                               \
  }                                                                                                \
  HIPSIM_FOR_VECTORS HIPSIM_VECTOR operator op(HIPSIM_VECTOR a, const HIPSIM_VECTOR &b)            \
  {                                                                                                \
    return a op##= b;                                                                              \
  }                                                                                                \
  HIPSIM_FOR_VECTORS HIPSIM_VECTOR operator op(HIPSIM_VECTOR a, HIPSIM_SCALAR b)                   \
  {                                                                                                \
    return a op##= b;                                                                              \
  }                                                                                                \
  HIPSIM_FOR_VECTORS HIPSIM_VECTOR operator op(HIPSIM_SCALAR a, const HIPSIM_VECTOR &b)            \
  {                                                                                                \
    return HIPSIM_VECTOR(a) op b;                                                                  \
  }
HIPSIM_OPERATOR(+)
HIPSIM_OPERATOR(-)
HIPSIM_OPERATOR(*)
HIPSIM_OPERATOR(/)
HIPSIM_OPERATOR(%)
HIPSIM_OPERATOR(&)
HIPSIM_OPERATOR(|)
HIPSIM_OPERATOR(^)
HIPSIM_OPERATOR(<<)
HIPSIM_OPERATOR(>>)

HIPSIM_FOR_VECTORS HIPSIM_VECTOR operator-(const HIPSIM_VECTOR &a) { return a * T(-1); }
HIPSIM_FOR_VECTORS bool operator==(const HIPSIM_VECTOR &a, const HIPSIM_VECTOR &b)
{
  for (unsigned i = 0; i < N; i++)
    if ((&a.x)[i] != (&b.x)[i])
      return false;
  return true;
}
HIPSIM_FOR_VECTORS bool operator!=(const HIPSIM_VECTOR &a, const HIPSIM_VECTOR &b)
{
  return !(a == b);
}
#undef HIPSIM_OPERATOR
#undef HIPSIM_SCALAR
#undef HIPSIM_VECTOR
#undef HIPSIM_FOR_VECTORS

// As templates, the `make_` functions cost a build nothing until they are called.
#define HIPSIM_VECTORS(name, T)                                                                    \
  typedef HIP_vector_type<T, 1> name##1;                                                           \
  typedef HIP_vector_type<T, 2> name##2;                                                           \
  typedef HIP_vector_type<T, 3> name##3;                                                           \
  typedef HIP_vector_type<T, 4> name##4;                                                           \
  template <class V = name##1> constexpr V make_##name##1(T x) { return {x}; }                     \
  template <class V = name##2> constexpr V make_##name##2(T x, T y) { return {x, y}; }             \
  template <class V = name##3> constexpr V make_##name##3(T x, T y, T z) { return {x, y, z}; }     \
  template <class V = name##4> constexpr V make_##name##4(T x, T y, T z, T w)                      \
  {                                                                                                \
    return {x, y, z, w};                                                                           \
  }

HIPSIM_VECTORS(char, char)
HIPSIM_VECTORS(uchar, unsigned char)
HIPSIM_VECTORS(short, short)
HIPSIM_VECTORS(ushort, unsigned short)
HIPSIM_VECTORS(int, int)
HIPSIM_VECTORS(uint, unsigned)
HIPSIM_VECTORS(long, long)
HIPSIM_VECTORS(ulong, unsigned long)
HIPSIM_VECTORS(longlong, long long)
HIPSIM_VECTORS(ulonglong, unsigned long long)
HIPSIM_VECTORS(float, float)
HIPSIM_VECTORS(double, double)
#undef HIPSIM_VECTORS

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};
