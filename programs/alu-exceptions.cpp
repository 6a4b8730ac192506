// A kernel does one operation on harmless numbers, and then on those of the command line.
// It ends with a debug trap.
#include "support.h"

enum Operation { MULTIPLY, ROOT, RECIPROCAL, DIVIDE_INTEGERS };

struct Operands {
  float a, b;
  int dividend, divisor;
};

__device__ __noinline__ void operate(Operation operation, const volatile Operands *on, volatile Operands *result)
{
  if (operation == MULTIPLY)
    result->a = on->a * on->b; // multiply
  else if (operation == ROOT)
    result->a = __builtin_amdgcn_sqrtf(on->a); // root
  else if (operation == RECIPROCAL)
    result->a = __builtin_amdgcn_rcpf(on->a); // reciprocal
  else
    result->dividend = on->dividend / on->divisor; // divide-integers
}

__global__ void calculate(Operation operation, Operands *operands)
{
  operate(operation, &operands[0], &operands[2]);
  operate(operation, &operands[1], &operands[2]); // with the given numbers
  __builtin_debugtrap();
}

int main(int argc, char **argv)
{
  start_watchdog();
  const char *names[] = {"multiply", "root", "reciprocal", "divide-integers"};
  for (Operation operation : {MULTIPLY, ROOT, RECIPROCAL, DIVIDE_INTEGERS})
    if (argc > 2 && strcmp(argv[1], names[operation]) == 0) {
      const char *a = argv[2], *b = argv[argc - 1];
      Operands *operands = coherent<Operands>(3);
      operands[0] = {4, 2, 4, 2};
      operands[1] = {strtof(a, nullptr), strtof(b, nullptr), atoi(a), atoi(b)};
      calculate<<<1, 1>>>(operation, operands);
      finish_kernels();
      return 0;
    }
  fprintf(stderr, "usage: %s multiply|root|reciprocal|divide-integers NUMBER [NUMBER]\n", argv[0]);
  return EXIT_FAILURE;
}
