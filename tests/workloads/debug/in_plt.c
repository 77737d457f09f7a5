/* Spends a tenth of a second in a section that has the name SECTION. A real PLT's jumps are too
 * short to be sampled for certain. Link with -x, which drops the function's symbol. */
#include <time.h>

#ifndef SECTION
#define SECTION ".plt.slow"
#endif

__attribute__((section(SECTION), noinline)) static void spin(void)
{
    for (volatile int i = 0; i < 1000000; i++)
        continue;
}

int main(void)
{
    while (clock() < CLOCKS_PER_SEC / 10)
        spin();
    return 0;
}
