// What the programs that use every GPU share.
#pragma once

#include "support.h"

constexpr int MOST_DEVICES = 64;

// The debugger reads these. A location is domain:bus:device, as in `info agents`.
KEPT int devices;
KEPT const char *pci_locations[MOST_DEVICES];

inline void find_devices()
{
  CHECK(hipGetDeviceCount(&devices));
  for (int device = 0; device < devices; device++) {
    hipDeviceProp_t card;
    CHECK(hipGetDeviceProperties(&card, device));
    char text[32];
    snprintf(text, sizeof text, "%04x:%02x:%02x", card.pciDomainID, card.pciBusID, card.pciDeviceID);
    pci_locations[device] = strdup(text);
  }
}

// The devices form a ring.
inline int device_after(int device)
{
  return (device + 1) % devices;
}

// Lets DEVICE reach the memory of PEER, and makes it the current device.
inline void reach_peer(int device, int peer)
{
  CHECK(hipSetDevice(device));
  hipError_t status = hipDeviceEnablePeerAccess(peer, 0);
  if (status == hipErrorPeerAccessAlreadyEnabled)
    (void)hipGetLastError();
  else
    CHECK(status);
}

// A stream of the current device that nothing else waits for.
inline hipStream_t own_stream()
{
  hipStream_t stream;
  CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
  return stream;
}

enum Role { ON_SOURCE, ON_DESTINATION, BEFORE_COPY, ON_OWNER };

struct Flags {
  volatile int is_alive, may_end;
};

// The debugger tells such waves apart by their role.
__global__ void stay_alive(Flags *flags, Role role __attribute__((unused)))
{
  flags->is_alive = 1;
  __threadfence_system();
  while (!flags->may_end)
    DEVICE_NAP();
}

// One wave that stays alive on the device that is current when it is made.
struct LiveWave {
  Flags *flags = coherent<Flags>();
  hipStream_t stream = own_stream();

  explicit LiveWave(Role role)
  {
    stay_alive<<<1, 1, 0, stream>>>(flags, role);
    CHECK(hipGetLastError());
    await(flags->is_alive);
  }

  // Lets it end, and waits for all that was queued behind it.
  __attribute__((noinline)) void release()
  {
    flags->may_end = 1;
    CHECK(hipStreamSynchronize(stream));
  }

  ~LiveWave()
  {
    release();
    CHECK(hipStreamDestroy(stream));
  }
};
