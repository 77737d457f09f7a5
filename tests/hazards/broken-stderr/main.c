#include <signal.h>

#include "tests/hazards/hazard.h"

static void show(const char *when)
{
    sigset_t pending, blocked;
    mark();
    sigpending(&pending);
    sigprocmask(SIG_SETMASK, NULL, &blocked);
    printf("%s: pending %d, blocked %d\n", when, sigismember(&pending, SIGPIPE),
           sigismember(&blocked, SIGPIPE));
}

int main(void)
{
    sigset_t only_pipe;
    int taken;
    sigemptyset(&only_pipe);
    sigaddset(&only_pipe, SIGPIPE);

    show("fatal by default");
    sigprocmask(SIG_BLOCK, &only_pipe, NULL);
    show("blocked");
    printf("own write: %zd\n", write(2, "x", 1));
    show("raised by the program");
    fflush(stdout);
    alarm(20);
    sigwait(&only_pipe, &taken);
    sigprocmask(SIG_UNBLOCK, &only_pipe, NULL);
    return 0;
}
