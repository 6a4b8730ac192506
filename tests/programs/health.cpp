// Stands in for the known-good kernel. It hangs once a case has left the file `wedged`.
#include <unistd.h>

int main()
{
  if (access("../../../wedged", F_OK) == 0)
    pause();
}
