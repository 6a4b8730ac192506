// Built with AddressSanitizer and UndefinedBehaviorSanitizer. The argument says what it does wrong.
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static char *volatile block;
static volatile int number = INT_MAX;

int main(int, char **argv)
{
  if (!strcmp(argv[1], "use-after-free")) {
    block = static_cast<char *>(malloc(8));
    free(block);
    number = *block;
  } else if (!strcmp(argv[1], "overflow")) {
    number = number + 1;
  } else if (!strcmp(argv[1], "leak")) {
    for (int count = 0; count < 10; count++)
      block = static_cast<char *>(malloc(8));
  }
  return 0;
}
