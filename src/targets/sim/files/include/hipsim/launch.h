// Kernel launches. The build rewrites `KERNEL<<<SHAPE>>>` as
//
//   hipsim::launch("KERNEL", {SHAPE}, ADDRESS_LAMBDA, CALL_LAMBDA)
//
// The first lambda is usable only if KERNEL names one function. Its parameter types then convert
// the arguments on the host, as HIP does. The second lets the compiler pick an overload or deduce
// template arguments.
#pragma once

#include <stdlib.h>

#include "../hip/hip_runtime_api.h"

#define HIP_KERNEL_NAME(...) __VA_ARGS__
#ifndef HIP_TEMPLATE_KERNEL_LAUNCH
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...)                               \
  (kernel)<<<(grid), (block), (shared), (stream)>>>(__VA_ARGS__)
#endif

namespace hipsim {

template <class T> struct Same { typedef T type; };

// The build leaves a function whose name holds this type out of the line table.
struct LaunchTag {};

enum class Grid { ordinary, cooperative };

struct Shape {
  dim3 grid, block;
  size_t shared_bytes;
  hipStream_t stream;
  Grid kind = Grid::ordinary;
  Shape(dim3 grid, dim3 block, size_t shared_bytes = 0, hipStream_t stream = nullptr)
      : grid(grid), block(block), shared_bytes(shared_bytes), stream(stream) {}
};

// Copies the bytes of CLOSURE, which each lane then hands to RUN.
hipError_t enqueue(const char *name, const Shape &shape, void (*run)(void *), const void *closure,
                   size_t size);

template <class Closure>
hipError_t enqueue(const char *name, const Shape &shape, const Closure &closure)
{
  return enqueue(name, shape, [](void *copy) { (*(Closure *)copy)(); }, &closure, sizeof closure);
}

template <class Call> struct Deducing {
  const char *name;
  Shape shape;
  Call call;
  template <class... A> void operator()(A... arguments) const
  {
    enqueue(name, shape, [=, call = call] { call(LaunchTag(), arguments...); });
  }
};

template <class Call, class... P> struct Converting {
  Deducing<Call> deducing;
  void (*kernel)(P...);
  void operator()(P... arguments) const
  {
    enqueue(deducing.name, deducing.shape, [=, kernel = kernel] { kernel(arguments...); });
  }
  // Default arguments are no part of a function's type.
  template <class... A, class = char[sizeof...(A) < sizeof...(P) ? 1 : -1]>
  void operator()(A... arguments) const
  {
    deducing(arguments...);
  }
};

template <class Tag, class... P> auto address_of(Tag, void (*kernel)(P...)) { return kernel; }

template <class Call, class... P>
Converting<Call, P...> converting(Deducing<Call> deducing, void (*kernel)(P...))
{
  return {deducing, kernel};
}

template <class Address, class Call>
auto choose(int, Address address, Deducing<Call> deducing)
    -> decltype(converting(deducing, address(LaunchTag())))
{
  return converting(deducing, address(LaunchTag()));
}

template <class Address, class Call> Deducing<Call> choose(long, Address, Deducing<Call> deducing)
{
  return deducing;
}

template <class Address, class Call>
auto launch(const char *name, Shape shape, Address address, Call call)
{
  return choose(0, address, Deducing<Call>{name, shape, call});
}

inline void *take_next(void **&arguments) { return *arguments++; }

// The build rewrites `hipLaunchKernel((const void *)KERNEL, ...)`, and its cooperative form, as a
// call of this, without the cast: only the kernel's type tells what ARGUMENTS points to.
template <class... P>
hipError_t enqueue_packed(Grid kind, const char *name, void (*kernel)(P...), dim3 grid, dim3 block,
                          [[maybe_unused]] void **arguments, size_t shared_bytes = 0,
                          hipStream_t stream = nullptr)
{
  struct Launch {
    hipError_t error;
    Launch(LaunchTag, const char *name, Shape shape, void (*kernel)(P...), P... values)
        : error(enqueue(name, shape, [=] { kernel(values...); })) {}
  };
  Shape shape(grid, block, shared_bytes, stream);
  shape.kind = kind;
  // Within braces, the arguments are taken in order.
  return Launch{LaunchTag(), name, shape, kernel, *(P *)take_next(arguments)...}.error;
}

template <class... Rest> hipError_t enqueue_packed(Grid, const char *, const void *, Rest...)
{
  static_assert(!sizeof...(Rest), "sim does not have a launch through a void *: name the kernel");
  return hipErrorInvalidValue;
}

} // namespace hipsim

#ifdef HIP_TEMPLATE_KERNEL_LAUNCH
// As in HIP it is then a function, so a kernel's name may hold commas. The name itself is lost.
template <class... A, class Kernel = void (*)(A...)>
void hipLaunchKernelGGL(Kernel kernel, const dim3 &grid, const dim3 &block, unsigned shared_bytes,
                        hipStream_t stream, A... arguments)
{
  auto call = [kernel](hipsim::LaunchTag, A... values) { kernel(values...); };
  hipsim::Deducing<decltype(call)>{"kernel", {grid, block, shared_bytes, stream}, call}(arguments...);
}
#endif
