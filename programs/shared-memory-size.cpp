// Reads how much shared memory a work-group may have.
#include "support.h"

int main()
{
  hipDeviceProp_t device;
  CHECK(hipGetDeviceProperties(&device, 0));
  size_t shared_size = device.sharedMemPerBlock;
  printf("%zu bytes\n", shared_size); // size is known
  return 0;
}
