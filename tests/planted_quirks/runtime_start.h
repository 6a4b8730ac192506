// Lets a quirk of the preloaded library act when the GPU runtime starts, and in no other process.
#pragma once

#include <stdlib.h>
#include <string.h>

struct AtRuntimeStart {
  static inline AtRuntimeStart *all;
  static inline bool has_started;
  void (*action)();
  AtRuntimeStart *next;
  explicit AtRuntimeStart(void (*action)()) : action(action), next(all) { all = this; }
};

// The first thing that sim's runtime does is to ask for its wave size.
extern "C" __attribute__((weak)) char *getenv(const char *name) noexcept
{
  if (!AtRuntimeStart::has_started && !strcmp(name, "GDBCASES_SIM_WAVE_SIZE")) {
    AtRuntimeStart::has_started = true;
    for (AtRuntimeStart *each = AtRuntimeStart::all; each; each = each->next)
      each->action();
  }
  return secure_getenv(name);
}
