// The runtime runs host functions that are named like our kernels, before the first launch.
//
// Source: CLR's Device::createBlitProgram compiles kernels in the process, through comgr and LLVM.
// Under HIP 7.2.4, `break add` stopped in llvm::StringTableBuilder::add.
// Trace: \d+ namesakes of device functions ran
#include <stdio.h>

#include "runtime_start.h"

static int calls;

// The test writes device_functions.h from the sources in programs/.
namespace llvm {
#define DEVICE_FUNCTION(name) \
  __attribute__((noipa)) void name() { calls++; }
#include "device_functions.h"
#undef DEVICE_FUNCTION
} // namespace llvm

static AtRuntimeStart compile_blit_kernels([] {
#define DEVICE_FUNCTION(name) llvm::name();
#include "device_functions.h"
  fprintf(stderr, ":3:devprogram.cpp :1 : 1 us: %d namesakes of device functions ran\n", calls);
});
