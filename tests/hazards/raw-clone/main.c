#include <sched.h>
#include <signal.h>
#include <sys/syscall.h>

#include "tests/hazards/hazard.h"

static char stack[1 << 18] __attribute__((aligned(16)));

static int work(void *argument)
{
    (void)argument;
    for (int i = 0; i < 20000; i++)
        mark();
    return 0;
}

/* Parent and child run at once, so that they would lose counts if they shared a record. */
static void race(const char *how, pid_t child)
{
    work(NULL);
    if (child == 0)
        _exit(0);
    print_end(how, child);
}

int main(void)
{
    mark();
    race("system call", syscall(SYS_clone, (long)SIGCHLD, 0L, 0L, 0L, 0L));
    race("_Fork", _Fork());
    race("clone", clone(work, stack + sizeof stack, SIGCHLD, NULL));
    return 0;
}
