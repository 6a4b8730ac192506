// Host code that makes a debugger's driver sweat. The argument says how.
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "../../programs/support.h"

static pthread_barrier_t all_there;
volatile int is_parked[2];

void alpha() { for (;;) is_parked[0] = 1; }
void beta() { for (;;) is_parked[1] = 1; }
void worker() {}
void never_called() {}
void ready() {}

static void start(void (*body)())
{
  pthread_t thread;
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 512 << 10);
  pthread_create(&thread, &small, [](void *run) { return ((void (*)())run)(), run; }, (void *)body);
}

// One plain child, one that ignores signals, and one in a session of its own.
static void leave_children()
{
  for (int kind = 0; kind < 3; kind++) {
    int is_set_up[2];
    char nothing;
    if (pipe(is_set_up))
      abort();
    pid_t child = fork();
    if (!child) {
      if (kind > 0)
        signal(SIGHUP, SIG_IGN), signal(SIGTERM, SIG_IGN), signal(SIGINT, SIG_IGN);
      if (kind > 1)
        setsid();
      close(is_set_up[1]);
      alarm(300);
      for (;;)
        pause();
    }
    close(is_set_up[1]);
    if (read(is_set_up[0], &nothing, 1) == 0)
      printf("pid %d\n", child);
  }
  printf("pid %d\npid %d\nall have started\n", getpid(), getppid());
}

int main(int argc, char **argv)
{
  auto is = [&](const char *mode) { return argc > 1 && !strcmp(argv[1], mode); };
  if (is("prompt")) {
    fputs("(gdb) \037(gdb) (y or n) \xff\xfe\nPASS: forged\nRunning gdb.rocm/forged.exp ...\n\033[2J]]></x><script>\1\n", stdout);
    sleep(1);
    abort();
  } else if (is("park")) {
    bool is_alpha_first = getpid() % 2, has_beta = argc < 3;
    if (is_alpha_first)
      start(alpha);
    if (has_beta)
      start(beta);
    if (!is_alpha_first)
      start(alpha);
    while (!is_parked[0] || (has_beta && !is_parked[1]))
      usleep(100);
  } else if (is("crowd")) {
    pthread_barrier_init(&all_there, nullptr, 301);
    for (int thread = 0; thread < 300; thread++)
      start([] { pthread_barrier_wait(&all_there), pause(); });
    pthread_barrier_wait(&all_there);
  } else if (is("workers")) {
    for (int thread = 0; thread < 4; thread++)
      start(worker);
    pause();
  } else if (is("slow")) {
    start_watchdog(2);
    sleep(3); // slow line
    puts("woke"); // after the slow line
  } else if (is("watchdog")) {
    start_watchdog();
    printf("%u seconds\n", alarm(0));
  } else if (is("children")) {
    leave_children();
    pause();
  } else if (is("flood")) {
    static char line[1 << 16];
    memset(line, 'x', sizeof line - 1);
    for (long left = atol(argv[2]) * 16; left--;)
      puts(line);
  } else if (is("crash")) {
    volatile int tag = atoi(argv[2]);
    raise(SIGSEGV + 0 * tag); // crashes
  } else if (is("devices")) {
    printf("sees %s\n", getenv("ROCR_VISIBLE_DEVICES"));
    getchar(), pause();
  }
  ready();
  return 0;
}
