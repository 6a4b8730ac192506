// For kernels whose writes a debugger watches.
#pragma once

#include "support.h"

// A GPU reports a write some instructions late, and not at all if the wave has ended by then.
#define LET_THE_WRITE_LAND()                                                                       \
  do {                                                                                             \
    __threadfence_system();                                                                        \
    for (int nap = 0; nap < 10; nap++)                                                             \
      DEVICE_NAP();                                                                                \
  } while (0)
