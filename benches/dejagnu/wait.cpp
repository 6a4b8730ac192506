// Holds a pretend GPU for the milliseconds that its argument gives, and uses no CPU.
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv)
{
  return usleep(1000 * (argc > 1 ? atoi(argv[1]) : 250));
}
