// The runtime prints warnings of its own amid the program's output, at its start and at the exit.
//
// Source: the log in ROCgdb's pull request 216. HIP 7.2.4 was also seen to warn at the exit.
// Trace: Secondary CUID not available
#include <stdio.h>

#include "runtime_start.h"

static void warn() { fputs("Secondary CUID not available: AMDCUID support not enabled.\n", stderr); }

static AtRuntimeStart warnings([] {
  warn();
  atexit(warn);
});
