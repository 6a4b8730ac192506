// Errors. Only some can happen here; the others are those that programs commonly test for.
#pragma once

#define HIPSIM_ERRORS(X)                                                                           \
  X(hipSuccess, 0, "no error")                                                                     \
  X(hipErrorInvalidValue, 1, "invalid argument")                                                   \
  X(hipErrorOutOfMemory, 2, "out of memory")                                                       \
  X(hipErrorNotInitialized, 3, "initialization error")                                             \
  X(hipErrorDeinitialized, 4, "driver shutting down")                                              \
  X(hipErrorInvalidConfiguration, 9, "invalid configuration argument")                             \
  X(hipErrorInvalidPitchValue, 12, "invalid pitch argument")                                       \
  X(hipErrorInvalidSymbol, 13, "invalid device symbol")                                            \
  X(hipErrorInvalidDevicePointer, 17, "invalid device pointer")                                    \
  X(hipErrorInvalidMemcpyDirection, 21, "invalid copy direction for memcpy")                       \
  X(hipErrorInsufficientDriver, 35, "driver version is insufficient for runtime version")          \
  X(hipErrorInvalidDeviceFunction, 98, "invalid device function")                                  \
  X(hipErrorNoDevice, 100, "no device is visible")                                                 \
  X(hipErrorInvalidDevice, 101, "invalid device ordinal")                                          \
  X(hipErrorNoBinaryForGpu, 209, "no kernel image is available for execution on the device")       \
  X(hipErrorUnsupportedLimit, 215, "limit is not supported on this architecture")                  \
  X(hipErrorPeerAccessUnsupported, 217, "peer access is not supported between these two devices")  \
  X(hipErrorInvalidHandle, 400, "invalid resource handle")                                         \
  X(hipErrorNotFound, 500, "named symbol not found")                                               \
  X(hipErrorNotReady, 600, "device not ready")                                                     \
  X(hipErrorIllegalAddress, 700, "an illegal memory access was encountered")                       \
  X(hipErrorLaunchOutOfResources, 701, "too many resources requested for launch")                  \
  X(hipErrorPeerAccessAlreadyEnabled, 704, "peer access is already enabled")                       \
  X(hipErrorPeerAccessNotEnabled, 705, "peer access has not been enabled")                         \
  X(hipErrorAssert, 710, "device-side assert triggered")                                           \
  X(hipErrorHostMemoryAlreadyRegistered, 712, "the memory range is already mapped")                \
  X(hipErrorHostMemoryNotRegistered, 713, "the memory range is not registered")                    \
  X(hipErrorLaunchFailure, 719, "unspecified launch failure")                                      \
  X(hipErrorCooperativeLaunchTooLarge, 720, "too many blocks in cooperative launch")               \
  X(hipErrorNotSupported, 801, "operation not supported")                                          \
  X(hipErrorUnknown, 999, "unknown error")

enum hipError_t {
#define HIPSIM_ENUMERATOR(name, value, meaning) name = value,
  HIPSIM_ERRORS(HIPSIM_ENUMERATOR)
#undef HIPSIM_ENUMERATOR
  hipErrorMemoryAllocation = hipErrorOutOfMemory,
  hipErrorInitializationError = hipErrorNotInitialized,
  hipErrorInvalidResourceHandle = hipErrorInvalidHandle,
};

extern "C" {
const char *hipGetErrorName(hipError_t error);
const char *hipGetErrorString(hipError_t error);
hipError_t hipGetLastError();
hipError_t hipPeekAtLastError();
}
