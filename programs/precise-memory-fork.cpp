// Forks once. It uses no GPU.
#include <sys/wait.h>
#include <unistd.h>

static int in_child()
{
  return 0;
}

int main()
{
  pid_t child = fork();
  if (child == 0)
    return in_child();
  return waitpid(child, nullptr, 0) != child;
}
