// Device globals. HIP is given only the address of one, so its size comes from the executable.
#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime.h"

using namespace hipsim;

extern "C" const char __ehdr_start[];

namespace {

struct {
  const Elf64_Sym *first;
  size_t count;
  uint64_t load_bias;
} symbol_table;

void read_symbol_table()
{
  int file = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
  auto image = (const char *)mmap(nullptr, lseek(file, 0, SEEK_END), PROT_READ, MAP_PRIVATE, file, 0);
  if (image == MAP_FAILED)
    fail("read the program's symbols");
  close(file);
  auto header = (const Elf64_Ehdr *)image;
  symbol_table.load_bias = header->e_type == ET_DYN ? uint64_t(__ehdr_start) : 0;
  auto sections = (const Elf64_Shdr *)(image + header->e_shoff);
  for (unsigned i = 0; i < header->e_shnum; i++) {
    if (sections[i].sh_type == SHT_SYMTAB) {
      symbol_table.first = (const Elf64_Sym *)(image + sections[i].sh_offset);
      symbol_table.count = sections[i].sh_size / sizeof(Elf64_Sym);
    }
  }
}

// 0 if no variable starts there.
size_t size_of_variable(const void *address)
{
  initialize();
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, read_symbol_table);
  for (size_t i = 0; i < symbol_table.count; i++) {
    const Elf64_Sym &symbol = symbol_table.first[i];
    if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size &&
        symbol.st_value + symbol_table.load_bias == uint64_t(address))
      return symbol.st_size;
  }
  return 0;
}

hipError_t check_part(const void *symbol, size_t offset, size_t size)
{
  size_t whole = size_of_variable(symbol);
  if (!whole)
    return report(hipErrorInvalidSymbol);
  return offset > whole || size > whole - offset ? report(hipErrorInvalidValue) : hipSuccess;
}

} // namespace

hipError_t hipGetSymbolAddress(void **address, const void *symbol)
{
  hipError_t error = address ? check_part(symbol, 0, 0) : report(hipErrorInvalidValue);
  if (!error)
    *address = (void *)symbol;
  return error;
}

hipError_t hipGetSymbolSize(size_t *size, const void *symbol)
{
  hipError_t error = size ? check_part(symbol, 0, 0) : report(hipErrorInvalidValue);
  if (!error)
    *size = size_of_variable(symbol);
  return error;
}

hipError_t hipMemcpyToSymbol(const void *symbol, const void *from, size_t size, size_t offset,
                             hipMemcpyKind kind)
{
  hipError_t error = check_part(symbol, offset, size);
  return error ? error : hipMemcpy((char *)symbol + offset, from, size, kind);
}

hipError_t hipMemcpyFromSymbol(void *to, const void *symbol, size_t size, size_t offset,
                               hipMemcpyKind kind)
{
  hipError_t error = check_part(symbol, offset, size);
  return error ? error : hipMemcpy(to, (const char *)symbol + offset, size, kind);
}

hipError_t hipMemcpyToSymbolAsync(const void *symbol, const void *from, size_t size, size_t offset,
                                  hipMemcpyKind kind, hipStream_t stream)
{
  hipError_t error = check_part(symbol, offset, size);
  return error ? error : hipMemcpyAsync((char *)symbol + offset, from, size, kind, stream);
}

hipError_t hipMemcpyFromSymbolAsync(void *to, const void *symbol, size_t size, size_t offset,
                                    hipMemcpyKind kind, hipStream_t stream)
{
  hipError_t error = check_part(symbol, offset, size);
  return error ? error : hipMemcpyAsync(to, (const char *)symbol + offset, size, kind, stream);
}
