// The last error of each thread, and the errors' names.
#include "runtime.h"

namespace {

HIPSIM_PRIVATE_TLS hipError_t last_error;

struct ErrorText {
  hipError_t error;
  const char *name, *meaning;
};

ErrorText text_of(hipError_t error)
{
#define TEXT(error, value, meaning) {error, #error, meaning},
  static const ErrorText texts[] = {HIPSIM_ERRORS(TEXT)};
#undef TEXT
  for (const ErrorText &text : texts)
    if (text.error == error)
      return text;
  return text_of(hipErrorUnknown);
}

} // namespace

hipError_t hipsim::report(hipError_t error) { return last_error = error; }

const char *hipGetErrorName(hipError_t error) { return text_of(error).name; }
const char *hipGetErrorString(hipError_t error) { return text_of(error).meaning; }
hipError_t hipPeekAtLastError() { return last_error; }

hipError_t hipGetLastError()
{
  hipError_t error = last_error;
  last_error = hipSuccess;
  return error;
}
