/* usage: tails BOUNCES   Calls functions that end in tail calls. */
#include <stdio.h>
#include <stdlib.h>

#include "work.h"

int main(int argc, char **argv)
{
    (void)argc;
    int sum = 0;
    for (int i = 0; i < 100; i++)
        sum = relay_step(sum);
    printf("%d %d\n", sum, work_bounce(atoi(argv[1])));
    /* Only this program's run path leads to the plugin, and relay_step comes after it alone. */
    printf("%d %d\n", relay_open("libplugin.so") != NULL, relay_next("relay_step") != NULL);
    return work_other(-2);
}
