// The everyday functions of kernels. It builds under hipcc too, and prints only what is wrong.

// The qualifiers need no header.
__host__ __device__ inline bool is_near(double x, double y) { return x - y < 1e-6 && y - x < 1e-6; }

#include "../../programs/support.h"

#include <hip/hip_cooperative_groups.h>

#define EXPECT(truth) (void)((truth) || printf("wrong at line %d: %s\n", __LINE__, #truth))

__global__ void maths(float half, double nan)
{
  static_assert(sizeof(sqrt(half)) == 4 && sizeof(pow(half, half)) == 4, "");
  static_assert(sizeof(std::exp(half)) == 4 && sizeof(sqrt(nan)) == 8, "");
  EXPECT(abs(-half) == half && std::abs(-half) == half && isnan(nan));
  EXPECT(min(nan, 2.0) == 2 && max(2.0, nan) == 2 && min(3, -4) == -4 && max(half, 0.f) == half);
  EXPECT(is_near(rsqrtf(0.25f), 2) && is_near(__expf(0), 1) && is_near(norm3df(2, 3, 6), 7));
  EXPECT(sinpif(3) == 0 && sinpif(-half) == -1 && cospif(1) == -1 && is_near(cospi(7. / 3), half));
  EXPECT(__saturatef(7) == 1 && __fmaf_rn(half, 6, 1) == 4 && is_near(normcdf(0), half));
  EXPECT(__float2int_rn(2.5f) == 2 && __float2int_rd(-half) == -1 && __float2int_ru(half) == 1);
}

__global__ void bits(unsigned word)
{
  EXPECT(__bitextract_u32(word, 8, 12) == 0x456 && __bitextract_u32(word, 4, 0) == 0);
  EXPECT(__bitextract_u64(uint64_t(word) << 20, 28, 16) == 0x3456);
  EXPECT(__bitinsert_u32(word, 0xfab, 4, 8) == 0x12345ab8);
  EXPECT(__brev(word) == 0x1e6a2c48 && __popc(word) == 13 && __ffs(word) == 4 && __clz(word) == 3);
  EXPECT(__byte_perm(word, 0xaabbccdd, 0x4703) == 0xddaa7812);
  EXPECT(__funnelshift_l(word, 0xff, 8) == 0xff12 && __funnelshift_r(word, 0xff, 8) == 0xff123456);
  EXPECT(__mul24(0x7fffffff, 5) == -5 && __umulhi(word, 256) == 0x12 && __sad(-2, 3, 10) == 15);
  EXPECT(__float_as_uint(1) == 0x3f800000 && __longlong_as_double(1ll << 62) == 2);
}

__global__ void vectors(float4 given)
{
  static_assert(sizeof(float3) == 12 && alignof(float4) == 16 && alignof(longlong2) == 16, "");
  float4 sum = 2.f * given - float4(1.f);
  sum += make_float4(0, 0, 0, 10);
  EXPECT(sum == make_float4(1, 3, 5, 17) && sum != given && (-sum / 2.f).y == -1.5f);
  int2 pair = {6, 9};
  EXPECT((pair % 4).x == 2 && (pair << int2(1, 2)).y == 36);
}

__global__ void lanes()
{
#if HIP_VERSION_MAJOR >= 7
  unsigned long long all = __activemask();
  int next = __shfl_down_sync(all, int(threadIdx.x), 1), first = __shfl_sync(all, next, 0);
  EXPECT(all == 0xf && first == 1 && __ballot_sync(all, threadIdx.x % 2) == 0xa);
#endif
  long long start = clock64();
  __builtin_amdgcn_s_sleep(1);
  EXPECT(clock64() > start);
}

// Each work-item takes what the one at the other end of the grid has written.
__global__ void groups(unsigned *ranks)
{
  namespace cg = cooperative_groups;
  cg::grid_group grid = cg::this_grid();
  unsigned rank = grid.thread_rank(), mirror = grid.size() - 1 - rank;
  for (unsigned turn = 1; turn <= 3; turn++) {
    ranks[rank] = rank * turn;
    grid.sync();
    EXPECT(ranks[mirror] == mirror * turn);
    grid.sync();
  }
  cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::this_thread_block());
  unsigned first = tile.shfl(rank, 0);
  EXPECT(grid.is_valid() && grid.size() == 3 * 80 && first == rank - tile.thread_rank());
}

int main()
{
  puts("checking");
  maths<<<1, 1>>>(0.5f, NAN);
  bits<<<1, 1>>>(0x12345678);
  vectors<<<1, 1>>>({1, 2, 3, 4});
  lanes<<<1, 4>>>();
  unsigned *ranks = coherent<unsigned>(3 * 80);
  void *arguments[] = {&ranks};
  EXPECT(hipLaunchCooperativeKernel(groups, 1 << 20, 80, arguments, 0, 0) ==
         hipErrorCooperativeLaunchTooLarge);
  (void)hipGetLastError();
  CHECK(hipLaunchCooperativeKernel(groups, 3, dim3(40, 2), arguments, 0, 0));
  finish_kernels();
  puts("checked the device");
}
