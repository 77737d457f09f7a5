/* Computes in a function that has no name once it is stripped. */
#include <time.h>

void compute(void);

static __attribute__((noinline)) void spin(void)
{
    for (volatile int i = 0; i < 1000000; i++)
        continue;
}

void compute(void)
{
    while (clock() < CLOCKS_PER_SEC / 10)
        spin();
}
