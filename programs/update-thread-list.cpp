// One kernel of one wave, run twice in a row.
#include "support.h"

__global__ void mark(int *marks, int round)
{
  marks[round] = 1;
}

int main()
{
  start_watchdog();
  int *marks = coherent<int>(2);
  for (int round = 0; round < 2; round++) {
    mark<<<1, 1>>>(marks, round);
    finish_kernels();
  }
  return !(marks[0] && marks[1]); // both have ended
}
