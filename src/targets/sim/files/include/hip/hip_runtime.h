// HIP for the host compiler. What is not declared here, `sim` does not have.
#pragma once

#if defined(__OPTIMIZE__)
#error "sim cannot run optimised code: its lanes and frames would be wrong"
#endif

#include <assert.h>
#include <errno.h>
#include <time.h>

#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "../hipsim/device.h"
#include "../hipsim/device_bits.h"
#include "../hipsim/device_math.h"
#include "../hipsim/launch.h"
#include "hip_runtime_api.h"
