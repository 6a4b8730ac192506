// Replaces itself, once. It uses no GPU.
#include <stdio.h>
#include <unistd.h>

// The output keeps an optimiser from removing it.
static __attribute__((noinline)) int after_exec()
{
  return puts("after exec") < 0;
}

int main(int count, char **arguments)
{
  if (count > 1)
    return after_exec();
  execl(arguments[0], arguments[0], "again", nullptr);
  perror("execl");
  return 1;
}
