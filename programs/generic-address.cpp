// Each lane holds generic pointers to its own private variables, and at the end reports what
// those hold. The second pointer is to a word that lies across two aligned words.
#include "support.h"

constexpr int LANES = 32;

struct Report {
  int number;
  unsigned word;
};

__global__ void point_inwards(Report *reports)
{
  volatile int number = 100 + threadIdx.x;
  alignas(4) volatile unsigned char bytes[6] = {0xa0, 0xa1, 0xa2, 0xa3, 0xa4, 0xa5};
  volatile int *to_number = &number;
  volatile unsigned *to_word = reinterpret_cast<volatile unsigned *>(&bytes[1]);

  Report *report = &reports[threadIdx.x]; // pointers are set
  report->number = *to_number;
  auto *parts = reinterpret_cast<volatile unsigned char *>(to_word); // next, the word
  for (int place = 0; place < 4; place++)
    report->word |= unsigned(parts[place]) << 8 * place;
}

int main()
{
  start_watchdog();
  Report *reports = coherent<Report>(LANES);
  point_inwards<<<1, LANES>>>(reports);
  finish_kernels();
  for (int lane = 0; lane < LANES; lane++)
    if (reports[lane].number != 100 + lane || reports[lane].word != 0xa4a3a2a1)
      printf("lane %d was changed: %d, %#x\n", lane, reports[lane].number, reports[lane].word);
  return 0;
}
