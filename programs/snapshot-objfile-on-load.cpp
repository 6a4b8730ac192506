// Loads a code object from memory, launches its kernel, and ruins that memory under it.
#include "support.h"

#include <algorithm>
#include <elf.h>
#include <fstream>
#include <iterator>
#include <vector>

// The ELF file may lie inside a bundle.
static void misplace_sections(std::vector<char> &image)
{
  char *elf = static_cast<char *>(memmem(image.data(), image.size(), ELFMAG, SELFMAG));
  if (!elf) {
    fprintf(stderr, "the code object holds no ELF file\n");
    exit(EXIT_FAILURE);
  }
  memset(elf + offsetof(Elf64_Ehdr, e_shoff), 0x7f, sizeof(Elf64_Off));
}

int main(int argc, char **argv)
{
  start_watchdog();
  if (argc != 3) {
    fprintf(stderr, "usage: %s CODE-OBJECT zero|shoff\n", argv[0]);
    return EXIT_FAILURE;
  }
  std::ifstream file(argv[1], std::ios::binary);
  std::vector<char> image(std::istreambuf_iterator<char>(file), {});
  if (image.empty()) {
    fprintf(stderr, "cannot read %s\n", argv[1]);
    return EXIT_FAILURE;
  }

  int *may_sign = coherent<int>(), *signature = coherent<int>();
  hipModule_t module;
  hipFunction_t kernel;
  CHECK(hipModuleLoadData(&module, image.data()));
  CHECK(hipModuleGetFunction(&kernel, module, "module_kernel"));
  void *arguments[] = {&may_sign, &signature};
  CHECK(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr));

  if (strcmp(argv[2], "zero") == 0)
    std::fill(image.begin(), image.end(), 0);
  else
    misplace_sections(image);
  printf("the image is ruined\n");
  __atomic_store_n(may_sign, 1, __ATOMIC_RELEASE);

  finish_kernels();
  CHECK(hipModuleUnload(module));
  return *signature != 42;
}
