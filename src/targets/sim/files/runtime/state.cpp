// The one file of the runtime that has debug information. It holds no code, so `step` never
// enters the runtime.
#include "state.h"

#include <hip/hip_vector_types.h>

hipsim::State hipsim_state;
HIPSIM_PRIVATE_TLS hipsim::Cpu hipsim_cpu;
HIPSIM_PRIVATE_TLS uint3 threadIdx;
HIPSIM_PRIVATE_TLS uint3 blockIdx;
HIPSIM_PRIVATE_TLS uint3 blockDim;
HIPSIM_PRIVATE_TLS uint3 gridDim;
int warpSize;
