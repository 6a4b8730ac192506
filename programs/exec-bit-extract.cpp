// Plain C++ that becomes the program that is its argument.
#include <unistd.h>

int main(int, char **argv)
{
  execl(argv[1], argv[1], nullptr);
  return 127;
}
