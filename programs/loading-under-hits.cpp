// Loads and unloads a code object while the waves of its kernel keep calling one function.
#include "support.h"

constexpr unsigned GROUPS = 128, ITEMS = 256, LOADS = 5;

static void await_a_call(volatile int *called)
{
  *called = 0;
  await(*called);
}

int main(int argc, char **argv)
{
  start_watchdog();
  if (argc != 2) {
    fprintf(stderr, "usage: %s CODE-OBJECT\n", argv[0]);
    return EXIT_FAILURE;
  }
  int *called = coherent<int>(), *may_end = coherent<int>();
  hipModule_t module;
  hipFunction_t kernel;
  CHECK(hipModuleLoad(&module, argv[1]));
  CHECK(hipModuleGetFunction(&kernel, module, "keep_calling"));
  void *arguments[] = {&called, &may_end};
  CHECK(hipModuleLaunchKernel(kernel, GROUPS, 1, 1, ITEMS, 1, 1, 0, nullptr, arguments, nullptr));

  for (unsigned i = 0; i < LOADS; i++) {
    await_a_call(called);
    hipModule_t copy;
    CHECK(hipModuleLoad(&copy, argv[1]));
    CHECK(hipModuleUnload(copy));
  }
  printf("loaded %u times\n", LOADS);

  // The program does not wait for its waves.
  __atomic_store_n(may_end, 1, __ATOMIC_RELEASE);
  return 0;
}
