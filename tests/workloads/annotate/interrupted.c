/* A subscriber whose callback makes a call from deep in its stack. With "signal" a handler
 * interrupts the callback and makes one too; with "alternate" it does so on a stack of its own. */
#include <cprof_tool.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static volatile int failures;

static void handle(int number)
{
    (void)number;
    failures += access("/", F_OK);
}

static void watch(const cprof_event *event, void *interrupts)
{
    (void)event;
    char folder[4096];
    failures += !getcwd(folder, sizeof folder);
    if (interrupts)
        raise(SIGUSR1);
}

int main(int argc, char **argv)
{
    static char stack[1 << 16];
    const char *mode = argv[argc - 1];
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR2);
    struct sigaction action = {.sa_handler = handle,
                               .sa_flags = strcmp(mode, "alternate") ? 0 : SA_ONSTACK};
    cprof_subscription subscription;
    if (sigprocmask(SIG_BLOCK, &blocked, NULL) || sigaction(SIGUSR1, &action, NULL) ||
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) ||
        cprof_subscribe(NULL, 0, watch, strcmp(mode, "quiet") ? argv : NULL, &subscription))
        return 1;
    return chdir("/") || cprof_unsubscribe(subscription) || failures;
}
