#include "cli/cmd/run/filters.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

static unsigned count_filters(void)
{
    static const char label[] = "Seccomp_filters:";
    FILE *status = fopen("/proc/self/status", "re");
    unsigned count = 0;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (!strncmp(line, label, strlen(label)))
            count = (unsigned)strtoul(line + strlen(label), NULL, 10);
    if (status)
        fclose(status);
    return count;
}

unsigned filters_try(void)
{
    if (prctl(PR_GET_SECCOMP) != SECCOMP_MODE_FILTER)
        return 0;
    pid_t child = fork();
    /* Its death must leave no core dump. */
    if (child == 0)
        _exit(prctl(PR_SET_DUMPABLE, 0) || !make_calls());
    int status = -1;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    return status ? 0 : count_filters();
}
