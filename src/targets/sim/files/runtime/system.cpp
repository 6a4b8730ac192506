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
