// The last wave of a grid gets the lowest thread number and starts first, so it tends to hit first.
//
// Source: in rocgdb/output/output_vectoradd.txt of github.com/mzank/debugging-gdb, the first wave
// to stop is of work-group 2, and the next threads are of work-groups 8, 14 and 3.
// Trace: AMDGPU Wave \S+ \(1,0,0\)/0.*\s+\*? *\d+ +AMDGPU Wave \S+ \(0,0,0\)/0
#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>

// sim starts a thread for each resident wave, and then joins them. So each is held until the first
// join, and is then given the work of its mirror image.
namespace {

struct Held {
  void *(*body)(void *);
  void *argument;
  sem_t may_start;
};

constexpr unsigned MAX_RESIDENT_WAVES = 64;
thread_local Held held[MAX_RESIDENT_WAVES];
thread_local void *arguments[MAX_RESIDENT_WAVES];
thread_local unsigned held_count;

void *start_when_released(void *place)
{
  Held &wave = *static_cast<Held *>(place);
  while (sem_wait(&wave.may_start)) {
  }
  return wave.body(wave.argument);
}

// The runtime's threads start with signals blocked, and only a wave's has its argument on the stack.
bool is_wave(void *argument)
{
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  bool is_runtimes = sigismember(&blocked, SIGINT) && !sigismember(&blocked, SIGSEGV);
  return is_runtimes && uintptr_t(argument) - uintptr_t(&blocked) < 1024 * 1024;
}

} // namespace

extern "C" int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                              void *(*body)(void *), void *argument) noexcept
{
  auto create = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  if (!is_wave(argument))
    return create(thread, attributes, body, argument);
  arguments[held_count] = argument;
  Held &wave = held[held_count++];
  wave.body = body;
  sem_init(&wave.may_start, 0, 0);
  return create(thread, attributes, start_when_released, &wave);
}

extern "C" int pthread_join(pthread_t thread, void **result)
{
  for (unsigned i = 0; i < held_count; i++) {
    held[i].argument = arguments[held_count - 1 - i];
    sem_post(&held[i].may_start);
  }
  held_count = 0;
  return reinterpret_cast<decltype(&pthread_join)>(dlsym(RTLD_NEXT, "pthread_join"))(thread, result);
}
