// One wave of 32 work-items goes through three branches: two that split it, and one that does not.
#include "support.h"

constexpr int ITEMS = 32;

__device__ int inner(int value)
{
  return value + 100; // in inner
} // inner's brace

__device__ int outer(int value)
{
  return inner(value); // in outer
} // outer's brace

__device__ int branch(int item)
{
  int value = item; // start
  if (item % 2) {   // first test
    value += 1;     // odd 1
    value *= 2;     // odd 2
  } else {          // odd brace
    value += 3;     // even 1
    value *= 4;     // even 2
  }
  if (item % 2)           // second test
    value = outer(value); // odd call
  else
    value -= 5;     // even 3
  if (item > ITEMS) // third test
    value = 0;
  else
    value += 7; // everybody
  return value; // end
}

__global__ void kernel(int *results)
{
  results[threadIdx.x] = branch(threadIdx.x);
}

int main()
{
  start_watchdog();
  int *results = coherent<int>(ITEMS), wrong = 0;
  kernel<<<1, ITEMS>>>(results);
  finish_kernels();
  for (int item = 0; item < ITEMS; item++)
    wrong += results[item] != (item % 2 ? 2 * item + 109 : 4 * item + 14);
  return wrong != 0;
}
