// Several waves stride through device memory, and take bits 8 to 15 out of each word.
#include "support.h"

constexpr unsigned GROUPS = 2, ITEMS = 128, WORDS = 2 * GROUPS * ITEMS;

#if defined(__NVCC__)
#define __bitextract_u32(word, offset, width) ((word) >> (offset) & ((1u << (width)) - 1))
#endif

__global__ void extract_bit_fields(const unsigned *words, unsigned *fields)
{
  unsigned first = blockIdx.x * ITEMS + threadIdx.x;
  for (unsigned index = first; index < WORDS; index += GROUPS * ITEMS) {
    unsigned word = words[index];
    unsigned field = __bitextract_u32(word, 8, 8);
    fields[index] = field; // the field is known
  }
}

int main()
{
  start_watchdog();
  unsigned on_host[WORDS], *words, *fields, wrong = 0;
  for (unsigned index = 0; index < WORDS; index++)
    on_host[index] = 0xa0005 | index << 8;
  CHECK(hipMalloc(&words, sizeof on_host));
  CHECK(hipMalloc(&fields, sizeof on_host));
  CHECK(hipMemcpy(words, on_host, sizeof on_host, hipMemcpyHostToDevice));
  extract_bit_fields<<<GROUPS, ITEMS>>>(words, fields);
  finish_kernels();
  CHECK(hipMemcpy(on_host, fields, sizeof on_host, hipMemcpyDeviceToHost));
  for (unsigned index = 0; index < WORDS; index++)
    wrong += on_host[index] != index % 256;
  printf("wrong fields: %u\n", wrong);
  return wrong != 0;
}
