// Every way to write a launch. `elsewhere` is in launches-second.cpp.
#include "../../programs/support.h"

void elsewhere(int *total);

namespace outer::inner {
template <int factor, class T> __global__ void weigh(T *total)
{
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  atomicAdd(total, factor * (x + 10 * y + 100 * z));
}
} // namespace outer::inner

struct Pair {
  int a;
  double b;
};

__global__ void say(Pair pair, const int *nothing, float real, int last = 4)
{
  printf("lane %d has %d %.1f %d %.1f %d\n", threadIdx.x, pair.a, pair.b, !nothing, sqrtf(real), last);
}

#define LAUNCH(kernel, ...) kernel<<<1, 1>>>(__VA_ARGS__)

int main()
{
  int *total = coherent<int>(3);
  ::outer::inner::weigh<2>
      <<<dim3(2, 1, 2),
         dim3(2, 3, 1 << 0)>>>
      (total);
  hipLaunchKernelGGL(HIP_KERNEL_NAME(outer::inner::weigh<1, int>), dim3(1, 2), dim3(3, 2), 0, 0, total + 1);
  elsewhere(total + 2);
  say<<<1, 2>>>({1, 2.5}, NULL, 9, 7);
  LAUNCH(say, Pair{3, 0.5}, total, 16.0f);
  finish_kernels();
  printf("totals %d %d %d, \"k<<<1, 1>>>()\"\n", total[0], total[1], total[2]);
}
