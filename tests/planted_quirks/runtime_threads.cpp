// The runtime starts more threads, and one of them ends at once and leaves a gap in the numbers.
//
// Source: `info threads` in rocgdb/output/output_vectoradd.txt of github.com/mzank/debugging-gdb.
// Trace: Thread 0x\w+ \(LWP \d+\) "rocr-events"
#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

#include "runtime_start.h"

static pthread_t waiters[2];
static sem_t may_end;
static pid_t owner; // A forked child has no such threads.

static void *wait_for_the_end(void *)
{
  while (sem_wait(&may_end)) {
  }
  return nullptr;
}

static void *end_at_once(void *) { return nullptr; }

static AtRuntimeStart threads([] {
  owner = getpid();
  sem_init(&may_end, 0, 0);
  for (pthread_t &waiter : waiters) {
    pthread_create(&waiter, nullptr, wait_for_the_end, nullptr);
    pthread_setname_np(waiter, "rocr-events");
  }
  pthread_t brief;
  pthread_create(&brief, nullptr, end_at_once, nullptr);
  pthread_join(brief, nullptr);
});

// gdb 13 can lose a thread that dies with its process. One that it holds is not waited for.
__attribute__((destructor)) static void end_threads()
{
  if (owner != getpid())
    return;
  timespec limit;
  clock_gettime(CLOCK_REALTIME, &limit);
  limit.tv_sec += 2;
  for (size_t i = 0; i < sizeof waiters / sizeof *waiters; i++)
    sem_post(&may_end);
  for (pthread_t waiter : waiters)
    pthread_timedjoin_np(waiter, nullptr, &limit);
}
