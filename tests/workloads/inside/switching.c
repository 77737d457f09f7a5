/* Chosen functions as a signal handler, a coroutine, a cancelled thread and on both sides of a
 * fork. */
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "tally.h"

static ucontext_t home, away;
static volatile int sink;

TALLIED(own_handler)
static void own_handler(int number)
{
    TALLY(own_handler);
    sink += number;
}

TALLIED(own_yield)
KEPT static void own_yield(ucontext_t *from, ucontext_t *to)
{
    TALLY(own_yield);
    swapcontext(from, to);
    sink++;
}

TALLIED(own_coroutine)
static void own_coroutine(void)
{
    TALLY(own_coroutine);
    for (int i = 0; i < 4; i++)
        own_yield(&away, &home);
}

TALLIED(own_cleanup)
KEPT static void own_cleanup(void *unused)
{
    (void)unused;
    TALLY(own_cleanup);
}

TALLIED(own_sleeper)
KEPT static void own_sleeper(void)
{
    TALLY(own_sleeper);
    while (sink >= 0)
        pause();
}

static void *sleep_until_cancelled(void *unused)
{
    pthread_cleanup_push(own_cleanup, NULL);
    own_sleeper();
    pthread_cleanup_pop(0);
    return unused;
}

TALLIED(own_fork)
KEPT static pid_t own_fork(void)
{
    TALLY(own_fork);
    return fork();
}

int main(void)
{
    static char stack[1 << 17];
    signal(SIGUSR1, own_handler);
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    away.uc_link = &home;
    makecontext(&away, own_coroutine, 0);
    for (int i = 0; i < 5; i++) {
        own_yield(&home, &away);
        raise(SIGUSR1);
    }
    if (!own_fork())
        _exit(7);
    int status;
    wait(&status);
    pthread_t thread;
    pthread_create(&thread, NULL, sleep_until_cancelled, NULL);
    pthread_cancel(thread);
    pthread_join(thread, NULL);
    fprintf(stderr, "%d %d\n", sink, status);
}
