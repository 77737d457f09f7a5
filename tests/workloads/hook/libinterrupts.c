/* A function whose resolver raises a signal, so that one arrives in the middle of each dlsym. */
#include <signal.h>

static int chosen(void)
{
    return 0;
}

__attribute__((used)) static int (*resolve(void))(void)
{
    raise(SIGUSR1);
    return chosen;
}

int interrupting(void) __attribute__((ifunc("resolve")));
