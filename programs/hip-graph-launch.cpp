// Captures two kernels in a graph, and launches the graph three times. Each kernel appends its
// own digit to a number, so the number tells which have run, and in what order.
#include "support.h"

__global__ void append_one(int *digits)
{
  int before = *digits;
  *digits = before * 10 + 1; // appending 1
}

__global__ void append_two(int *digits)
{
  int before = *digits;
  *digits = before * 10 + 2; // appending 2
}

// With any argument, the kernels are captured in the other order.
int main(int argc, char **)
{
  start_watchdog();
  bool reversed = argc > 1;
  int *on_device, digits = 0;
  CHECK(hipMalloc(&on_device, sizeof digits));
  CHECK(hipMemcpy(on_device, &digits, sizeof digits, hipMemcpyHostToDevice));

  hipStream_t stream;
  hipGraph_t graph;
  CHECK(hipStreamCreate(&stream));
  CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
  if (!reversed)
    append_one<<<1, 1, 0, stream>>>(on_device);
  append_two<<<1, 1, 0, stream>>>(on_device);
  if (reversed)
    append_one<<<1, 1, 0, stream>>>(on_device);
  CHECK(hipStreamEndCapture(stream, &graph));

  hipGraphExec_t launchable;
  CHECK(hipGraphInstantiate(&launchable, graph, nullptr, nullptr, 0)); // captured
  for (int launch = 0; launch < 3; launch++) {
    CHECK(hipGraphLaunch(launchable, stream));
    CHECK(hipStreamSynchronize(stream));
  }

  CHECK(hipMemcpy(&digits, on_device, sizeof digits, hipMemcpyDeviceToHost));
  printf("the digits are %d\n", digits);
  CHECK(hipGraphExecDestroy(launchable));
  CHECK(hipGraphDestroy(graph));
  CHECK(hipStreamDestroy(stream));
  return digits != (reversed ? 212121 : 121212);
}
