/* A library that a service loads while it is attached to. */
#include <unistd.h>

void step(void)
{
    for (int i = 0; i < 5; i++)
        fdatasync(-1);
}
