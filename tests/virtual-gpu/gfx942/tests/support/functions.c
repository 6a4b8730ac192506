/* Functions of three numbers, which must give the same results on the host and on a wave.

   For the GPU, each has two entries: lanes_NAME, and uniform_NAME, whose arguments the compiler knows to be the
   same in all lanes, so that it uses scalar instructions.  On the host, this is a program that prints the results
   for seeded arguments.  */

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long u64;
typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long i64;

#define INLINE static inline __attribute__ ((always_inline))

#ifdef __AMDGCN__

INLINE u64 first_lane (u64 x)
{
  return (u32) __builtin_amdgcn_readfirstlane (x) | (u64) __builtin_amdgcn_readfirstlane (x >> 32) << 32;
}

#define ENTRIES(name) \
  u64 lanes_##name (u64 a, u64 b, u64 c) { return name (a, b, c); } \
  u64 uniform_##name (u64 a, u64 b, u64 c) { return name (first_lane (a), first_lane (b), first_lane (c)); }

/* Each lane has 64 bytes of LDS and of global memory.  */
#define LANE __builtin_amdgcn_mbcnt_hi (~0u, __builtin_amdgcn_mbcnt_lo (~0u, 0))
#define LOCAL __attribute__ ((address_space (3)))
#define GLOBAL __attribute__ ((address_space (1)))
#define LOCAL_BYTES ((LOCAL u8 *) 0 + 64 * LANE)
#define GLOBAL_BYTES ((GLOBAL u8 *) 0x100000 + 64 * LANE)

#else

#include <stdio.h>
#include <stdlib.h>

static _Alignas (16) u8 bytes[64];
#define LOCAL
#define GLOBAL
#define LOCAL_BYTES bytes
#define GLOBAL_BYTES bytes

static struct { const char *name; u64 (*function) (u64, u64, u64); } functions[512];
static int count;

