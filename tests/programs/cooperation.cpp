// Shared memory, barriers, atomics and cross-lane operations.
#include "../../programs/support.h"

template <class T> __global__ void reduce(T *sums)
{
  extern __shared__ T partial[];
  int i = threadIdx.x;
  partial[i] = blockIdx.x * blockDim.x + i;
  for (int half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (i < half)
      partial[i] += partial[i + half];
  }
  if (i == 0)
    atomicAdd(sums, partial[0]);
}

extern __shared__ char outside[];

__global__ void count(int *found)
{
  __shared__ int largest;
  if (threadIdx.x == 0)
    largest = 0, outside[3] = 9;
  int thirds = __syncthreads_count(threadIdx.x % 3 == 0);
  atomicMax(&largest, threadIdx.x * 7 % 100);
  // Those that end here must not hold the barrier up.
  if (threadIdx.x >= 70)
    return;
  __syncthreads();
  if (threadIdx.x == 69)
    found[0] = thirds, found[1] = largest, found[2] = outside[3];
  atomicCAS(&found[3], 0, 1) || atomicAdd(&found[4], 1);
}

__global__ void cross(long long *found)
{
  int lane = threadIdx.x, sum = lane;
  for (int distance = 8; distance > 0; distance /= 2)
    sum += __shfl_down(sum, distance, 16);
  double third = __shfl(lane * 1.5, 3);
  int pair = __shfl_xor(lane, 1) * 100 + __shfl_up(lane, 2);
  long long ballot = 0, everyone = __all(lane < 32) * 10 + __any(lane == 40);
  if (lane % 2)
    ballot = __ballot(lane < 8);
  if (lane == 16)
    found[0] = sum;
  if (lane == 5)
    found[1] = third * 10, found[2] = pair, found[3] = ballot, found[4] = everyone;
}

int main()
{
  double *sum = coherent<double>();
  int *counts = coherent<int>(5);
  long long *crossed = coherent<long long>(5);
  reduce<<<50, 256, 256 * sizeof(double)>>>(sum);
  count<<<1, 100, 8>>>(counts);
  cross<<<1, 32>>>(crossed);
  finish_kernels();
  printf("sum %.0f\n", *sum);
  printf("counts %d %d %d %d\n", counts[0], counts[1], counts[2], counts[4]);
  printf("lanes %lld %lld %lld %#llx %lld\n", crossed[0], crossed[1], crossed[2], crossed[3], crossed[4]);
}
