#include <grp.h>

#include "tests/hazards/hazard.h"

enum { NOBODY = 65534 };
static int ends[2];

/* glibc interrupts every thread with a signal of its own to change its credentials. */
static void *blocked(void *argument)
{
    char byte;
    printf("read %zd\n", read(ends[0], &byte, 1));
    mark();
    return argument;
}

int main(void)
{
    pthread_t thread;
    if (pipe(ends) || pthread_create(&thread, NULL, blocked, NULL))
        return 1;
    usleep(10000);
    printf("dropped: %d\n", !setgroups(0, NULL) && !setgid(NOBODY) && !setuid(NOBODY));
    if (write(ends[1], "x", 1) != 1 || pthread_join(thread, NULL))
        return 1;
    mark();
    in_thread(mark_routine);
    in_child("child", mark);
    return 0;
}
