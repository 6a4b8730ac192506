// Futexes, threads and fatal errors.
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime.h"

namespace hipsim {

void wait_for_change(uint32_t *word, uint32_t old)
{
  while (__atomic_load_n(word, __ATOMIC_ACQUIRE) == old)
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, old, nullptr);
}

bool changes_within(uint32_t *word, uint32_t old, long nanoseconds)
{
  timespec limit = {0, nanoseconds};
  syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, old, &limit);
  return __atomic_load_n(word, __ATOMIC_ACQUIRE) != old;
}

void wake_all(uint32_t *word) { syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX); }

unsigned long start_thread(void *(*body)(void *), void *argument)
{
  sigset_t asynchronous, before;
  sigfillset(&asynchronous);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};
  for (int fault : faults)
    sigdelset(&asynchronous, fault);
  pthread_sigmask(SIG_SETMASK, &asynchronous, &before);
  pthread_t thread;
  errno = pthread_create(&thread, nullptr, body, argument);
  if (errno)
    fail("start a thread");
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return thread;
}

void join_unless_held(pthread_t thread)
{
  timespec limit;
  clock_gettime(CLOCK_REALTIME, &limit);
  limit.tv_sec += 2;
  pthread_timedjoin_np(thread, nullptr, &limit);
}

static struct {
  pthread_t thread;
  pid_t owner; // A forked child has no such thread.
  uint32_t may_end;
} idler;

void start_idle_thread()
{
  idler.owner = getpid();
  auto idle = [](void *) -> void * {
    wait_for_change(&idler.may_end, 0);
    return nullptr;
  };
  idler.thread = start_thread(idle, nullptr);
}

// See end_idle_threads in stream.cpp.
__attribute__((destructor)) static void end_idle_thread()
{
  if (idler.owner != getpid())
    return;
  __atomic_store_n(&idler.may_end, 1, __ATOMIC_RELEASE);
  wake_all(&idler.may_end);
  join_unless_held(idler.thread);
}

void fail(const char *action)
{
  fprintf(stderr, "sim: cannot %s: %m\n", action);
  abort();
}

} // namespace hipsim

// Not abort(): as on a GPU, the signal is only a few instructions away.
extern "C" [[noreturn]] void hipsim_trap()
{
  auto call = [](long number, long a, long b, long c) {
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
    return number;
  };
  call(SYS_tgkill, call(SYS_getpid, 0, 0, 0), call(SYS_gettid, 0, 0, 0), SIGABRT);
  abort();
}
