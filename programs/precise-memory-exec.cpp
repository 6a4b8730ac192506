// Replaces itself, once. It uses no GPU.
#include <stdio.h>
#include <unistd.h>

static int after_exec()
{
  return 0;
}

int main(int count, char **arguments)
{
  if (count > 1)
    return after_exec();
  execl(arguments[0], arguments[0], "again", nullptr);
  perror("execl");
  return 1;
}
