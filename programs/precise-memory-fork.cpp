// Forks once. It uses no GPU.
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

// The output keeps an optimiser from removing it.
static __attribute__((noinline)) int in_child()
{
  return puts("in the child") < 0;
}

int main()
{
  pid_t child = fork();
  if (child == 0)
    return in_child();
  return waitpid(child, nullptr, 0) != child;
}
