// Device functions that return many kinds of value, most of them different on each lane.
#include "support.h"

struct Empty {};
struct OnlyStatic { static constexpr int constant = 56; };
struct Mixed { float real; short pair[2]; };
template <int size> struct Letters { char text[size]; };
union Either { int number; char text[4]; };
template <int count> struct Unions { Either items[count]; };
struct Packed { unsigned x : 4, y : 6, z : 10; };
struct Unpacked { int pair[2]; unsigned x : 4, y : 6; char letter; };
struct WithStatic { int pair[2]; static constexpr int constant = 42; float real; };
struct Split { int pair[2]; char a : 8, b : 8, : 0, c : 8, d : 8; };

__device__ volatile char sink;
__device__ Mixed mixed = {0.5f, {6, 7}};
__device__ int table[8] = {100, 101, 102, 103, 104, 105, 106, 107};

__device__ int an_int(int lane)
{
  return -7 * lane;
}

__device__ long long a_long(int lane)
{
  return (1LL << 40) + lane;
}

__device__ double a_double(int lane)
{
  return lane + 0.25;
}

__device__ bool a_bool(int lane)
{
  return lane == 3;
}

__device__ Empty an_empty(int)
{
  return {};
}

__device__ OnlyStatic only_static(int)
{
  return {};
}

__device__ Mixed a_mixed(int lane)
{
  return {1.5f, {4, short(lane)}};
}

__device__ Packed packed_bits(int lane)
{
  return {unsigned(lane), 33, 600};
}

__device__ Unpacked unpacked_bits(int lane)
{
  return {{1, lane}, 9, 33, 'q'};
}

__device__ WithStatic with_static(int lane)
{
  return {{8, lane}, 2.5f};
}

// nvcc takes neither device variables as static members, nor a flexible array.
#if !defined(__NVCC__)
struct OnlyVariable { __device__ static int variable; };
struct WithVariables { int pair[2]; __device__ static int own; float real; OnlyVariable inner; };
struct AfterEmpty { int pair[2]; Empty nothing; float real; };
struct Flexible { int length; char text[]; };

__device__ int OnlyVariable::variable = 1, WithVariables::own = 2;
__device__ AfterEmpty after_empty(int lane);

__device__ OnlyVariable only_variable(int)
{
  OnlyVariable::variable = 57;
  return {};
}

__device__ WithVariables with_variables(int lane)
{
  OnlyVariable::variable = 58;
  WithVariables::own = 59;
  return {{8, lane}, 2.5f, {}};
}

__device__ Flexible a_flexible(int lane)
{
  Flexible flexible;
  flexible.length = lane;
  return flexible;
}
#endif

__device__ Split split_bits(int lane)
{
  return {{1, lane}, 'a', 'b', 'c', 'd'};
}

__device__ int *global_pointer(int lane)
{
  return &table[lane];
}

__device__ int &global_reference(int lane)
{
  return table[lane];
}

__device__ const Mixed *structure_pointer(int)
{
  return &mixed;
}

__device__ const Mixed &structure_reference(int)
{
  return mixed;
}

__device__ int *private_pointer(int, int *local)
{
  return local;
}

__device__ int &private_reference(int, int &local)
{
  return local;
}

template <int size> __device__ Letters<size> letters(int lane)
{
  Letters<size> all;
  for (char &letter : all.text)
    letter = 'a' + lane;
  return all;
}

template <int count> __device__ Unions<count> unions(int lane)
{
  Unions<count> all;
  for (Either &item : all.items)
    item.number = 0x7a797861 + lane;
  return all;
}

// A compiler may drop a call whose result is not used.
template <class T> __device__ void keep(const T &value)
{
  sink = *reinterpret_cast<const volatile char *>(&value);
}

__global__ void call_all()
{
  int lane = threadIdx.x, local = 500 + lane;
  keep(an_int(lane));
  keep(a_long(lane));
  keep(a_double(lane));
  keep(a_bool(lane));
  keep(an_empty(lane));
  keep(only_static(lane));
  keep(a_mixed(lane));
  keep(packed_bits(lane));
  keep(unpacked_bits(lane));
  keep(with_static(lane));
#if !defined(__NVCC__)
  keep(only_variable(lane));
  keep(with_variables(lane));
  keep(after_empty(lane));
#endif
  keep(split_bits(lane));
  keep(global_pointer(lane));
  keep(global_reference(lane));
  keep(structure_pointer(lane));
  keep(structure_reference(lane));
  keep(private_pointer(lane, &local));
  keep(private_reference(lane, local));
  keep(letters<1>(lane));
  keep(letters<2>(lane));
  keep(letters<4>(lane));
  keep(letters<8>(lane));
  keep(letters<9>(lane));
  keep(letters<16>(lane));
  keep(letters<32>(lane));
  keep(unions<2>(lane));
  keep(unions<4>(lane));
  keep(unions<6>(lane));
  keep(unions<8>(lane));
  keep(unions<16>(lane));
  keep(letters<64>(lane));
  keep(letters<128>(lane));
#if !defined(__NVCC__)
  keep(a_flexible(lane));
#endif
}

#if !defined(__NVCC__)
__device__ AfterEmpty after_empty(int lane)
{
  return {{8, lane}, {}, 2.5f};
}
#endif

int main()
{
  start_watchdog();
  call_all<<<1, 8>>>();
  finish_kernels();
  return 0;
}
