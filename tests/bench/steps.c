/* A fixed amount of work: as many steps of arithmetic as the argument says. */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    unsigned long state = 1;
    for (long steps = argc > 1 ? atol(argv[1]) : 0; steps > 0; steps--)
        state = (state ^ state >> 29) * 6364136223846793005UL + 1;
    printf("state=%lu\n", state);
}
