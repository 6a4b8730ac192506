// Kernels with every kind of name. The argument chooses one by its number; with none, all run at
// once.
#include "support.h"

#define BODY { *ran = 1; }

__global__ void plain(int *ran) BODY
__global__ void overloaded(int *ran, char) BODY
__global__ void overloaded(int *ran, long) BODY
extern "C" __global__ void c_linkage(int *ran) BODY
namespace outer::inner {
__global__ void in_namespace(int *ran) BODY
}
namespace {
__global__ void anonymous(int *ran) BODY
}
template <class A, class B> __global__ void of_types(int *ran) BODY
template <int value> __global__ void of_value(int *ran) BODY
template <class... Rest> __global__ void of_pack(int *ran, Rest...) BODY
__global__ void exactly_16_chars(int *ran) BODY
__global__ void a_very_long_name_one(int *ran) BODY
__global__ void a_very_long_name_two(int *ran) BODY

int main(int argc, char **argv)
{
  start_watchdog();
  int number = 0, *ran = coherent<int>();
  hipStream_t stream = nullptr;
  auto is_chosen = [&] {
    bool chosen = argc == 1 || atoi(argv[1]) == number++;
    if (chosen)
      CHECK(hipStreamCreate(&stream));
    return chosen;
  };
  if (is_chosen()) plain<<<1, 1, 0, stream>>>(ran);
  if (is_chosen()) overloaded<<<1, 1, 0, stream>>>(ran, 'c');
  if (is_chosen()) overloaded<<<1, 1, 0, stream>>>(ran, 1L);
  if (is_chosen()) c_linkage<<<1, 1, 0, stream>>>(ran);
  if (is_chosen()) outer::inner::in_namespace<<<1, 1, 0, stream>>>(ran);
  if (is_chosen()) anonymous<<<1, 1, 0, stream>>>(ran);
  if (is_chosen()) of_types<int, long><<<1, 1, 0, stream>>>(ran);
  if (is_chosen()) of_value<7><<<1, 1, 0, stream>>>(ran);
  if (is_chosen()) of_pack<<<1, 1, 0, stream>>>(ran, 'c', 1L);
  if (is_chosen()) exactly_16_chars<<<1, 1, 0, stream>>>(ran);
  if (is_chosen()) a_very_long_name_one<<<1, 1, 0, stream>>>(ran);
  if (is_chosen()) a_very_long_name_two<<<1, 1, 0, stream>>>(ran);
  finish_kernels();
  return !*ran;
}
