#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

#include "tests/hazards/hazard.h"

enum { TICKS = 1000 };
static atomic_int ticks, echoed, poked, running;
static int ends[2];

static void arm(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50}, NULL);
}

static void on_signal(int sig)
{
    int saved = errno;
    char byte;
    echoed += write(ends[1], "x", 1) == 1 && read(ends[0], &byte, 1) == 1;
    hazard_step(0);
    if (sig == SIGUSR1)
        poked++;
    else if (++ticks < TICKS)
        arm();
    errno = saved;
}

static void *silent(void *arg)
{
    running = 1;
    while (poked < 2) {
    }
    return arg;
}

int main(void)
{
    struct sigaction sa = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_RESTART}, old;
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_t t;
    int foreign = 0, wrong = 0;

    for (int sig = 1; sig < NSIG; sig++)
        foreign +=
            !sigaction(sig, NULL, &old) && old.sa_handler != SIG_DFL && old.sa_handler != SIG_IGN;
    printf("handlers at start: %d\n", foreign);

    size_t size = sysconf(_SC_MINSIGSTKSZ) + 4096, guard = 1 << 16;
    char *area = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pipe(ends) || mprotect(area + guard, size, PROT_READ | PROT_WRITE) ||
        sigaltstack(&(stack_t){.ss_sp = area + guard, .ss_size = size}, NULL))
        return 1;
    sigaction(SIGALRM, &sa, NULL);
    sigaction(SIGUSR1, &sa, NULL);
    raise(SIGUSR1);

    arm();
    while (ticks < TICKS) {
        pthread_mutex_lock(&lock);
        free(malloc(3000));
        wrong += hazard_side_step(6) != 7;
        pthread_mutex_unlock(&lock);
    }

    pthread_create(&t, NULL, silent, NULL);
    while (!running)
        usleep(100);
    pthread_kill(t, SIGUSR1);
    pthread_join(t, NULL);
    printf("echoed=%d wrong=%d\n", echoed, wrong);
    return 0;
}
