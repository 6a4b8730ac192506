// The host's side of HIP.
#pragma once

#include <limits.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include "../hipsim/api_devices.h"
#include "../hipsim/api_errors.h"
#include "../hipsim/api_memory.h"
#include "../hipsim/api_streams.h"
#include "hip_common.h"
#include "hip_vector_types.h"
#include "hip_version.h"
