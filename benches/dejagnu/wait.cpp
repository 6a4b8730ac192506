// Holds a pretend GPU for a while, and uses no CPU.
#include <unistd.h>

int main()
{
  return usleep(250000);
}