#define ENTRIES(name_) \
  __attribute__ ((constructor)) static void add_##name_ (void) \
  { functions[count].name = #name_; functions[count++].function = name_; }

static u64 random_bits (void) { return (u64) mrand48 () << 32 | (u32) mrand48 (); }

/* Half of the words lie next to a power of two, where carries and signs change.  */
static u32 random_word (void)
{
  u32 edge = (u32) (1ul << lrand48 () % 33) + lrand48 () % 3 - 1;
  return lrand48 () % 2 ? random_bits () : lrand48 () % 4 ? edge : -edge;
}

static u64 random_number (void) { return (u64) (lrand48 () % 4 ? random_word () : 0) << 32 | random_word (); }

int main (int argc, char **argv)
{
  srand48 (atol (argv[1]));
  for (int i = 0; i < count; i++)
    for (int round = 0; round < 256; round++)
      {
        u64 a = random_number (), b = lrand48 () % 8 ? random_number () : a, c = random_number ();
        printf ("%s %lu %lu %lu %lu\n", functions[i].name, a, b, c, functions[i].function (a, b, c));
      }
}

#endif

#define FUNCTION(name) INLINE u64 name (u64 a, u64 b, u64 c); ENTRIES (name) INLINE u64 name (u64 a, u64 b, u64 c)
#define TYPED(name, T, expression) FUNCTION (name##_##T) { T x = a, y = b, z = c; (void) y, (void) z; return (T) (expression); }
#define WIDE(name, expression) \
  TYPED (name, u32, expression) TYPED (name, i32, expression) TYPED (name, u64, expression) TYPED (name, i64, expression)
#define ALL(name, expression) WIDE (name, expression) TYPED (name, u16, expression) TYPED (name, i16, expression)
#define BITS (8 * sizeof x)

ALL (add, x + y)
ALL (subtract, x - y)
ALL (multiply, x * y)
ALL (left, x << (y & (BITS - 1)))
ALL (right, x >> (y & (BITS - 1)))
ALL (less, x < y)
ALL (at_most, x <= y)
ALL (equal, x == y)
ALL (unequal, x != y)
ALL (at_least, x >= y)
ALL (greater, x > y)
WIDE (divide, y == 0 || y == -1 ? z : x / y)
WIDE (remainder, y == 0 || y == -1 ? z : x % y)
WIDE (by_constant, x / 7 + y % 1000)
WIDE (multiply_add, x * y + z)
WIDE (add_three, x + y + z)
WIDE (add_shift, (x + y) << 3)
WIDE (shift_add, ((x << 1) + y) ^ ((y << 2) + z) ^ ((z << 3) + x) ^ ((x << 4) + z))
WIDE (shift_or, x << 5 | y)
WIDE (and_or, (x & y) | z)
WIDE (or_three, x | y | z)
WIDE (xor_add, (x ^ y) + z)
WIDE (and_not, (x & ~y) + (y | ~z) + ~x * z)
WIDE (insert, (x & z) | (y & ~z))
WIDE (minimum, x < y ? x : y)
WIDE (maximum, x > y ? x : y)
WIDE (choose, z & 8 ? x : y)
WIDE (constants, (x + 1234) * 300 - 0x12345678 + (y ^ 0x3f800000) + (z & 0x80000000) - 16)
WIDE (against_constants, (x == 300) + 2 * (y != 511) + 4 * (z > 1023) + 8 * (x < 257) + 16 * (y > -2000) + 32 * (z < 40000))
TYPED (less_constant, u32, (x - 40) * (y - 1000))
TYPED (add_constant, i32, (x * y + 1000) * (z * x - 2000))
TYPED (test_bits, u32, (x & 0x400 ? y : z) * (y & 0x20000 ? 77 : x))
TYPED (test_constant, i32, (x >> 22) != 511 ? y : z)
TYPED (chain, u16, (u16) ((u16) (x * y) >> 3) / (u16) 7 + (u16) ((u16) (x + z) >> 1) + (u16) ((u16) (y - z) >> 2))
TYPED (absolute, i32, x < 0 ? -x : x)
TYPED (rotate, u32, __builtin_rotateright32 (x, y))
TYPED (reverse, u32, __builtin_bitreverse32 (x))
TYPED (count, u32, __builtin_popcount (x) + y)
TYPED (count, u64, __builtin_popcountl (x))
TYPED (leading, u32, x ? __builtin_clz (x) : -1)
TYPED (leading, u64, x ? __builtin_clzl (x) : -1)
TYPED (trailing, u32, x ? __builtin_ctz (x) : -1)
TYPED (trailing, u64, x ? __builtin_ctzl (x) : -1)
TYPED (field, u32, x >> 5 & 0x7ff)
TYPED (field, i32, x << 7 >> 20)
TYPED (any_field, u32, x >> (y & 31) & ((1u << (z & 31)) - 1))
TYPED (set_bits, u32, (x | 0x100000) * (y & ~0x4000))
TYPED (narrow, i32, (i8) x + (i16) y + (u8) z)
TYPED (parts, u32, (x >> 16) + (y >> 8 & 0xff) + ((u8) z == (u8) (x >> 24)) + ((x + z) << 16))
TYPED (signed_parts, i32, (x >> 24) * (y >> 16))
TYPED (multiply_24, u32, (x & 0xffffff) * (y & 0xffffff))
TYPED (multiply_24, i32, (x << 8 >> 8) * (y << 8 >> 8))
TYPED (multiply_add_24, u32, (x & 0xffffff) * (y & 0xffffff) + z)
TYPED (multiply_add_24, i32, (x << 8 >> 8) * (y << 8 >> 8) + z)
TYPED (high, u32, (u64) x * y >> 32)
TYPED (high, i32, (i64) x * y >> 32)
TYPED (widening, i64, (i64) (i32) x * (i32) y + z)
TYPED (high, u64, (unsigned __int128) x * y >> 64)
TYPED (carry, u64, ((unsigned __int128) x + y - z) >> 63)

/* Which NaN comes out differs between machines.  */
INLINE float f32 (u32 bits) { return __builtin_bit_cast (float, bits); }
INLINE double f64 (u64 bits) { return __builtin_bit_cast (double, bits); }
INLINE u32 bits32 (float x)
{
  u32 bits = __builtin_bit_cast (u32, x);
  return bits << 1 > 0xff000000 ? 1 : bits;
}
INLINE u64 bits64 (double x)
{
  u64 bits = __builtin_bit_cast (u64, x);
  return bits << 1 > 0xffe0000000000000 ? 1 : bits;
}

#define FLOAT(name, expression) FUNCTION (name) { return expression; }
FLOAT (add_f32, bits32 (f32 (a) + f32 (b)))
FLOAT (subtract_f32, bits32 (f32 (a) - f32 (b)))
FLOAT (multiply_f32, bits32 (f32 (a) * f32 (b)))
FLOAT (fused_f32, bits32 (__builtin_fmaf (f32 (a), -f32 (b), __builtin_fabsf (f32 (c)))))
FLOAT (truncate_f32, bits32 (__builtin_truncf (f32 (a))))
FLOAT (add_f64, bits64 (f64 (a) - f64 (b) + 0.5 + 1024.0))
FLOAT (multiply_f64, bits64 (f64 (a) * f64 (b)))
FLOAT (fused_f64, bits64 (__builtin_fma (f64 (a), f64 (b), f64 (c))))
FLOAT (fused_signs_f64, bits64 (__builtin_fma (-f64 (a), __builtin_fabs (f64 (b)), -f64 (c))))
FLOAT (fused_constant_f32, bits32 (__builtin_fmaf (f32 (a), f32 (b), 10.0f)))
FLOAT (to_f32, bits32 ((i32) a) + (u64) bits32 ((u32) b) * 3 + (u64) bits32 (f64 (c)) * 5)
FLOAT (to_f64, bits64 ((i32) a) + bits64 ((u32) b) * 3 + bits64 (f32 (c)) * 5)
FLOAT (from_floats, (i32) ((i32) a * 0.3f) + (u64) (u32) ((u32) b * 0.7f) * 3 + (i32) ((i32) c * 0.9) * 5l)

FUNCTION (divergent_loops)
{
  u64 sum = 0;
  for (u32 i = 0; i < (a & 15); i++)
    {
      if (b >> i & 1)
        continue;
      for (u32 j = i; j < (c & 15); j++)
        if ((sum += a >> j) % 8 == 0)
          break;
    }
  return sum;
}

__attribute__ ((noinline)) static u64 recurse (u64 a, u32 depth) { return depth ? recurse (a * 3, depth - 1) / 2 + a : a; }
FUNCTION (calls) { return recurse (a, b & 7); }

typedef u32 u32x3 __attribute__ ((ext_vector_type (3)));
typedef u32 u32x4 __attribute__ ((ext_vector_type (4)));

/* Stores and loads of every width, at places that differ between the lanes.  */
#define ACCESSES(name, SPACE, start) \
  FUNCTION (name) \
  { \
    _Alignas (16) u8 own[64]; \
    (void) own; \
    SPACE u8 *p = start; \
    for (int i = 0; i < 8; i++) \
      ((volatile SPACE u64 *) p)[i] = a * (i + 1); \
    ((volatile SPACE u32x4 *) p)[c & 3] = (u32x4) {b, b >> 32, c, c >> 32}; \
    ((volatile SPACE u32 *) p)[c >> 2 & 15] = b; \
    ((volatile SPACE u16 *) p)[c >> 6 & 31] = a; \
    ((volatile SPACE u8 *) p)[c >> 11 & 63] = b; \
    u32x4 four = ((volatile SPACE u32x4 *) p)[b & 3]; \
    return four.x + 3 * four.y + 5 * four.z + 7 * four.w + ((volatile SPACE u64 *) p)[b >> 2 & 7] \
           + ((volatile SPACE u32 *) p)[b >> 5 & 15] + ((volatile SPACE u16 *) p)[b >> 9 & 31] \
           + ((volatile SPACE i16 *) p)[b >> 14 & 31] + ((volatile SPACE u8 *) p)[b >> 19 & 63] \
           + ((volatile SPACE i8 *) p)[b >> 25 & 63]; \
  }

/* Hides from the compiler which memory a pointer is in, so that it uses flat addresses.  */
INLINE u8 *hidden (u8 *pointer)
{
  u8 *volatile copy = pointer;
  return copy;
}

ACCESSES (scratch, , own)
ACCESSES (local, LOCAL, LOCAL_BYTES)
ACCESSES (global, GLOBAL, GLOBAL_BYTES)
ACCESSES (flat_scratch, , hidden (own))
ACCESSES (flat_local, , hidden ((u8 *) LOCAL_BYTES))
ACCESSES (flat_global, , hidden ((u8 *) GLOBAL_BYTES))

#define BARRIER __asm__ volatile ("" ::: "memory")

/* Neighbouring accesses, which the compiler merges.  */
#define MERGED(name, SPACE, start) \
  FUNCTION (name) \
  { \
    SPACE u32 *words = (SPACE u32 *) __builtin_assume_aligned ((u8 *) start, 16); \
    SPACE u64 *pairs = (SPACE u64 *) words; \
    words[0] = a, words[1] = b, words[2] = c; \
    BARRIER; \
    words[4] = b >> 9, words[7] = c >> 9; \
    BARRIER; \
    pairs[4] = a, pairs[7] = c; \
    BARRIER; \
    u64 sum = words[0] + 3 * words[1] + 5 * words[2]; \
    BARRIER; \
    sum += words[4] - words[7]; \
    BARRIER; \
    return sum + pairs[4] - 3 * pairs[7] + ((SPACE i8 *) words)[a & 7] + ((SPACE i16 *) words)[b & 3]; \
  }

MERGED (merged_local, LOCAL, LOCAL_BYTES)
MERGED (merged_global, GLOBAL, GLOBAL_BYTES)

FUNCTION (atomics_32)
{
  GLOBAL u32 *p = (GLOBAL u32 *) GLOBAL_BYTES;
  *p = a;
  u64 sum = __atomic_fetch_add (p, b, __ATOMIC_SEQ_CST);
  sum += __atomic_fetch_sub (p, c, __ATOMIC_RELAXED);
  sum += __atomic_fetch_and (p, b >> 8, __ATOMIC_RELAXED);
  sum += __atomic_fetch_or (p, c >> 8, __ATOMIC_RELAXED);
  sum += __atomic_exchange_n (p, a, __ATOMIC_RELAXED);
  sum += __sync_val_compare_and_swap (p, b, c);
  return sum * 3 + *p;
}

FUNCTION (atomics_64)
{
  u64 *p = (u64 *) hidden (c & 1 ? (u8 *) GLOBAL_BYTES : (u8 *) LOCAL_BYTES);
  *p = a;
  u64 sum = __atomic_fetch_add (p, b, __ATOMIC_SEQ_CST);
  sum += __atomic_exchange_n (p, a, __ATOMIC_RELAXED);
  sum += __sync_val_compare_and_swap (p, b, c);
  return sum * 3 + *p;
}
