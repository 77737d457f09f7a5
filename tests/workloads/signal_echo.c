/* Prints its pid, then the number of each signal that it gets, until SIGTERM. Real-time signals
 * queue, so one that is delivered twice is printed twice. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void)
{
    sigset_t set;
    sigfillset(&set);
    sigdelset(&set, SIGTSTP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    dprintf(STDOUT_FILENO, "%d\n", getpid());
    for (int number; (number = sigwaitinfo(&set, NULL)) != SIGTERM;)
        if (number > 0)
            dprintf(STDOUT_FILENO, "%d\n", number);
    return 7;
}
