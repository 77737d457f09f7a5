/* Two threads make calls under a 10 kHz timer whose handler makes calls too, until stdin ends.
 * Prints "ready", and at the end how often each function was called, as NAME CALLS lines. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "tests/hazards/hazard.h"

enum { LEAST_SIGNALS = 10000 };
static atomic_long signals, rounds;
static atomic_bool stopping;

static void on_alarm(int signal)
{
    (void)signal;
    mark();
    signals++;
}

static void *work(void *argument)
{
    sigset_t none;
    sigemptyset(&none);
    pthread_sigmask(SIG_SETMASK, &none, NULL);
    while (!stopping || signals < LEAST_SIGNALS) {
        void *block;
        if (posix_memalign(&block, 64, 64))
            abort();
        free(block);
        mark();
        rounds++;
    }
    return argument;
}

int main(void)
{
    pthread_t threads[2];
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    puts("ready");
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    stopping = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    printf("posix_memalign %ld\n", rounds);
    printf("fdatasync %ld\nhazard_step %ld\n", rounds + signals, rounds + signals);
    return 0;
}
