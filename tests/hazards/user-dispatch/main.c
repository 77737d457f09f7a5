#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "../hazard.h"

static volatile char selector;
static volatile int trapped, others;

static void on_system_call(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    trapped++;
    others += info->si_syscall != SYS_kill;
}

int main(void)
{
    sigaction(SIGSYS, &(struct sigaction){.sa_sigaction = on_system_call, .sa_flags = SA_SIGINFO},
              NULL);
    pid_t self = getpid();
    /* Before Linux 5.11, and on some processors, this fails and nothing is trapped. */
    prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_ON, 0, 0, &selector);
    selector = SYSCALL_DISPATCH_FILTER_BLOCK;
    /* The first call from a site, with a path, takes the slowest way. It makes no system call. */
    free(realpath("", NULL));
    kill(self, 0);
    selector = SYSCALL_DISPATCH_FILTER_ALLOW;
    mark();
    printf("trapped %d, of which %d were not ours\n", trapped, others);
    return 0;
}
