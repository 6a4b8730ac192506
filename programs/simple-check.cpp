// A known-good kernel: it writes squares, and the host verifies them. Exit status: 0 if they are
// right, 1 if one is wrong, 2 if the watchdog fired. With the argument `hang`, the last
// work-item never ends.
#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>

#include "support.h"

constexpr int ITEMS = 64;

__device__ void get_stuck(volatile int *is_stuck)
{
  *is_stuck = 1;
  __threadfence_system();
  while (*is_stuck)
    DEVICE_NAP();
}

__global__ void square(int *squares, volatile int *is_stuck)
{
  int i = threadIdx.x;
  squares[i] = i * i; // about to write
  if (is_stuck && i == ITEMS - 1)
    get_stuck(is_stuck);
}

// Only what is safe in a signal handler.
static void say(const char *text, size_t length)
{
  if (write(STDERR_FILENO, text, length) < 0)
    _exit(2);
}

static void say(const char *text)
{
  say(text, strlen(text));
}

static void dump(const char *heading, const char *path)
{
  say(heading);
  char buffer[4096];
  int file = open(path, O_RDONLY);
  ssize_t length, total = 0;
  for (; (length = read(file, buffer, sizeof buffer)) > 0; total += length)
    say(buffer, length);
  if (length < 0)
    say("(only root may read it, and not on every kernel)\n");
  else if (total == 0)
    say("(it is empty)\n");
}

static void on_watchdog(int)
{
  void *frames[64];
  say("watchdog: no result in time\nbacktrace:\n");
  backtrace_symbols_fd(frames, backtrace(frames, 64), STDERR_FILENO);
  dump("maps:\n", "/proc/self/maps");
  dump("kernel stack:\n", "/proc/self/stack");
  _exit(2); // all is dumped
}

int main(int argc, char **argv)
{
  // The first backtrace loads a library, which a handler must not do.
  void *frame;
  backtrace(&frame, 1);
  signal(SIGALRM, on_watchdog);
  start_watchdog();

  int *squares = coherent<int>(ITEMS);
  int *is_stuck = argc > 1 && !strcmp(argv[1], "hang") ? coherent<int>() : nullptr;
  square<<<1, ITEMS>>>(squares, is_stuck);
  if (is_stuck) {
    await(*is_stuck);
    ualarm(20000, 0); // The kernel has said that it is stuck, so the watchdog need not wait long.
  }
  finish_kernels();

  int wrong = 0; // about to verify
  for (int i = 0; i < ITEMS; i++)
    if (squares[i] != i * i)
      wrong++, printf("element %d is %d, not %d\n", i, squares[i], i * i);
  printf("%d of %d are wrong\n", wrong, ITEMS);
  return wrong != 0;
}
