// Ten bytes in each kind of memory. The kernel hands back what it finds in them afterwards.
#include "support.h"

constexpr int BYTES = 10;

struct alignas(8) Bytes {
  unsigned char at[BYTES];
};

__device__ Bytes in_global;

__global__ void fill(Bytes *found)
{
  __shared__ Bytes in_shared;
  Bytes in_local;
  for (int i = 0; i < BYTES; i++)
    in_local.at[i] = in_global.at[i] = in_shared.at[i] = 0x10 + i;
  found[0] = in_local; // all are filled
  found[1] = in_global;
  found[2] = in_shared;
}

int main()
{
  start_watchdog();
  Bytes *found = coherent<Bytes>(3);
  fill<<<1, 1>>>(found);
  finish_kernels();
  for (int kind = 0; kind < 3; kind++)
    for (int i = 0; i < BYTES; i++)
      printf("%02x%c", found[kind].at[i], i + 1 < BYTES ? ' ' : '\n');
  return 0;
}
