#include "tests/hazards/hazard.h"

int main(void)
{
    pid_t first = getpid();
    mark();
    /* Keeping stdout makes the test wait for the daemon. */
    if (daemon(0, 1))
        return 1;
    while (getppid() == first)
        usleep(1000);
    mark();
    in_thread(mark_routine);
    in_child("worker", mark);
    printf("leads its session: %d\n", getsid(0) == getpid());
    return 0;
}
