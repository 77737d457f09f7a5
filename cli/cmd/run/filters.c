#include "cli/cmd/run/filters.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void ignore(int number)
{
    (void)number;
}

/* Those of extra_calls in preload/sys/confine.c. */
static bool make_calls(void)
{
    struct rusage usage;
    stack_t stack;
    sigset_t none;
    timer_t timer;
    return !getrusage(RUSAGE_THREAD, &usage) && !sigaltstack(NULL, &stack) &&
           !timer_create(CLOCK_THREAD_CPUTIME_ID, NULL, &timer) &&
           !timer_settime(timer, 0, &(struct itimerspec){0}, NULL) && !timer_delete(timer) &&
           !sigemptyset(&none) && !sigprocmask(SIG_SETMASK, &none, NULL) &&
           signal(SIGURG, ignore) != SIG_ERR && !raise(SIGURG);
}

void filters_try(struct profile_header *header)
{
    if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER)
        return;
    header->filters = FILTERS_FORBID_SAMPLES;
    pid_t child = fork();
    if (child == 0) {
        /* Its death must leave no core dump. */
        if (!prctl(PR_SET_DUMPABLE, 0) && make_calls())
            header->filters = FILTERS_ALLOW_SAMPLES;
        _exit(0);
    }
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR) {
    }
}
