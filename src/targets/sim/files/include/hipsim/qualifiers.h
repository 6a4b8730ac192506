// What hipcc defines before a source's first line. The build puts this there.
#pragma once

#define __HIPCC__ 1
#ifndef __HIP_PLATFORM_AMD__
#define __HIP_PLATFORM_AMD__ 1
#endif

#define __global__
#define __device__
#define __host__
#define __constant__
#define __managed__
#define __noinline__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
